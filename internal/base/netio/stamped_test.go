package netio

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

func TestAStampIsPlacedBetweenTwoReadings(t *testing.T) {
	const ms = 1e6
	before := steadyclock.Reading{Machine: 10 * ms, Wall: 10 * ms}
	after := steadyclock.Reading{Machine: 14 * ms, Wall: 14 * ms, Mono: 4 * ms}
	stepped := steadyclock.Reading{Machine: 15 * ms, Wall: 15 * ms, Mono: 4 * ms}
	for name, c := range map[string]struct {
		stamp steadyclock.Wall
		after steadyclock.Reading
		want  float64
	}{
		"between":                {11 * ms, after, 0.25},
		"missing":                {0, after, 0},
		"later":                  {15 * ms, after, 0},
		"the wall clock was set": {11 * ms, stepped, 0},
	} {
		if got, ok := shareOf(c.stamp, before, c.after); got != c.want || ok != (c.want != 0) {
			t.Errorf("%s: got %v, %v", name, got, ok)
		}
	}
}

func TestTheFourStampsOfAnExchangeAreInOrder(t *testing.T) {
	defer KeepStamping()()
	clock := steadyclock.New(steadyclock.Config{ErrorOffset: time.Hour})
	server, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.MustParseAddrPort("127.0.0.1:0")))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	served := make(chan [2]steadyclock.Instant, 1)
	go Receive(server, clock, func(d Datagram) {
		left, _ := d.ReplyStamped(d.Bytes)
		served <- [2]steadyclock.Instant{d.Arrived, left}
	})
	client, err := DialStamped(server.LocalAddr().(*net.UDPAddr).AddrPort(), clock)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	start := clock.Read()
	if err := client.Send([]byte("ping")); err != nil {
		t.Fatal(err)
	}
	_, received, err := client.Receive(make([]byte, 8))
	if err != nil {
		t.Fatal(err)
	}
	there := <-served
	times := []time.Duration{
		0, client.Sent().Sub(start.Base), there[0].Sub(start.Steady), there[1].Sub(start.Steady),
		received.Sub(start.Base), clock.Now().Sub(start.Steady),
	}
	for i := 1; i < len(times); i++ {
		if times[i] < times[i-1]-10*time.Microsecond {
			t.Errorf("got %v", times)
		}
	}
}
