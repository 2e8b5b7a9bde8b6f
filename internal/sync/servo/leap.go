package servo

import (
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// smearTime is how long before a leap second the steady clock starts to absorb it.
const smearTime = time.Hour

// A Leap is a leap second. The zero Leap is none.
//
// A steady clock cannot repeat or skip a second, so it smears the leap: it leaves
// UTC at an even rate through the hour before, and is back on UTC when the leap is
// over. Servers warn during that hour, and afterwards nothing needs remembering.
// So a clock that starts at any moment agrees with those that have been running.
type Leap struct {
	At steadyclock.Instant // the midnight that it precedes
	By time.Duration       // a second if one is inserted, minus one if one is left out
}

// isLeapMidnight reports whether a leap second may precede t. Servers have been
// known to warn at the end of other months, where there has never been one.
func isLeapMidnight(t steadyclock.Instant) bool {
	_, month, day := t.Time().Date()
	return day == 1 && (month == time.January || month == time.July)
}

// leap returns the leap second that the sample announces for the end of its day.
func (s Sample) leap() Leap {
	midnight := s.Answered.Midnight().Add(24 * time.Hour)
	if s.Leap == 0 || !isLeapMidnight(midnight) {
		return Leap{}
	}
	return Leap{midnight, s.Leap}
}

// nearLeap reports whether a time stamp might be from either side of a leap second.
func nearLeap(stamp steadyclock.Instant) bool {
	const before, after = 2 * time.Second, time.Second
	t := stamp.Add(before)
	return t.Sub(t.Midnight()) < before+after && isLeapMidnight(t)
}

// start and end are those of the smear. Like the arguments of smear and rate, they are
// in UTC as it would run on without the leap, which is what filters hold until the end.
func (l Leap) start() steadyclock.Instant { return l.At.Add(-smearTime) }
func (l Leap) end() steadyclock.Instant   { return l.At.Add(l.By) }

// smear returns steady time minus t.
func (l Leap) smear(t steadyclock.Instant) time.Duration {
	done := float64(t.Sub(l.start())) / float64(smearTime+l.By)
	return -time.Duration(float64(l.By) * max(0, min(done, 1)))
}

// rate returns how fast the smear changes at t.
func (l Leap) rate(t steadyclock.Instant) float64 {
	if t < l.start() || t >= l.end() {
		return 0
	}
	return -float64(l.By) / float64(smearTime+l.By)
}

// UTC undoes the smear. An inserted second repeats the one before it, as in NTP.
func (l Leap) UTC(steady steadyclock.Instant) steadyclock.Instant {
	if steady <= l.start() || steady >= l.At {
		return steady
	}
	t := steady.Add(time.Duration(float64(l.By) * float64(steady.Sub(l.start())) / float64(smearTime)))
	if t >= l.At {
		return t.Add(-l.By)
	}
	return t
}

// votedLeap returns the leap that most of the voters announce.
func votedLeap(voters []*source) Leap {
	votes := map[Leap]int{}
	for _, src := range voters {
		votes[src.leap]++
		if 2*votes[src.leap] > len(voters) {
			return src.leap
		}
	}
	return Leap{}
}

// smeared returns the leap that this clock must smear. A group's reference does that for its members.
func (s *Servo) smeared() Leap {
	if len(s.sources) > 0 && s.sources[0].Smeared {
		return Leap{}
	}
	return s.leap
}

// passLeap changes the clock's rate at the start and end of a smear, and returns the
// time until the next of those.
func (s *Servo) passLeap(now steadyclock.Mono) (wait time.Duration) {
	if s.leap == (Leap{}) {
		return SlowestPoll
	}
	t := s.target.timeAt(now)
	if t >= s.leap.end() {
		s.shift(-s.smeared().By)
		s.leap = Leap{}
		for _, src := range s.sources {
			src.leap = Leap{}
		}
	}
	if s.smeared().rate(t) != s.smearRate {
		s.steer()
	}
	// The host's timers may run slow, so close in on the moment by halves.
	switch {
	case s.leap == Leap{}:
		return SlowestPoll
	case t < s.leap.start():
		return s.leap.start().Sub(t)/2 + time.Millisecond
	}
	return s.leap.end().Sub(t)/2 + time.Millisecond
}
