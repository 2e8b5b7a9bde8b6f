//go:build peers && linux

package follow_test

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// BenchmarkLaunched compares a launched FlightGear, on a rig whose clock is 250 ms and 100 ppm from the host's,
// with a plain one. They take turns, and the other is stopped meanwhile, so each turn follows a stall of over 1.5 s.
func BenchmarkLaunched(b *testing.B) {
	plain, launched := newView(b), newView(b)
	s := launched.launch(nil, syncrig.Wrong())
	// Without the cap a stall leaves the plain one on its own grid too.
	plainPID := rig.FlightGear(b, plain.options("--prop:double:/sim/max-simtime-per-frame=0")...).PID()
	awaitUp(b, s)
	pid := launchedPID(b, s)
	launched.next(120)
	check(b, syscall.Kill(plainPID, syscall.SIGSTOP))

	var theirs, ours []frame
	turn := func(v *view, runs, stops int) []frame {
		check(b, syscall.Kill(stops, syscall.SIGSTOP))
		before := len(v.log())
		check(b, syscall.Kill(runs, syscall.SIGCONT))
		time.Sleep(5 * time.Second) // Reading the log meanwhile would take a core.
		return v.log()[before:]
	}
	for b.Loop() {
		theirs = append(theirs, turn(plain, plainPID, pid)...)
		ours = append(ours, turn(launched, pid, plainPID)...)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentOnTicks(ours), "on-tick-%")
	b.ReportMetric(remainder(ours, 0.5), "launched-p50-µs")
	b.ReportMetric(remainder(ours, 0.99), "launched-p99-µs")
	b.ReportMetric(remainder(theirs, 0.5), "plain-p50-µs")
	b.ReportMetric(remainder(theirs, 0.99), "plain-p99-µs")
	b.ReportMetric(remainder(ours, 0.5)/remainder(theirs, 0.5), "p50-ratio")
}

// remainder returns a quantile of dt-remainder-sec, in µs.
func remainder(frames []frame, share float64) float64 {
	var sorted []float64
	for _, f := range frames {
		sorted = append(sorted, f.remainder*1e6)
	}
	slices.Sort(sorted)
	return sorted[int(share*float64(len(sorted)-1))]
}
