//go:build peers && linux

// Package timers_test measures the wait modes beside cyclictest.
package timers_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/tools/doctor/bench"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

// cyclictest runs at normal priority, as the other ways do, and leaves power management alone.
func cyclictest(b *testing.B) bench.Way {
	return bench.Way{Name: "cyclictest", Wait: func(ctx context.Context, n int, woke func(time.Duration)) {
		out, err := exec.CommandContext(ctx, "cyclictest", "--default-system", "--policy=other", "--nsecs", "--verbose", "--interval=8333", fmt.Sprint("--loops=", n)).Output()
		seen := 0
		for line := range strings.Lines(string(out)) {
			var thread, cycle int
			var late time.Duration
			if _, err := fmt.Sscanf(strings.ReplaceAll(line, ":", " "), "%d %d %d", &thread, &cycle, &late); err == nil && late > 0 {
				woke(late)
				seen++
			}
		}
		if err != nil || seen < n/2 {
			b.Fatalf("cyclictest gave %d of %d samples: %v", seen, n, err)
		}
	}}
}

// BenchmarkWaking gives each way b.N interleaved rounds of a second at 120 Hz.
func BenchmarkWaking(b *testing.B) {
	ways, err := bench.Ways(steadyclock.Hz(120), throttle.Eco, throttle.Balanced, throttle.Spin)
	if err != nil {
		b.Fatal(err)
	}
	results := bench.Compare(b.Context(), append(ways, cyclictest(b)), b.N, 120)
	byName := map[string]bench.Result{}
	for _, r := range results {
		byName[r.Name] = r
		b.Logf("%+v", r)
	}
	plain, balanced := byName[bench.Nanosleep], byName["balanced"]
	b.ReportMetric(balanced.P50/plain.P50, "balanced-p50/plain")
	b.ReportMetric(balanced.P90/plain.P90, "balanced-p90/plain")
	b.ReportMetric(byName["spin"].P99/plain.P99, "spin-p99/plain")
	b.ReportMetric(balanced.CPU, "balanced-cpu-%")
}
