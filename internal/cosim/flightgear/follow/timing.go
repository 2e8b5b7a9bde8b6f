package follow

import (
	"time"

	"github.com/fgtime/fgtime/internal/base/stats"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
)

const day = 24 * time.Hour

// A timing is what recent samples say of FlightGear's clock and pace.
type timing struct {
	// onRigClocks says that FlightGear's wall clock should be the rig's.
	onRigClocks bool
	recent      []sample

	// origin is the rig's time when FlightGear's steady clock read 0.
	origin steadyclock.Instant
	// In seconds: FlightGear's usual and longest frame, and the time between its looks for orders.
	frame, longest, poll float64
}

func (t *timing) add(s sample, step float64) {
	const fewest = 9 // A slow telnet server takes most of the window to give these.
	for len(t.recent) >= fewest && s.arrived.Sub(t.recent[0].arrived) > window {
		t.recent = t.recent[1:]
	}
	t.recent = append(t.recent, s)
	lengths := t.values(func(s *sample) float64 { return s.length })
	t.frame, t.longest = max(step, stats.Quantile(lengths, 0.5)), max(step, stats.Quantile(lengths, 1))
	if s.asked == 0 {
		t.placeStreamed(&s)
	} else {
		t.placePolled(&s)
	}
}

// placeStreamed rests on the fact that no sample arrives before its frame began.
func (t *timing) placeStreamed(newest *sample) {
	t.poll = t.frame
	t.origin = newest.originIf(newest.arrived)
	for i := range t.recent {
		t.origin = min(t.origin, t.recent[i].originIf(t.recent[i].arrived))
	}
	// That bound includes FlightGear's work before it sends. Its own reading of its drift does not, so that is
	// used wherever the bound bears it out.
	exact := t.midnight().Add(-units.FromSeconds(newest.drift))
	if work := t.origin.Sub(exact).Seconds(); t.onRigClocks && work > -0.001 && work < t.longest {
		t.origin = exact
	}
}

// placePolled takes a frame to be half-way through its round trip, since the telnet server reads
// a request in one poll and sends the reply in the next.
func (t *timing) placePolled(newest *sample) {
	t.poll = max(t.frame, stats.Quantile(t.values(func(s *sample) float64 { return s.trip().Seconds() }), 0.5)/2)
	guess := func(s *sample) steadyclock.Instant { return s.originIf(s.asked.Add(s.trip() / 2)) }
	near := guess(newest)
	others := t.values(func(s *sample) float64 { return guess(s).Sub(near).Seconds() })
	t.origin = near.Add(units.FromSeconds(stats.Quantile(others, 0.5)))
}

func (s *sample) trip() time.Duration { return s.arrived.Sub(s.asked) }

// originIf returns the origin, if the frame began at that time.
func (s *sample) originIf(began steadyclock.Instant) steadyclock.Instant {
	return began.Add(-units.FromSeconds(s.steady + s.remainder))
}

// instant returns the rig's time at a sample's tick.
func (t *timing) instant(s *sample) steadyclock.Instant {
	return t.origin.Add(units.FromSeconds(s.steady))
}

// midnight returns where the origin would be if FlightGear's clock were right: it counts from a UTC midnight.
func (t *timing) midnight() steadyclock.Instant {
	return steadyclock.Instant(time.Duration(t.origin).Round(day))
}

// clockError returns FlightGear's clock minus the rig's.
func (t *timing) clockError() time.Duration { return t.midnight().Sub(t.origin) }

func (t *timing) values(of func(*sample) float64) []float64 {
	values := make([]float64, len(t.recent))
	for i := range t.recent {
		values[i] = of(&t.recent[i])
	}
	return values
}
