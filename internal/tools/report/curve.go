package report

import "fmt"

// A curve is a property's values in one run, thinned as it grows. Each stretch of
// it keeps its least and its greatest value, so that a spike of one step still shows.
type curve struct {
	stretches   []stretch
	halved      int
	first, last reading
}

type reading struct{ sim, value float64 }

type stretch struct {
	count     int
	low, high reading
}

func (s *stretch) join(next stretch) {
	s.count += next.count
	if next.low.value < s.low.value {
		s.low = next.low
	}
	if next.high.value > s.high.value {
		s.high = next.high
	}
}

func (c *curve) add(r reading) {
	n := len(c.stretches)
	c.last = r
	switch {
	case n == 0:
		c.first = r
	case c.stretches[n-1].count < 1<<c.halved:
		c.stretches[n-1].join(stretch{1, r, r})
		return
	case n == maxStretches:
		for i := range n / 2 {
			c.stretches[i] = c.stretches[2*i]
			c.stretches[i].join(c.stretches[2*i+1])
		}
		c.stretches = c.stretches[:n/2]
		c.halved++
	}
	c.stretches = append(c.stretches, stretch{1, r, r})
}

// describe gives the last value in full, so that runs can be compared.
func (c *curve) describe() string {
	all := c.stretches[0]
	for _, s := range c.stretches[1:] {
		all.join(s)
	}
	return fmt.Sprintf("from %.6g to %.6g, and %v at %.6g s", all.low.value, all.high.value, c.last.value, c.last.sim)
}

// A runLine is a curve as the page's script wants it.
type runLine struct {
	Label string    `json:"label"`
	X     []float64 `json:"x"`
	Y     []float64 `json:"y"`
}

func (c *curve) line(label string) runLine {
	l := runLine{Label: label}
	add := func(r reading) {
		if len(l.X) == 0 || r.sim > l.X[len(l.X)-1] {
			l.X, l.Y = append(l.X, r.sim), append(l.Y, r.value)
		}
	}
	add(c.first)
	for _, s := range c.stretches {
		if s.high.sim < s.low.sim {
			add(s.high)
		}
		add(s.low)
		add(s.high)
	}
	add(c.last)
	return l
}
