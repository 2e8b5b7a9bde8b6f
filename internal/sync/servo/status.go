package servo

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A State says how a clock stands with its sources.
type State uint8

// The states. Their numbers travel between the members of a group.
const (
	Free      State = iota // it has no sources
	Acquiring              // no source has given a usable time yet
	Locked
	Slewing  // it is closing a gap of more than a millisecond
	TooFar   // the gap is beyond SlewLimit; only the frequency is followed
	Holdover // the sources are gone, or unheard since a suspend; it runs on the learned frequency
)

func (s State) String() string {
	names := [...]string{"free", "acquiring", "locked", "slewing", "too-far", "holdover"}
	if int(s) >= len(names) {
		return "unknown"
	}
	return names[s]
}

// HasFix reports whether the offset and the error bound are known.
func (s State) HasFix() bool { return s != Free && s != Acquiring }

// Status describes a clock at one moment.
type Status struct {
	At           steadyclock.Reading
	State        State
	Source       string
	Stratum      int
	Offset       time.Duration // the source's time minus the clock's
	FrequencyPPM float64       // the correction to the host's rate
	RoundTrip    time.Duration
	ErrorBound   time.Duration
	GrowthPPM    float64 // how fast ErrorBound may grow until the next sample
	Sources      []SourceStatus
	// Agreeing sources answer and back the time, out of so many Voters.
	Agreeing, Voters int
	ReferenceID      uint32
	// Leap is what most sources announce. LeapDisputed says that only some do.
	Leap         Leap
	LeapDisputed bool
}

// BoundAfter returns what the error bound may have grown to after d.
func (s Status) BoundAfter(d time.Duration) time.Duration {
	return s.ErrorBound + time.Duration(float64(d)*s.GrowthPPM*ppm)
}

// MinorityWarning words the case of [Status.Minority] for the user.
func (s Status) MinorityWarning() string {
	return fmt.Sprintf("the time rests on only %d of %d servers, so a false one cannot be outvoted", s.Agreeing, s.Voters)
}

// Minority reports whether the clock follows a source that most sources do not back.
func (s Status) Minority() bool { return s.Source != "" && 2*s.Agreeing <= s.Voters }

// SourceStatus describes one source. Its times are valid if Heard.
type SourceStatus struct {
	Name                          string
	Heard                         bool
	Stratum                       int
	Offset, RoundTrip, ErrorBound time.Duration // the bound is on Offset
	Poll                          time.Duration
	// Problem is why the source is of no use at present, or nil.
	Problem error
}

// Reasons why a source that answers is not believed.
var (
	errOutvoted = errors.New("its time is outvoted by the other servers")
	errDisputed = errors.New("the servers disagree and none has a majority")
)

// Status returns the present state of the clock and its sources.
func (s *Servo) Status() Status {
	now := s.read()
	v := s.vote(now.Base)
	status := Status{FrequencyPPM: s.target.frequency / ppm, Agreeing: len(v.agreeing), Voters: s.voters(), Leap: s.leap}
	status.At = now
	status.LeapDisputed = slices.ContainsFunc(v.agreeing, func(src *source) bool { return src.leap != s.leap })
	// From here on the clock is compared with its sources, which know of no smear.
	now.Steady = now.Steady.Add(-s.smeared().smear(s.target.timeAt(now.Base)))
	var growth float64
	for _, src := range s.sources {
		row := SourceStatus{Name: src.Name, Stratum: src.stratum, Poll: src.poller.interval()}
		row.Heard = src.filter.ready()
		var truth interval
		if row.Heard {
			truth = src.filter.truthAt(now.Base)
			e := &src.filter.estimate
			t := e.timeAt(now.Base)
			row.Offset, row.RoundTrip = t.Sub(now.Steady), e.roundTrip
			row.ErrorBound = max(t.Sub(truth.from), truth.to.Sub(t))
			if v.truth.overlaps(truth) {
				growth = max(growth, src.filter.growth())
			}
		}
		switch {
		case !row.Heard || !src.poller.reachable():
			row.Problem = src.problem
		case src.filter.doubted:
			row.Problem = errDoubted
		case v.disputed:
			row.Problem = errDisputed
		case !v.truth.overlaps(truth):
			// A source counts as false only if its whole interval misses the majority's.
			row.Problem = errOutvoted
		}
		status.Sources = append(status.Sources, row)
	}
	if !s.fixed {
		if len(s.sources) > 0 {
			status.State = Acquiring
		}
		return status
	}
	if !v.heard || !s.quorate {
		v.truth, growth = s.target.intervalAt(now.Base, s.target.truth), s.target.truth.growth()
	}
	status.GrowthPPM = growth / ppm
	status.Offset = s.target.timeAt(now.Base).Sub(now.Steady)
	status.ErrorBound = max(now.Steady.Sub(v.truth.from), v.truth.to.Sub(now.Steady))
	status.Stratum, status.ReferenceID, status.RoundTrip = s.targetOf.stratum, s.targetOf.id, s.target.roundTrip
	switch gap := status.Offset.Abs(); {
	case gap > SlewLimit:
		status.State = TooFar
	case s.chosen == nil || s.chosen.filter.doubted:
		status.State = Holdover
	case gap > lockLimit+3*s.target.stdErr:
		status.State = Slewing
	default:
		status.State = Locked
	}
	if s.chosen != nil {
		status.Source = s.chosen.Name
	}
	return status
}
