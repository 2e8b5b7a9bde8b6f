package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/feature"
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

func percent(part, of int64) string { return newBar("", part, of).Percent() }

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
	if t.Member != "" {
		facts = append(facts, fact{"member", words.Printable(t.Member) + t.Restart.words()})
	}
	if model := t.modelWords(); model != "" {
		facts = append(facts, fact{"model", model})
	}
	facts = append(facts, t.runFacts()...)
	if s := t.Sync; s != nil && (len(s.States) > 1 || s.States[0].State != feature.SyncFree) {
		facts = append(facts, fact{"clock", s.words(t.Frames)})
	}
	return facts
}

func (r *Restart) words() string {
	switch {
	case r == nil:
		return ""
	case r.Absent == nil:
		return ", restarted after " + words.Printable(r.After)
	}
	return fmt.Sprintf(", restarted %s after %s ended", brief(*r.Absent), words.Printable(r.After))
}

func (t *Trace) modelWords() string {
	var model []string
	for _, hz := range t.ModelHz {
		model = append(model, decimal(hz, 5)+" Hz")
	}
	if t.SimSec != nil {
		model = append(model, decimal(*t.SimSec, 7)+" s of sim time")
	}
	if t.RunCount > 1 {
		model = append(model, count(t.RunCount, "run"))
	}
	switch {
	case t.MinSpeed == nil:
	case *t.MinSpeed != *t.MaxSpeed:
		model = append(model, fmt.Sprintf("speed from %s to %s", decimal(*t.MinSpeed, 7), decimal(*t.MaxSpeed, 7)))
	case *t.MinSpeed != 1:
		model = append(model, "speed "+decimal(*t.MinSpeed, 7))
	}
	if t.DroppedSec != nil && *t.DroppedSec > 0 {
		model = append(model, decimal(*t.DroppedSec, 3)+" s dropped by the policy")
	}
	for _, total := range []struct {
		n    *int64
		noun string
	}{{t.LostSteps, "lost step"}, {t.Overruns, "overrun"}, {t.PausedFrames, "paused frame"}, {t.Resyncs, "resync"}} {
		if total.n != nil && *total.n > 0 {
			model = append(model, count(*total.n, total.noun))
		}
	}
	return strings.Join(model, ", ")
}

func (t *Trace) runFacts() (facts []fact) {
	const most = 8
	if t.RunCount < 2 {
		return nil
	}
	for _, run := range t.Runs[:min(len(t.Runs), most)] {
		text := fmt.Sprintf("%s s to %s s in %s",
			decimal(run.FromSec, 7), decimal(run.ToSec, 7), count(run.Frames, "frame"))
		if run.Tick != nil {
			text += fmt.Sprint(", from tick ", *run.Tick)
		}
		facts = append(facts, fact{fmt.Sprint("run ", run.Run), text})
	}
	if t.RunCount > most {
		facts = append(facts, fact{"", "and " + count(t.RunCount-most, "more run")})
	}
	return facts
}

func (s *Sync) words(frames int64) string {
	var parts []string
	for _, state := range s.States {
		text := words.Printable(state.State)
		if len(s.States) > 1 {
			text += " " + percent(state.Frames, frames)
		}
		parts = append(parts, text)
	}
	if s.MaxErrorBound != nil {
		parts = append(parts, "error bound up to "+brief(*s.MaxErrorBound))
	}
	return strings.Join(parts, ", ")
}

func (l *Lateness) facts() []fact {
	facts := []fact{
		{"lateness", l.words()},
		{"late", fmt.Sprintf("%s over 1 ms (%s)",
			count(l.LateFrames, "frame"), percent(l.LateFrames, l.Frames))},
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
	if d.Misread > 0 {
		text += ", without " + count(d.Misread, "misread frame")
	}
	return []fact{{"drift", text}}
}

func (s *Skew) facts() []fact {
	share := bar{Share: 100 * s.Share}.Percent()
	facts := []fact{{"frames", fmt.Sprintf("%d on the same ticks, %s of its frames", s.Frames, share)}}
	if s.Sim != nil {
		facts = append(facts, fact{"sim time", s.Sim.words()})
	}
	if s.Start != nil {
		start := s.Start.signedWords()
		if s.Basis == "steady" {
			start += ", by each member's own clock"
		}
		facts = append(facts, fact{"start", start}, fact{"absolute", s.Absolute.words()})
	}
	if s.Grid != nil {
		facts = append(facts, fact{"grid", s.Grid.signedWords()})
	}
	if s.Bound != nil {
		facts = append(facts, fact{"bound", s.Bound.words()})
	}
	return facts
}

func (s *SimAgreement) words() string {
	text := fmt.Sprintf("equal on %d of %s (%s)", s.Equal, count(s.Ticks, "shared tick"), percent(s.Equal, s.Ticks))
	switch {
	case s.Equal == s.Ticks || s.Largest == 0:
		return text
	case s.constant():
		return fmt.Sprintf("%s, always %s apart", text, brief(s.Largest))
	}
	return fmt.Sprintf("%s, up to %s apart", text, brief(s.Largest))
}

func (v *Verdict) facts() []fact {
	facts := []fact{{"compared", fmt.Sprintf("%s on %s, with %s of their frames",
		count(int64(v.Members), "member"), count(v.SharedTicks, "shared tick"), bar{Share: 100 * v.Share}.Percent())}}
	if v.WorstSkew != nil {
		facts = append(facts, fact{"clocks", fmt.Sprintf("at most %s apart; the limit is %s",
			brief(*v.WorstSkew), brief(v.MaxSkew))})
	}
	for _, f := range v.Failures {
		facts = append(facts, fact{"FAILED", f.Text})
	}
	if v.Passed {
		facts = append(facts, fact{"PASSED", "sim time was equal on every shared tick, and the clocks kept the limit"})
	}
	return facts
}
