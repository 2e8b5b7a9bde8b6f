package health

import (
	"sync/atomic"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// The published percentiles cover the present window and the one before.
	latenessWindow  = 5 * time.Second
	longestLateness = time.Hour
)

// lateness is the histogram of how late recent frames began, to within 1 %.
type lateness struct {
	outputs   map[float64]props.Handle[float64] // by percentile
	sincePoll *hdr.Histogram
	windows   *hdr.WindowedHistogram
	opened    timemanager.GUITime // when the present window began
	p50, p99  atomic.Int64
}

func declareLateness(tree *props.Tree) *lateness {
	declare := func(name, meaning string) props.Handle[float64] {
		return props.Declare[float64](tree, props.Spec{
			Path: "/sim/time/grid/late-" + name + "-us", Unit: "µs", Meaning: meaning + " lateness of the last 5 to 10 s",
		})
	}
	return &lateness{
		outputs: map[float64]props.Handle[float64]{
			50: declare("p50", "Median"), 90: declare("p90", "90th percentile of"),
			99: declare("p99", "99th percentile of"), 100: declare("max", "Greatest"),
		},
		sincePoll: hdr.New(1, int64(longestLateness), 2),
		windows:   hdr.NewWindowed(2, 1, int64(longestLateness), 2),
	}
}

func (l *lateness) add(f *timemanager.Frame) {
	if time.Duration(f.GUI-l.opened) >= latenessWindow {
		l.opened = f.GUI
		l.windows.Rotate()
	}
	late := int64(min(f.Late, longestLateness))
	_ = l.windows.Current.RecordValue(late) // It is in range.
	_ = l.sincePoll.RecordValue(late)
}

// publish shows the percentiles, and returns two for the frames since the last call.
func (l *lateness) publish() (median, greatest time.Duration) {
	recent := l.windows.Merge()
	for percentile, output := range l.outputs {
		output.Publish(units.Micros(time.Duration(recent.ValueAtPercentile(percentile))))
	}
	l.p50.Store(recent.ValueAtPercentile(50))
	l.p99.Store(recent.ValueAtPercentile(99))
	defer l.sincePoll.Reset()
	return time.Duration(l.sincePoll.ValueAtPercentile(50)), time.Duration(l.sincePoll.Max())
}

func (l *lateness) percentiles() (p50, p99 time.Duration) {
	return time.Duration(l.p50.Load()), time.Duration(l.p99.Load())
}
