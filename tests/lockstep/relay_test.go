package lockstep_test

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"
)

// A path is how a relay treats each packet.
type path struct {
	delay, jitter   time.Duration
	loss, duplicate float64
}

// relay returns an address through which one guest reaches the host over that path.
func relay(t testing.TB, hostAddress string, p path) string {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	host := netip.MustParseAddrPort(hostAddress)
	go func() {
		random, buf := rand.New(rand.NewPCG(1, 0)), make([]byte, 2000)
		var guest netip.AddrPort
		for {
			n, from, err := conn.ReadFromUDPAddrPort(buf)
			if err != nil {
				return
			}
			to, packet := guest, slices.Clone(buf[:n])
			if from != host {
				guest, to = from, host
			}
			for send := random.Float64() >= p.loss; send; send = random.Float64() < p.duplicate {
				time.AfterFunc(p.delay+time.Duration(random.Int64N(int64(p.jitter)+1)), func() {
					_, _ = conn.WriteToUDPAddrPort(packet, to) // One more loss does no harm.
				})
			}
		}
	}()
	return conn.LocalAddr().String()
}
