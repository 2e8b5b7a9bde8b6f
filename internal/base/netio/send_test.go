package netio

import (
	"net"
	"net/netip"
	"testing"
	"time"
)

func TestSendToReachesAPeerOfEitherFamily(t *testing.T) {
	for _, c := range [][2]string{{"127.0.0.1", "127.0.0.1"}, {"::", "127.0.0.1"}, {"::1", "::1"}} {
		t.Run(c[0]+" to "+c[1], func(t *testing.T) {
			var conns [2]*net.UDPConn
			for i, ip := range c {
				conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(ip)})
				if err != nil {
					t.Skip("this machine lacks that address:", err)
				}
				defer conn.Close()
				conns[i] = conn
			}
			sender, err := NewSender(conns[0])
			if err != nil {
				t.Fatal(err)
			}
			packet, to := []byte("hello"), netip.MustParseAddrPort(conns[1].LocalAddr().String())
			if err := sender.SendTo(packet, to); err != nil {
				t.Fatal(err)
			}
			_ = conns[1].SetReadDeadline(time.Now().Add(time.Minute))
			got := make([]byte, 16)
			if n, err := conns[1].Read(got); err != nil || string(got[:n]) != "hello" {
				t.Errorf("got %q, %v", got[:n], err)
			}
		})
	}
}

func TestResolveKeepsTheZone(t *testing.T) {
	const text = "[fe80::1%7]:5029"
	if got, err := ResolveOne(t.Context(), text); err != nil || got.String() != text {
		t.Errorf("got %v, %v", got, err)
	}
}
