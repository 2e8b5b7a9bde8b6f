//go:build linux

package load_test

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/mpclock/wire"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
)

// withPeers runs a session for 8 s among aircraft that each send 10 packets a second.
func withPeers(b *testing.B, peers int) (cpuPercent, peakMB float64) {
	p := rig.Start(b, "run", "--wait", "eco", "--telnet", "0", "--multiplay", "in,10,127.0.0.1,0", "--prop", "/sim/time/multiplay/max-peers=256")
	conn, err := net.Dial("udp", p.Address("multiplay"))
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close()
	start := time.Now()
	clock := mpclock.Clock{Epoch: steadyclock.Instant(start.UnixNano()).Midnight()}
	for round := 0; time.Since(start) < 8*time.Second; round++ {
		for i := round % 10; i < peers; i += 10 {
			packet := wire.Packet{
				Callsign: fmt.Sprint("P", i), Time: clock.At(steadyclock.Instant(time.Now().UnixNano())), Interval: 0.1,
				Position: [3]float64{6.4e6, 100 * time.Since(start).Seconds(), float64(i)}, Velocity: [3]float64{0, 100, 0},
			}
			if _, err := conn.Write(packet.Append(nil)); err != nil {
				b.Fatal(err)
			}
		}
		time.Sleep(10 * time.Millisecond)
	}
	if seen := rig.Run(b, "", "get", "--telnet", p.Address("telnet"), "/ai/models/num-players").Stdout(); strings.TrimSpace(seen) != fmt.Sprint(peers) {
		b.Fatalf("the session saw %s of %d peers", seen, peers)
	}
	peakMB = peakMemory(b, p)
	p.Signal(syscall.SIGTERM)
	return 100 * p.CPUTime().Seconds() / time.Since(start).Seconds(), peakMB
}

// BenchmarkMultiplayerPeers compares 250 peers with 25.
func BenchmarkMultiplayerPeers(b *testing.B) {
	for b.Loop() {
		fewCPU, fewMB := withPeers(b, 25)
		manyCPU, manyMB := withPeers(b, 250)
		b.ReportMetric(manyCPU, "cpu-%")
		b.ReportMetric(manyMB, "peak-MB")
		b.ReportMetric(manyCPU/fewCPU, "x-cpu")
		b.ReportMetric(manyMB/fewMB, "x-memory")
	}
}
