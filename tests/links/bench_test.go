package links_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkPhaseLock locks a session to five 60 Hz sources in turn, each with its
// own phase and drift. The error is a frame's tick minus the margin minus the time
// at which a packet was due to leave. lock-sec is the longest time from a first
// packet until the error stayed within 100 µs; the other metrics are of the errors
// from 2 to 3 s after it.
func BenchmarkPhaseLock(b *testing.B) {
	var misses []float64
	var slowest time.Duration
	for b.Loop() {
		for _, source := range [][2]float64{{0.3, 0}, {3.7, 100}, {7.1, -100}, {11.9, 30}, {15.2, -30}} {
			took, settled := lockOnce(b, time.Duration(source[0]*1e6), 1e9/60*(1+source[1]/1e6))
			slowest, misses = max(slowest, took), append(misses, settled...)
		}
	}
	slices.Sort(misses)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest.Seconds(), "lock-sec")
	for _, p := range []int{50, 90, 99} {
		b.ReportMetric(misses[len(misses)*p/100], fmt.Sprintf("p%d-µs", p))
	}
	b.ReportMetric(misses[len(misses)-1], "max-µs")
}

func lockOnce(b *testing.B, phase time.Duration, periodNS float64) (took time.Duration, settled []float64) {
	const margin, length = time.Millisecond, 3 * time.Second
	locked := run(b, nil, "--phase-lock", "0", "--out", "-")
	addr := locked.Address("phase-lock")
	now := time.Now()
	first := now.Add(now.Truncate(50*time.Millisecond).Sub(now) + 100*time.Millisecond + phase)
	sendStrictly(b, addr, first, periodNS, length)
	locked.Signal(os.Kill)
	locked.Wait()

	for line := range strings.Lines(locked.Stdout()) {
		var record struct {
			Grid int64 `json:"grid_ns"`
			Tick int64 `json:"tick"`
		}
		if json.Unmarshal([]byte(line), &record) != nil {
			continue // The last line may be cut short.
		}
		since := time.Duration(record.Grid - first.UnixNano())
		// Only a late frame has an odd tick.
		if since < 0 || since > length || record.Tick%2 != 0 {
			continue
		}
		miss := math.Abs(math.Remainder(float64(since-margin), periodNS)) / 1e3
		if miss > 100 {
			took = since
		}
		if since >= 2*time.Second {
			settled = append(settled, miss)
		}
	}
	if len(settled) == 0 {
		b.Fatal("no frames")
	}
	return took, settled
}

// sendStrictly sends packets within microseconds of their due times. A send to
// itself just before each one warms the kernel's path, which is slow after a sleep.
func sendStrictly(b *testing.B, addr string, first time.Time, periodNS float64, length time.Duration) {
	to, err := net.ResolveUDPAddr("udp", addr)
	if err != nil {
		b.Fatal(err)
	}
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: to.IP})
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close()
	sendAt := func(due time.Time, to net.Addr) {
		for time.Until(due) > 0 {
			time.Sleep(time.Until(due) - 2*time.Millisecond)
		}
		if _, err := conn.WriteTo([]byte("packet"), to); err != nil {
			b.Fatal(err)
		}
	}
	for since := 0.0; since < float64(length); since += periodNS {
		due := first.Add(time.Duration(since))
		sendAt(due.Add(-300*time.Microsecond), conn.LocalAddr())
		sendAt(due, to)
	}
}
