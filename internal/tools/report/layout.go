package report

import (
	"github.com/fgtime/fgtime/internal/base/words"
)

// A section is what the text and the page show of one trace, one skew or the check.
type section struct {
	Title    string
	Warnings []string
	Blocks   []block
	// Outcome is "passed" or "failed" for a check.
	Outcome string
}

// A block is some facts, with their distribution and their plot if they have them.
type block struct {
	Facts []fact
	Bars  []bar
	Plot  *plot
}

func (r *Report) sections() (sections []section) {
	for _, t := range r.Traces {
		s := section{Title: words.Printable(t.Name), Warnings: t.Warnings, Blocks: []block{{Facts: t.facts()}}}
		if l := t.Lateness; l != nil {
			s.Blocks = append(s.Blocks, block{
				l.facts(), l.bars(), newPlot("Lateness", l.series, t.timed, l.Min >= 0 && l.Max > 0),
			})
		}
		if d := t.Dt; d != nil {
			s.Blocks = append(s.Blocks, block{
				d.facts(), d.bars(), newPlot("dt", d.series, t.timed, d.Min > 0 && d.Max > 20*d.Min),
			})
		}
		if d := t.Drift; d != nil {
			s.Blocks = append(s.Blocks, block{d.facts(), nil, newPlot("Drift", d.series, t.timed, false)})
		}
		sections = append(sections, s)
	}
	for _, steps := range r.Steps {
		sections = append(sections, steps.section())
	}
	for _, skew := range r.Skew {
		s := section{Title: skew.title, Warnings: skew.Warnings}
		if skew.Frames > 0 {
			s.Blocks = []block{{Facts: skew.facts()}}
		}
		if skew.Start != nil {
			s.Blocks[0].Plot = newPlot("Skew of frame starts", skew.series, skew.timed, false)
		}
		sections = append(sections, s)
	}
	if v := r.Verdict; v != nil {
		s := section{Outcome: "failed", Warnings: v.Warnings, Blocks: []block{{Facts: v.facts()}}}
		if v.Passed {
			s.Outcome = "passed"
		}
		s.Title = "Check " + s.Outcome
		sections = append(sections, s)
	}
	return sections
}
