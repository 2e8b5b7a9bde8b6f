package servo

import (
	"math"
	"slices"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// maxSlewPPM is the fastest that an error is slewed away: 1 ms a second.
	maxSlewPPM = 1000
	// SlewLimit is the largest error that is slewed at all.
	SlewLimit = 2 * time.Second
	// wanderPPM is how far a crystal is assumed to stray from its measured
	// frequency. It is NTP's figure.
	wanderPPM = 15
	// lockLimit is the error, beyond noise, up to which a clock counts as locked.
	lockLimit = time.Millisecond
)

// A Source describes something to ask for the time.
type Source struct {
	Name string
	Pace Pace
	// Steered says that the source slews its clock without reporting that in
	// [Sample.Distance], so that the error bound must allow for it.
	Steered bool
	// Local says that the source is this host's own wall clock.
	Local bool
}

type source struct {
	Source
	filter  filter
	poller  poller
	results int
	stratum int
	problem error
}

// A Servo steers one clock. It is not safe for concurrent use.
type Servo struct {
	clock    *steadyclock.Clock
	sources  []*source
	chosen   *source
	target   estimate // what the clock is steered after; valid if fixed
	targetOf *source  // whose estimate target is
	fixed    bool
}

// New returns a Servo without sources, which leaves the clock alone.
func New(clock *steadyclock.Clock) *Servo { return &Servo{clock: clock} }

// Follow replaces the sources. The clock keeps its learned frequency.
func (s *Servo) Follow(sources []Source) {
	s.sources, s.chosen = nil, nil
	for _, src := range sources {
		wander := wanderPPM * ppm
		if src.Steered {
			wander += 2 * maxSlewPPM * ppm
		}
		f := filter{wander: wander, expected: s.target.frequency}
		s.sources = append(s.sources, &source{Source: src, poller: poller{pace: src.Pace}, filter: f})
	}
	// The host's time daemon slews its wall and monotonic clocks together. That is
	// wanted of a clock that follows the host, and would mislead one that follows others.
	if len(sources) > 0 {
		s.clock.UseRaw(!sources[0].Local)
	}
	if len(sources) == 0 && s.fixed {
		s.clock.Steer(s.target.frequency/ppm, 0, 0)
		s.fixed = false
	}
}

// Poll returns the indices of the sources to ask now, and how long to wait before
// calling again. A call to Observe can shorten the wait.
func (s *Servo) Poll() (due []int, wait time.Duration) {
	now := s.clock.Read().Base
	wait = SlowestPoll
	for i, src := range s.sources {
		if at, ok := src.poller.next(now); ok && at <= now {
			src.poller.ask(now)
			due = append(due, i)
		}
		if at, ok := src.poller.next(now); ok {
			wait = min(wait, at.Sub(now))
		}
	}
	return due, wait
}

// Observe takes the outcome of a request to source i, and steers.
func (s *Servo) Observe(i int, sample Sample, err error) {
	src := s.sources[i]
	if err == nil {
		err = sample.Check()
	}
	src.results++
	src.problem = err
	src.poller.result(err)
	if err == nil {
		src.stratum = sample.Stratum
		src.filter.add(sample)
		if len(src.filter.outliers) > 0 {
			src.poller.hurry()
		}
	}
	// The quickest server to answer must not win before the others have voted.
	if s.fixed || !slices.ContainsFunc(s.sources, func(src *source) bool { return src.results == 0 }) {
		s.steer()
	}
}

func (s *Servo) steer() {
	now := s.clock.Read()
	s.chosen = s.choose(s.vote(now.Base), now.Base)
	if s.chosen == nil {
		return
	}
	if next := s.chosen.filter.estimate; !s.keepsTarget(next, now.Base) {
		s.target, s.targetOf, s.fixed = next, s.chosen, true
	}
	offset := s.target.timeAt(now.Base).Sub(now.Steady)
	if offset.Abs() > SlewLimit {
		offset = 0
	}
	// Spreading the slew over the gap between polls keeps the rate smooth for
	// whoever follows this clock.
	over := min(s.chosen.poller.interval(), 4*time.Second)
	s.clock.Steer(s.target.frequency/ppm, offset, min(maxSlewPPM, math.Abs(float64(offset))/float64(over)/ppm))
}

// keepsTarget reports whether the old target is still better than a new source's first
// noisy estimates, and agrees with them.
func (s *Servo) keepsTarget(next estimate, now steadyclock.Mono) bool {
	if !s.fixed || s.targetOf == s.chosen {
		return false
	}
	stdErr := s.target.stdErr + time.Duration(float64(now.Sub(s.target.at))*wanderPPM*ppm)
	return stdErr < next.stdErr && next.intervalAt(now, next.own).contains(s.target.timeAt(now))
}

// Ready reports whether there is a fix good enough for the one step at the start:
// every source has answered or failed, and half of a quick opening burst is in.
func (s *Servo) Ready() bool {
	if s.chosen == nil {
		return false
	}
	pace := s.chosen.Pace
	quick := time.Duration(pace.Burst)*pace.Opening <= time.Second/2
	return !quick || len(s.chosen.filter.samples) >= pace.Burst/2
}

// Jump moves the clock by d, and steers afresh from there.
func (s *Servo) Jump(d time.Duration) {
	s.clock.Jump(d)
	if s.fixed {
		s.steer()
	}
}

// Shift moves the clock by d because its sources have jumped by as much.
func (s *Servo) Shift(d time.Duration) {
	s.target.time = s.target.time.Add(d)
	for _, src := range s.sources {
		src.filter.shift(d)
	}
	s.Jump(d)
}
