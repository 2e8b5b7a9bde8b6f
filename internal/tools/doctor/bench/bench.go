// Package bench measures how late each way of waiting wakes on this machine.
package bench

import (
	"context"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// Names of the two baselines. The other ways are named after their [throttle.Mode].
const (
	Ticker    = "time.Ticker"
	Nanosleep = "clock_nanosleep"
)

// A Way waits n times, or until ctx ends, and reports how late it woke each time.
type Way struct {
	Name string
	Wait func(ctx context.Context, n int, woke func(late time.Duration))
}

// Ways returns the baselines that this system has, and then the modes.
func Ways(rate steadyclock.Rate, modes ...throttle.Mode) ([]Way, error) {
	ways := append([]Way{ticker(rate)}, nanosleep(rate)...)
	for _, mode := range modes {
		way, err := Manager(rate, mode)
		if err != nil {
			return nil, err
		}
		ways = append(ways, way)
	}
	return ways, nil
}

func ticker(rate steadyclock.Rate) Way {
	period := units.FromSeconds(rate.Seconds(1))
	return Way{Ticker, func(ctx context.Context, n int, woke func(time.Duration)) {
		ticks := time.NewTicker(period)
		defer ticks.Stop()
		for ; n > 0 && ctx.Err() == nil; n-- {
			woke(time.Since(<-ticks.C)) // A tick holds the time at which it was due.
		}
	}}
}

// Manager returns a TimeManager's own way, with a frame on every tick.
func Manager(rate steadyclock.Rate, mode throttle.Mode) (Way, error) {
	tm, err := timemanager.New(timemanager.Config{ModelRate: rate, FrameRate: rate, Wait: mode})
	return Way{mode.String(), func(ctx context.Context, n int, woke func(time.Duration)) {
		// The first frame is late by the other ways' rounds.
		_, err := tm.Next(ctx)
		for ; n > 0 && err == nil; n-- {
			var f timemanager.Frame
			f, err = tm.Next(ctx)
			if err == nil {
				woke(f.Late)
			}
		}
	}}, err
}

// A Result is one way's lateness, in microseconds, over all its rounds.
type Result struct {
	Name  string  `json:"name"`
	Wakes int64   `json:"wakes"`
	P50   float64 `json:"p50_us"`
	P90   float64 `json:"p90_us"`
	P99   float64 `json:"p99_us"`
	Max   float64 `json:"max_us"`
	// Over50 is the percentage of wake-ups that were more than 50 µs late.
	Over50 float64 `json:"over_50_us_percent"`
	// CPU is the whole process's, in percent of a core.
	CPU float64 `json:"cpu_percent"`
}

// Compare gives each way rounds of n waits, in turn, so that all meet the same
// noise. If ctx ends it returns what it has.
func Compare(ctx context.Context, ways []Way, rounds, n int) []Result {
	type tally struct {
		late      *hdr.Histogram
		over50    int64
		cpu, real time.Duration
	}
	tallies := make([]tally, len(ways))
	for i := range tallies {
		tallies[i].late = hdr.New(1, int64(time.Hour), 3)
	}
	for round := 0; round < rounds && ctx.Err() == nil; round++ {
		for turn := range ways {
			i := (round + turn) % len(ways)
			t := &tallies[i]
			cpu, start := cpuTime(), time.Now()
			ways[i].Wait(ctx, n, func(late time.Duration) {
				_ = t.late.RecordValue(int64(max(0, min(late, time.Hour)))) // It is in range.
				if late > 50*time.Microsecond {
					t.over50++
				}
			})
			t.cpu += cpuTime() - cpu
			t.real += time.Since(start)
		}
	}
	results := make([]Result, len(ways))
	for i, t := range tallies {
		at := func(percentile float64) float64 { return float64(t.late.ValueAtPercentile(percentile)) / 1e3 }
		wakes := t.late.TotalCount()
		results[i] = Result{
			Name: ways[i].Name, Wakes: wakes, P50: at(50), P90: at(90), P99: at(99), Max: at(100),
			Over50: 100 * float64(t.over50) / float64(max(1, wakes)),
			CPU:    100 * float64(t.cpu) / float64(max(1, t.real)),
		}
	}
	return results
}
