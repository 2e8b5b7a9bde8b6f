package servo

import (
	"errors"
	"slices"

	"github.com/fgtime/fgtime/steadyclock"
)

// majority returns the range of the instants that more than half of the intervals
// contain. If most sources are honest, true time is in it.
func majority(intervals []interval) (agreed interval, ok bool) {
	var backed []steadyclock.Instant
	for _, candidate := range intervals {
		for _, t := range [...]steadyclock.Instant{candidate.from, candidate.to} {
			votes := 0
			for _, other := range intervals {
				if other.contains(t) {
					votes++
				}
			}
			if 2*votes > len(intervals) {
				backed = append(backed, t)
			}
		}
	}
	if len(backed) == 0 {
		return interval{}, false
	}
	return interval{slices.Min(backed), slices.Max(backed)}, true
}

// A selection is the outcome of a vote among the sources.
type selection struct {
	truth    interval // valid if heard
	heard    bool
	disputed bool      // no majority; truth covers every opinion
	agreeing []*source // those that answer, and whose intervals meet truth
	central  bool      // some source's likely time is within truth
}

func (s *Servo) vote(now steadyclock.Mono) selection {
	var intervals []interval
	for _, src := range s.sources {
		if src.filter.ready() {
			intervals = append(intervals, src.filter.truthAt(now))
		}
	}
	if len(intervals) == 0 {
		return selection{}
	}
	truth, ok := majority(intervals)
	if !ok {
		truth = intervals[0]
		for _, other := range intervals {
			truth = truth.join(other)
		}
	}
	v := selection{truth: truth, heard: true, disputed: !ok}
	for _, src := range s.sources {
		if ok && src.filter.ready() && src.poller.reachable() && truth.overlaps(src.filter.truthAt(now)) {
			v.agreeing = append(v.agreeing, src)
			v.central = v.central || truth.contains(src.filter.estimate.timeAt(now))
		}
	}
	return v
}

// voters returns how many sources there are, with two names of one server as one,
// and without those that follow this clock.
func (s *Servo) voters() (n int) {
	for _, src := range s.sources {
		if !errors.Is(src.problem, ErrDuplicate) && !errors.Is(src.problem, ErrLoop) {
			n++
		}
	}
	return n
}

// hasMajority reports whether more than half of all sources agree, heard or not.
func (s *Servo) hasMajority(v selection) bool { return 2*len(v.agreeing) > s.voters() }

// excludes reports whether the majority rules out a source. It goes by the source's
// best estimate, since a false source with a wide interval overlaps anything. If that
// would rule out every source, it goes by the interval.
func (v selection) excludes(src *source, now steadyclock.Mono) bool {
	if !src.filter.ready() || v.disputed {
		return false
	}
	if t := src.filter.estimate.timeAt(now); v.central {
		return !v.truth.contains(t)
	}
	return !v.truth.overlaps(src.filter.truthAt(now))
}

// choose returns the source to follow, or nil. The present one stays unless
// another's interval is half as wide, and a dispute never brings in a new one.
func (s *Servo) choose(v selection, now steadyclock.Mono) *source {
	var best *source
	var bestWidth float64
	for _, src := range s.sources {
		usable := src.filter.ready() && src.poller.reachable() && !v.excludes(src, now)
		if !usable || v.disputed && src != s.chosen {
			continue
		}
		width := float64(src.filter.truthAt(src.filter.estimate.at).length())
		if src == s.chosen {
			width /= 2
		}
		if best == nil || width < bestWidth {
			best, bestWidth = src, width
		}
	}
	return best
}
