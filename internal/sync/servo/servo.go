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
	// Smeared says that the source serves steady time, with any [Leap] smeared already.
	Smeared bool
}

type source struct {
	Source
	filter  filter
	poller  poller
	results int
	stratum int
	id      uint32
	leap    Leap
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
	// quorate is set once most of the sources have agreed, or the wait for that is over.
	quorate bool

	leap      Leap    // what most sources announce
	smearRate float64 // its present share in the clock's frequency

	lastRead  steadyclock.Reading
	doubtedAt steadyclock.Mono // when a step of the wall clock was last noticed
}

// New returns a Servo without sources, which leaves the clock alone.
func New(clock *steadyclock.Clock) *Servo {
	now := clock.Read()
	return &Servo{clock: clock, lastRead: now, doubtedAt: now.Base}
}

// Follow replaces the sources. The clock keeps its learned frequency.
func (s *Servo) Follow(sources []Source) {
	s.target.time = s.target.time.Add(s.smeared().smear(s.target.timeAt(s.read().Base)))
	s.sources, s.chosen, s.quorate, s.leap = nil, nil, false, Leap{}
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
// calling again. A call to Observe can shorten the wait, and so can a step of the wall clock.
func (s *Servo) Poll() (due []int, wait time.Duration) {
	now := s.read().Base
	wait = s.passLeap(now)
	for i, src := range s.sources {
		if src.poller.next(now) <= now {
			src.poller.ask(now)
			due = append(due, i)
		}
		wait = min(wait, src.poller.next(now).Sub(now))
	}
	return due, wait
}

// Observe takes the outcome of a request to source i, and steers.
func (s *Servo) Observe(i int, sample Sample, err error) {
	s.passLeap(s.read().Base)
	src := s.sources[i]
	if err == nil {
		// An exchange that began before a suspend may have its stamps from either side of it.
		if sample.Sent < s.doubtedAt || nearLeap(sample.Answered) && !src.Smeared {
			return
		}
		err = sample.Check()
	}
	src.results++
	src.problem = err
	src.poller.result(err)
	if err == nil {
		src.stratum, src.id, src.leap = sample.Stratum, sample.ID, sample.leap()
		src.filter.add(sample)
		if len(src.filter.outliers) > 0 {
			src.poller.hurry()
		}
	}
	s.retarget()
}

// AcceptMinority ends the wait for a majority of the sources, if those that have
// answered give a time.
func (s *Servo) AcceptMinority() {
	if len(s.vote(s.clock.Read().Base).agreeing) > 0 {
		s.quorate = true
		s.retarget()
	}
}

// retarget chooses a source, and steers after it.
func (s *Servo) retarget() {
	now := s.clock.Read().Base
	v := s.vote(now)
	// The quickest server to answer may be a false one, so it must wait for the
	// others until they agree with it or count as gone.
	awaited := func(src *source) bool { return !src.filter.ready() && src.poller.reachable() }
	s.quorate = s.quorate || s.hasMajority(v) || !slices.ContainsFunc(s.sources, awaited) && v.heard
	if !s.quorate {
		return
	}
	s.chosen = s.choose(v, now)
	if s.chosen == nil {
		return
	}
	if next := s.chosen.filter.estimate; !s.keepsTarget(next, now) {
		s.target, s.targetOf, s.fixed = next, s.chosen, true
	}
	if len(v.agreeing) > 0 {
		s.leap = votedLeap(v.agreeing)
	}
	s.steer()
}

// steer sets the clock on its way to the target.
func (s *Servo) steer() {
	now := s.clock.Read()
	t, leap := s.target.timeAt(now.Base), s.smeared()
	offset := t.Sub(now.Steady) + leap.smear(t)
	if offset.Abs() > SlewLimit {
		offset = 0
	}
	s.smearRate = leap.rate(t)
	frequency := s.target.frequency + s.smearRate*(1+s.target.frequency)
	// Spreading the slew over the gap between polls keeps the rate smooth for
	// whoever follows this clock.
	over := min(s.targetOf.poller.interval(), 4*time.Second)
	s.clock.Steer(frequency/ppm, offset, min(maxSlewPPM, math.Abs(float64(offset))/float64(over)/ppm))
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
// most of the sources agree, all have answered or failed, and half of a quick opening
// burst is in.
func (s *Servo) Ready() bool {
	pending := func(src *source) bool { return src.results == 0 }
	if s.chosen == nil || slices.ContainsFunc(s.sources, pending) || !s.hasMajority(s.vote(s.clock.Read().Base)) {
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
	s.shift(d)
	s.Jump(d)
}

func (s *Servo) shift(d time.Duration) {
	s.target.time = s.target.time.Add(d)
	for _, src := range s.sources {
		src.filter.shift(d)
	}
}
