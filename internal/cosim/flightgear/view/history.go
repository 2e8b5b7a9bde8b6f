package view

import (
	"slices"
	"sort"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/blend"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// maxValues bounds the values in one history.
const maxValues = 1 << 20

// A Quality says how a view came by its values. A greater one is worse.
type Quality uint8

// The qualities.
const (
	// Interpolated values are those of a step, or lie between two.
	Interpolated Quality = iota
	// Extrapolated values go on from the last two steps, because the next has not arrived.
	Extrapolated
	// Starved values stand still, because no step has arrived for too long.
	Starved
)

type row struct {
	run    int64
	step   float64
	values []props.Value
}

// A history is the recent rows of the values that have one source.
type history struct {
	paths   []string
	blender blend.Blender
	// rows is a ring of count rows that starts at first. A row's slice of values is used again.
	rows         []row
	first, count int

	// grown says that a row has come since the last frame. fed is the tick of the last frame that found it so.
	grown bool
	fed   steadyclock.Tick

	// shown holds the last values that were sampled, which are those of shownStep.
	shown     []props.Value
	shownStep float64
	// reached is the furthest point that was extrapolated to.
	reached point
}

func (h *history) newest() (r *row, ok bool) {
	if h.count == 0 {
		return nil, false
	}
	return h.row(h.count - 1), true
}

// setPaths changes the columns. A new one gets its value from start in the rows that are there.
func (h *history) setPaths(paths []string, start []props.Value) {
	before := map[string]int{}
	for i, path := range h.paths {
		before[path] = i
	}
	rearrange := func(old []props.Value) []props.Value {
		values := slices.Clone(start)
		for i, path := range paths {
			if j, known := before[path]; known {
				values[i] = old[j]
			}
		}
		return values
	}
	for i := range h.count {
		h.row(i).values = rearrange(h.row(i).values)
	}
	h.shown, h.paths, h.blender = rearrange(h.shown), paths, blend.New(paths)
}

func (h *history) row(i int) *row { return &h.rows[(h.first+i)%len(h.rows)] }

// add copies a row. It replaces any rows from that step on, since sim time can jump back within a run.
func (h *history) add(run int64, step float64, values []props.Value) {
	for h.count > 0 && h.row(h.count-1).run == run && h.row(h.count-1).step >= step {
		h.count--
		h.reached = point{}
	}
	if h.count > 2 && h.count*len(values) >= maxValues {
		h.drop(1)
	}
	if h.count == len(h.rows) {
		h.rows, h.first = slices.Concat(h.rows[h.first:], h.rows[:h.first], make([]row, max(16, h.count))), 0
	}
	r := h.row(h.count)
	r.run, r.step, r.values = run, step, append(r.values[:0], values...)
	h.count++
	h.grown = true
}

func (h *history) drop(n int) { h.first, h.count = (h.first+n)%len(h.rows), h.count-n }

// find returns the rows of a point's run as start to end, and the first of them that is after the point.
func (h *history) find(p point) (start, next, end int) {
	for end = h.count; end > 0 && h.row(end-1).run != p.run; {
		end--
	}
	start = sort.Search(end, func(i int) bool { return h.row(i).run == p.run })
	next = start + sort.Search(end-start, func(i int) bool { return h.row(start+i).step > p.step })
	return start, next, end
}

// has reports whether the rows reach as far as a point.
func (h *history) has(p point) bool {
	_, _, end := h.find(p)
	return end > 0 && h.row(end-1).step >= p.step
}

// forget drops the rows that neither a point nor any later one needs.
func (h *history) forget(p point) {
	if start, next, end := h.find(p); end > 0 {
		h.drop(max(start, next-2))
	}
}

// sample puts the values at a point in h.shown. It uses only the rows of the point's run. It extrapolates
// unless the rows also fall short of patience, which is the point that was due a moment earlier.
func (h *history) sample(p, patience point) Quality {
	start, next, end := h.find(p)
	switch {
	case end == 0:
		return Starved
	case next == start:
		h.show(h.row(start))
		return Interpolated
	case next < end:
		h.blend(next, p.step)
		return Interpolated
	}
	quality, last := Starved, h.row(end-1)
	if h.reached.run != p.run {
		h.reached = point{run: p.run}
	}
	switch {
	case last.step == p.step:
		quality = Interpolated
	case p.running && end-start > 1 && (patience.run != p.run || patience.step <= last.step):
		quality, h.reached.step = Extrapolated, max(h.reached.step, p.step)
	}
	if step := min(p.step, h.reached.step); step > last.step && end-start > 1 {
		h.blend(end-1, step)
	} else {
		h.show(last)
	}
	return quality
}

func (h *history) show(r *row) {
	copy(h.shown, r.values)
	h.shownStep = r.step
}

// blend shows a step on the line through row i and the row before it.
func (h *history) blend(i int, step float64) {
	from, to := h.row(i-1), h.row(i)
	h.blender.Blend(h.shown, from.values, to.values, (step-from.step)/(to.step-from.step))
	h.shownStep = step
}
