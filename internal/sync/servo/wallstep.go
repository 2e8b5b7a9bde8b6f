package servo

import (
	"errors"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// While a machine is suspended its monotonic clock stands, so the steady clock falls behind unawares. The only
// sign is that the wall clock has stepped. An operator or a time daemon can step it too, which does the steady
// clock no harm. Only a source can tell the two apart, so after any step the time is in doubt until one answers.

var errDoubted = errors.New("this machine was suspended or its wall clock was set, and the source has not answered since")

// Doubt returns what a step of the wall clock between two readings adds to the error bound, or 0.
// That is twice the step, because the wall clock may have timed a suspend only to the second.
func Doubt(from, to steadyclock.Reading) time.Duration {
	var meter steadyclock.DriftMeter
	meter.Observe(from)
	_, step := meter.Observe(to)
	if step.Abs().Round(time.Second/10) == time.Second && nearLeap(steadyclock.Instant(to.Wall)) {
		return 0 // The kernel has made a leap second.
	}
	return 2 * min(step.Abs(), longestStep)
}

// longestStep keeps bounds from overflowing when a wall clock is set from 1970. No suspend is longer.
const longestStep = 365 * 24 * time.Hour

// read reads the clock. If the wall clock has stepped, it widens every bound and has every source asked at once.
func (s *Servo) read() steadyclock.Reading {
	now := s.clock.Read()
	if doubt := Doubt(s.lastRead, now); doubt > 0 {
		s.doubtedAt = now.Base
		s.target.truth.widen(doubt)
		for _, src := range s.sources {
			src.filter.doubt(doubt)
			src.poller.restart()
		}
	}
	s.lastRead = now
	return now
}
