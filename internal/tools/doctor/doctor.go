// Package doctor examines how well this machine keeps time, and gives advice.
// It changes nothing and contacts no other host.
package doctor

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/fgtime/fgtime/internal/tools/doctor/bench"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

// A Finding is one thing examined. Advice is empty if all is well.
type Finding struct {
	Topic  string `json:"topic"`
	Found  string `json:"found"`
	Advice string `json:"advice,omitempty"`
}

// heldShare of frames must start within their own step for a rate to count as held.
const heldShare = 0.99

// Examine measures for about ten times span.
func Examine(ctx context.Context, span time.Duration) ([]Finding, error) {
	findings := append([]Finding{
		{Topic: "system", Found: fmt.Sprintf("%s/%s, %d CPUs", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())},
		judgeReading(measureReading()),
	}, examineSystem()...)

	rate := steadyclock.Hz(120)
	ways, err := bench.Ways(rate, throttle.Eco, throttle.Balanced)
	if err != nil {
		return nil, err
	}
	results := bench.Compare(ctx, ways[len(ways)-2:], 2, waits(rate, span))
	findings = append(findings, judgeSleep(results[0]), judgeBalanced(results[1]))

	var trials []trial
	for _, hz := range []int64{120, 500, 1000, 2000, 5000, 10_000} {
		t, err := try(ctx, steadyclock.Hz(hz), span)
		if err != nil {
			return nil, err
		}
		trials = append(trials, t)
	}
	return append(findings, judgeRates(trials)), ctx.Err()
}

func waits(rate steadyclock.Rate, span time.Duration) int {
	return max(1, int(rate.Float()*span.Seconds()))
}

func measureReading() (cost, resolution time.Duration) {
	clock := steadyclock.New(steadyclock.Config{})
	start := clock.Now()
	last, reads := start, 0
	for resolution = time.Hour; last.Sub(start) < 20*time.Millisecond; reads++ {
		now := clock.Now()
		if now > last {
			resolution = min(resolution, now.Sub(last))
		}
		last = now
	}
	return last.Sub(start) / time.Duration(reads), resolution
}

func judgeReading(cost, resolution time.Duration) Finding {
	f := Finding{Topic: "clock reading", Found: fmt.Sprintf("takes %v; the smallest step seen is %v", cost, resolution)}
	switch {
	case cost > 500*time.Nanosecond:
		f.Advice = "Reading the clock is slow, which blurs every stamp. " +
			"Check the clock source, and whether the machine is busy."
	case resolution > 10*time.Microsecond:
		f.Advice = "The clock is coarse: lateness and remainders below that step cannot be seen."
	}
	return f
}

func lateness(r bench.Result) string {
	return fmt.Sprintf("late by %.1f µs (p50), %.0f µs (p99) at 120 Hz, for %.0f %% of a core", r.P50, r.P99, r.CPU)
}

func judgeSleep(r bench.Result) Finding {
	f := Finding{Topic: "timer (eco)", Found: lateness(r)}
	if r.P50 > 500 {
		f.Advice = "The timer is coarse or the CPU sleeps deeply. Avoid --wait eco, and choose a performance power profile."
	}
	return f
}

func judgeBalanced(r bench.Result) Finding {
	f := Finding{Topic: "timer (balanced)", Found: lateness(r)}
	switch {
	case r.P50 > 20:
		f.Advice = "Most frames start late, so the cores are busy. Stop other work, or try --rt-priority 50."
	case r.P99 > 1000:
		f.Advice = "Some wake-ups are over 1 ms late, as is usual in a virtual machine. " +
			"--wait spin cuts that tail, for a whole core."
	}
	return f
}

// A trial is the share of frames that started within their own step.
type trial struct {
	rate  steadyclock.Rate
	share float64
}

func try(ctx context.Context, rate steadyclock.Rate, span time.Duration) (trial, error) {
	way, err := bench.Manager(rate, throttle.Balanced)
	if err != nil {
		return trial{}, err
	}
	var onTime, due int64
	way.Wait(ctx, waits(rate, span), func(late time.Duration) {
		missed := int64(late.Seconds() * rate.Float())
		due += 1 + missed
		if missed == 0 {
			onTime++
		}
	})
	return trial{rate, float64(onTime) / float64(max(1, due))}, nil
}

func judgeRates(trials []trial) Finding {
	f := Finding{
		Topic: "rate held", Found: "none",
		Advice: "Even the lowest rate misses frames. Stop other work, or try --wait spin or --rt-priority 50.",
	}
	for _, t := range trials {
		if t.share < heldShare {
			f.Found += fmt.Sprintf("; at %s Hz %.1f %% of frames were on their tick", t.rate, 100*t.share)
			break
		}
		f.Found, f.Advice = fmt.Sprintf("%s Hz, with %.1f %% of frames on their tick", t.rate, 100*t.share), ""
	}
	return f
}
