package stepper

import (
	"time"

	"github.com/fgtime/fgtime/internal/base/stats"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// usageSteps is how many of a model's last steps its figures come from.
	usageSteps = 512
	// Flat out, one step in timedEvery is timed. It is prime, so that it keeps step with no model's own rhythm.
	timedEvery = 17
)

// A usage is how long a model's last steps took, from the grant to the answer.
type usage struct {
	timing bool
	since  steadyclock.Mono
	took   [usageSteps]time.Duration
	count  int
}

func (s *Seat) startTiming() {
	if s.usage.timing = !s.st.racing || s.steps%timedEvery == 0; s.usage.timing {
		s.usage.since = s.st.clock.Read().Mono
	}
}

func (s *Seat) stopTiming() {
	if u := &s.usage; u.timing {
		u.took[u.count%usageSteps], u.timing = s.st.clock.Read().Mono.Sub(u.since), false
		u.count++
	}
}

// used returns how much of the real time for a step the model takes, in percent. Flat out, that is the time at speed 1.
func (s *Seat) used() (median, p99 float64) {
	s.st.mu.Lock()
	u, span := s.usage, s.current.Dt
	if !s.st.racing && s.st.speed > 0 {
		span /= s.st.speed
	}
	s.st.mu.Unlock()
	took := u.took[:min(u.count, usageSteps)]
	if len(took) == 0 {
		return 0, 0
	}
	percent := func(share float64) float64 { return 100 * stats.Quantile(took, share).Seconds() / span }
	return percent(0.5), percent(0.99)
}
