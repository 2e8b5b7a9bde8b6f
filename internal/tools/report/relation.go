package report

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// A relation is what is known of how the clocks of two traces stand to each other.
type relation struct {
	// oneWallClock says that host_ns is the same clock in both, so that it measures their true skew.
	oneWallClock bool
	// proven is false for records without the machine field, where oneWallClock is a guess.
	proven bool
	// doubt says why host_ns is not used, unless the records themselves name different machines.
	doubt string

	lastBounded time.Duration // the time of the last shared tick with a bound, or 0
}

// relate judges two traces by their first samples on a shared tick.
func relate(a, b *sample) *relation {
	r := &relation{proven: a.Has(trace.Machine) && b.Has(trace.Machine)}
	if r.proven && a.Get(trace.Machine) != b.Get(trace.Machine) {
		return r
	}
	measured, ok := measuredGap(a, b)
	bound, bounded := boundBetween(a, b)
	driftGap := time.Duration(a.Get(trace.Drift) - b.Get(trace.Drift)).Abs()
	switch {
	case !ok || measured <= stepFloor:
	case bounded && measured > bound+stepFloor:
		r.doubt = fmt.Sprintf("host_ns is not used: it puts the clocks %s apart, which their bounds rule out. "+
			"Either the wall clocks differ, or the sessions do not follow one source", brief(measured))
	case !r.proven && (measured-driftGap).Abs() < stepFloor:
		r.doubt = fmt.Sprintf("host_ns is not used: it differs by %s as drift_ns does, "+
			"so the traces seem to be from different machines", brief(measured))
	}
	r.oneWallClock = r.doubt == ""
	return r
}

// measuredGap returns how far apart the steady clocks were, supposing one wall clock.
func measuredGap(a, b *sample) (gap time.Duration, ok bool) {
	ok = a.hasCorrection && b.hasCorrection && a.from.fineWallClock() && b.from.fineWallClock()
	return (a.correction - b.correction).Abs(), ok
}

func (s *session) fineWallClock() bool {
	return max(s.resolution(trace.Host), s.resolution(trace.Grid), s.remainderResolution()) <= maxRounding
}

// boundBetween returns how far apart the steady clocks can have been, by their own error bounds. The followers
// of a group measure themselves against its reference, so the reference's own error is no part of their skew.
func boundBetween(a, b *sample) (bound time.Duration, ok bool) {
	if a.Sync == feature.SyncReference && b.Sync == feature.SyncReference {
		return 0, false
	}
	boundA, okA := ownBound(a)
	boundB, okB := ownBound(b)
	return boundA + boundB, okA && okB
}

func ownBound(s *sample) (bound time.Duration, ok bool) {
	if s.Sync == feature.SyncReference {
		return 0, true
	}
	bound = time.Duration(s.Get(trace.ErrorBound))
	return bound, bound > 0
}

// whyUnbounded explains a failure of boundBetween.
func whyUnbounded(a, b *sample) string {
	s := a
	if _, ok := ownBound(a); ok {
		s = b
	}
	switch _, ok := ownBound(s); {
	case ok:
		return "each was a reference, so they were not in one group"
	case !s.Has(trace.ErrorBound) || s.Sync == "":
		return words.Printable(s.from.name) + " has no error_bound_ns or sync_state"
	}
	return fmt.Sprintf("the clock of %s was %s", s.from.member.label(), words.Printable(s.Sync))
}
