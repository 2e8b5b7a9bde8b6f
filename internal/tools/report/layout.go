package report

// A section is what the text and the page show of one trace or one skew.
type section struct {
	Title    string
	Warnings []string
	Blocks   []block
}

// A block is some facts, with their distribution and their plot if they have them.
type block struct {
	Facts []fact
	Bars  []bar
	Plot  *plot
}

func (r *Report) sections() (sections []section) {
	for _, t := range r.Traces {
		s := section{printable(t.Name), t.Warnings, []block{{Facts: t.facts()}}}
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
	for _, skew := range r.Skew {
		s := section{Title: skew.title(), Warnings: skew.Warnings}
		if skew.Start != nil {
			s.Blocks = []block{{skew.facts(), nil, newPlot("Skew of frame starts", skew.series, skew.timed, false)}}
		}
		sections = append(sections, s)
	}
	return sections
}
