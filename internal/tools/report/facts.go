package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A fact is one labelled line, of the text and of the page alike.
type fact struct{ Label, Text string }

// A bar is one line of a distribution.
type bar struct {
	Label  string
	Frames int64
	Share  float64 // in per cent
}

// Percent never rounds some frames to none, or most to all.
func (b bar) Percent() string {
	switch {
	case b.Share > 0 && b.Share < 0.01:
		return "<0.01 %"
	case b.Share < 100 && b.Share > 99.99:
		return ">99.99 %"
	}
	return fmt.Sprintf("%.2f %%", b.Share)
}

func newBar(label string, frames, of int64) bar {
	return bar{label, frames, 100 * float64(frames) / float64(of)}
}

func (s *Stats) words() string {
	return fmt.Sprintf("p50 %s, p90 %s, p99 %s, p99.9 %s, max %s",
		brief(s.P50), brief(s.P90), brief(s.P99), brief(s.P999), brief(s.Max))
}

func (s *Stats) signedWords() string {
	return fmt.Sprintf("median %s, mean %s, from %s to %s", brief(s.P50), brief(s.Mean), brief(s.Min), brief(s.Max))
}

func (t *Trace) facts() []fact {
	frames := strconv.FormatInt(t.Frames, 10)
	if t.DurationSec != nil {
		frames += " in " + decimal(*t.DurationSec, 7) + " s"
	}
	if t.FrameHz != nil {
		frames += ", " + decimal(*t.FrameHz, 5) + " a second"
	}
	facts := []fact{{"frames", frames}}
	if t.Start != nil {
		facts = append(facts, fact{"start", t.Start.Format("2006-01-02 15:04:05.000 UTC")})
	}
	var model []string
	for _, hz := range t.ModelHz {
		model = append(model, decimal(hz, 5)+" Hz")
	}
	if t.SimSec != nil {
		model = append(model, decimal(*t.SimSec, 7)+" s of sim time")
	}
	for _, total := range []struct {
		n    *int64
		noun string
	}{{t.LostSteps, "lost step"}, {t.PausedFrames, "paused frame"}, {t.Resyncs, "resync"}} {
		if total.n != nil && *total.n > 0 {
			model = append(model, count(*total.n, total.noun))
		}
	}
	if len(model) > 0 {
		facts = append(facts, fact{"model", strings.Join(model, ", ")})
	}
	return facts
}

func (l *Lateness) facts() []fact {
	facts := []fact{
		{"lateness", l.words()},
		{"late", fmt.Sprintf("%s over 1 ms (%s)",
			count(l.LateFrames, "frame"), newBar("", l.LateFrames, l.Frames).Percent())},
	}
	var worst []string
	for _, w := range l.Worst {
		place := fmt.Sprint("line ", w.Line)
		if w.Frame != nil {
			place = fmt.Sprint("frame ", *w.Frame)
		}
		worst = append(worst, fmt.Sprintf("%s (%s)", place, brief(w.Late)))
	}
	if len(worst) > 0 {
		facts = append(facts, fact{"worst", strings.Join(worst, ", ")})
	}
	return facts
}

func (l *Lateness) bars() (bars []bar) {
	for _, band := range l.Bands {
		label := "over " + brief(bandLimits[len(bandLimits)-1])
		if band.UpTo != nil {
			label = "up to " + brief(*band.UpTo)
		}
		bars = append(bars, newBar(label, band.Frames, l.Frames))
	}
	for bars[len(bars)-1].Frames == 0 {
		bars = bars[:len(bars)-1]
	}
	return bars
}

func (d *Dt) facts() []fact {
	return []fact{{"dt", fmt.Sprintf("mean %s, from %s to %s", brief(d.Mean), brief(d.Min), brief(d.Max))}}
}

// bars gives the commonest values, from the shortest up.
func (d *Dt) bars() (bars []bar) {
	const most = 8
	values := slices.SortedStableFunc(slices.Values(d.Values),
		func(a, b DtValue) int { return cmp.Compare(b.Frames, a.Frames) })
	values = values[:min(len(values), most)]
	slices.SortStableFunc(values, func(a, b DtValue) int { return cmp.Compare(a.Dt, b.Dt) })
	rest := d.Frames
	for _, v := range values {
		label := brief(v.Dt)
		if v.Steps != nil {
			label += ", " + count(*v.Steps, "step")
		}
		bars, rest = append(bars, newBar(label, v.Frames, d.Frames)), rest-v.Frames
	}
	if rest > 0 {
		bars = append(bars, newBar("other", rest, d.Frames))
	}
	return bars
}

func (d *Drift) facts() []fact {
	text := fmt.Sprintf("between %s and %s", brief(d.Min), brief(d.Max))
	if d.Trend != nil {
		text = fmt.Sprintf("%s at the end, %s", brief(d.Last), text)
		if d.PPM != nil {
			text += fmt.Sprintf(", %+.3f ppm", *d.PPM)
		}
		if d.Steps > 0 {
			text += ", " + count(d.Steps, "clock step")
		}
	}
	return []fact{{"drift", text}}
}

func (s *Skew) title() string {
	return "Skew of " + printable(s.Trace) + " against " + printable(s.Against)
}

func (s *Skew) facts() []fact {
	if s.Start == nil {
		return nil
	}
	facts := []fact{
		{"frames", fmt.Sprintf("%d on the same ticks", s.Frames)},
		{"start", s.Start.signedWords()},
		{"absolute", s.Absolute.words()},
	}
	if s.Grid != nil {
		facts = append(facts, fact{"grid", s.Grid.signedWords()})
	}
	return facts
}
