package links_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

// BenchmarkPhaseLock locks a session to five 60 Hz sources in turn, each with its
// own phase and drift. The error is a frame's tick minus the margin minus the time
// at which a packet was due to leave, so it includes the source's own latency.
// lock-sec is the longest time from a first packet until the error stayed within
// 100 µs; the other metrics are of the errors from 2 to 3 s after it.
func BenchmarkPhaseLock(b *testing.B) {
	var errors []float64
	var slowest time.Duration
	for b.Loop() {
		for _, source := range [][2]float64{{0.3, 0}, {3.7, 100}, {7.1, -100}, {11.9, 30}, {15.2, -30}} {
			took, settled := lockOnce(b, source[0], source[1])
			slowest, errors = max(slowest, took), append(errors, settled...)
		}
	}
	slices.Sort(errors)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slowest.Seconds(), "lock-sec")
	for _, p := range []int{50, 90, 99} {
		b.ReportMetric(errors[len(errors)*p/100], fmt.Sprintf("p%d-µs", p))
	}
	b.ReportMetric(errors[len(errors)-1], "max-µs")
}

func lockOnce(b *testing.B, offsetMS, ppm float64) (took time.Duration, settled []float64) {
	const margin = time.Millisecond
	locked := run(b, nil, "--phase-lock", "0", "--out", "-")
	source := run(b, nil, "--duration", "3s", "--offset-ms", fmt.Sprint(offsetMS), "--clock-error-ppm", fmt.Sprint(ppm), "--out", "-",
		"--generic", "socket,out,60,,"+portOf(locked, "phase-lock")+",udp,timestamp-binary")
	source.Wait()
	locked.Signal(os.Kill)
	locked.Wait()

	packets := ticksOf(b, source)
	for _, tick := range ticksOf(b, locked) {
		since := tick - packets[0]
		if since < 0 || tick > packets[len(packets)-1] {
			continue
		}
		i, _ := slices.BinarySearch(packets, tick)
		// Modulo the period, since a stalled source leaves packets out.
		miss := math.Abs(math.Remainder(float64(tick-margin-packets[i]), 1e9/60)) / 1e3
		if miss > 100 {
			took = since
		}
		if since >= 2*time.Second {
			settled = append(settled, miss)
		}
	}
	return took, settled
}

// ticksOf returns when a session's frames were due, by the machine's own clock.
func ticksOf(b *testing.B, p *rig.Process) (ticks []time.Duration) {
	for line := range strings.Lines(p.Stdout()) {
		var record struct {
			Host time.Duration `json:"host_ns"`
			Late time.Duration `json:"late_ns"`
		}
		if json.Unmarshal([]byte(line), &record) == nil {
			ticks = append(ticks, record.Host-record.Late)
		}
	}
	if len(ticks) < 100 {
		b.Fatalf("only %d frames", len(ticks))
	}
	return ticks
}
