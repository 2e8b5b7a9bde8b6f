package clockprops

import (
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// The percentiles cover the present window and the one before.
	latenessWindow  = 5 * time.Second
	longestLateness = time.Hour
)

// lateness publishes percentiles of recent frames, away from the frame goroutine.
type lateness struct {
	percentiles map[float64]props.Handle[float64]
}

func declareLateness(tree *props.Tree) *lateness {
	declare := func(name, meaning string) props.Handle[float64] {
		return props.Declare[float64](tree, props.Spec{
			Path: "/sim/time/grid/late-" + name + "-us", Unit: "µs", Meaning: meaning + " lateness of the last 5 to 10 s",
		})
	}
	return &lateness{map[float64]props.Handle[float64]{
		50: declare("p50", "Median"), 90: declare("p90", "90th percentile of"),
		99: declare("p99", "99th percentile of"), 100: declare("max", "Greatest"),
	}}
}

func (l *lateness) start(env *feature.Env) {
	window := hdr.NewWindowed(2, 1, int64(longestLateness), 2)
	cursor := env.Frames.Follow()
	var f frame
	var since timemanager.GUITime
	env.OnPoll(func() {
		lost := f.Totals.LostSteps
		for _, ok := cursor.Next(&f); ok; _, ok = cursor.Next(&f) {
			if time.Duration(f.GUI-since) >= latenessWindow {
				since = f.GUI
				window.Rotate()
			}
			_ = window.Current.RecordValue(int64(min(f.Late, longestLateness))) // It is in range.
		}
		all := window.Merge()
		for percentile, out := range l.percentiles {
			out.Publish(float64(all.ValueAtPercentile(percentile)) / 1e3)
		}
		if lost = f.Totals.LostSteps - lost; lost > 0 {
			env.Log.Warn().Int64("lost_steps", lost).Msg("a frame took longer than max-simtime-per-frame; the clock is still on the grid")
		}
	})
}
