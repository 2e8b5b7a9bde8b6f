package servo

import (
	"math"
	"slices"

	"github.com/fgtime/fgtime/internal/base/stats"
)

// A point is a source's time minus the host's (y) at a host time (x), both in
// nanoseconds from the newest sample.
type point struct{ x, y float64 }

// A direction holds the packets that went one way. Each is a point that lies above
// an unknown line by the packet's delay.
type direction struct {
	points []point
	hull   []point // the lower convex hull, on which the quickest packets lie
}

func (d *direction) clear() { d.points, d.hull = d.points[:0], d.hull[:0] }

// add takes a point to the right of all others.
func (d *direction) add(p point) {
	d.points = append(d.points, p)
	for n := len(d.hull); n >= 2; n-- {
		a, b := d.hull[n-2], d.hull[n-1]
		if (b.y-a.y)*(p.x-a.x) < (p.y-a.y)*(b.x-a.x) {
			break
		}
		d.hull = d.hull[:n-1]
	}
	d.hull = append(d.hull, p)
}

// support returns the highest line of that slope under all points, at x = 0.
func (d *direction) support(slope float64) float64 {
	least := math.Inf(1)
	for _, p := range d.hull {
		least = min(least, p.y-slope*p.x)
	}
	return least
}

func (d *direction) mean() (m point) {
	for _, p := range d.points {
		m.x += p.x
		m.y += p.y
	}
	n := float64(len(d.points))
	return point{m.x / n, m.y / n}
}

// jitter returns by how much the median packet was slower than the quickest ones. It takes
// the slope from the middle of the hull, so that the other direction plays no part.
func (d *direction) jitter() float64 {
	middle, slope := d.mean().x, 0.0
	if i := slices.IndexFunc(d.hull, func(p point) bool { return p.x > middle }); i > 0 {
		slope = (d.hull[i].y - d.hull[i-1].y) / (d.hull[i].x - d.hull[i-1].x)
	}
	heights := make([]float64, len(d.points))
	for i, p := range d.points {
		heights[i] = p.y - slope*p.x
	}
	return stats.Quantile(heights, 0.5) - slices.Min(heights)
}

// trend returns the least-squares slope of all points, and its standard error.
func (d *direction) trend() (slope, stdErr float64) {
	const fewest = 8
	var xx, xy, yy float64
	m := d.mean()
	for _, p := range d.points {
		x, y := p.x-m.x, p.y-m.y
		xx, xy, yy = xx+x*x, xy+x*y, yy+y*y
	}
	if len(d.points) < fewest || xx == 0 {
		return 0, math.Inf(1)
	}
	slope = xy / xx
	variance := max(1, (yy-slope*xy)/float64(len(d.points)-2))
	return slope, math.Sqrt(variance / xx)
}

// likelihood returns the logarithm of how likely each slope is, which is concave.
// A slope is e times less likely for each multiple of noise that it adds to the mean
// delay, and for each standard error by which it leaves the trend. So the quickest
// packets decide, and the rest count where those leave the slope open.
func (d *direction) likelihood(noise float64) func(slope float64) float64 {
	middle := d.mean().x
	trend, stdErr := d.trend()
	return func(slope float64) float64 {
		return (d.support(slope)+slope*middle)/noise - penalty((slope-trend)/stdErr)
	}
}

// penalty is like the square of a small deviation, and like the size of a large one.
func penalty(deviation float64) float64 { return math.Sqrt(1 + deviation*deviation) }
