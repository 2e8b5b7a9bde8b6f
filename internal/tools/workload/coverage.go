package workload

import "time"

// coverage compares the frame times in a MangoHud log with its elapsed column. With a log
// interval, MangoHud writes one frame's time in each interval and leaves out the other frames.
type coverage struct {
	rows                int
	first, last, played time.Duration
}

func (c *coverage) add(elapsed, work time.Duration) {
	if c.rows == 0 {
		c.first = elapsed
	}
	c.rows++
	c.last = elapsed
	c.played += work
}

// sampled returns the time that the log spans, and whether its frames fill too little of that to be all of them.
// The rows that had no frame time are taken to be of average length.
func (c *coverage) sampled(untimed int) (span time.Duration, sampled bool) {
	if c.rows < 2 {
		return 0, false
	}
	span = c.last - c.first
	if span < c.played/4 {
		span *= 1000 // Older logs count microseconds.
	}
	logged := c.played.Seconds() * float64(c.rows+untimed) / float64(c.rows)
	return span, logged < 0.8*span.Seconds()
}
