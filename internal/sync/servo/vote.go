package servo

import "github.com/fgtime/fgtime/steadyclock"

// majority returns the range of the instants that more than half of the spans
// contain. If most sources are honest, true time is in it.
func majority(spans []span) (agreed span, ok bool) {
	backed := func(t steadyclock.Instant) bool {
		votes := 0
		for _, s := range spans {
			if s.overlaps(span{t, t}) {
				votes++
			}
		}
		return 2*votes > len(spans)
	}
	for _, s := range spans {
		for _, t := range [...]steadyclock.Instant{s.from, s.to} {
			switch {
			case !backed(t):
			case ok:
				agreed = agreed.join(span{t, t})
			default:
				agreed, ok = span{t, t}, true
			}
		}
	}
	return agreed, ok
}

// A verdict is the outcome of a vote among the sources.
type verdict struct {
	truth    span // valid if heard
	heard    bool
	disputed bool // no majority; truth covers every opinion
	central  bool // some source's likely time is within truth
}

func (s *Servo) vote(now steadyclock.Mono) verdict {
	var spans []span
	for _, src := range s.sources {
		if src.filter.ready() {
			spans = append(spans, src.filter.truthAt(now))
		}
	}
	if len(spans) == 0 {
		return verdict{}
	}
	truth, ok := majority(spans)
	if !ok {
		truth = spans[0]
		for _, other := range spans {
			truth = truth.join(other)
		}
	}
	v := verdict{truth: truth, heard: true, disputed: !ok}
	for _, src := range s.sources {
		t := src.filter.estimate.timeAt(now)
		v.central = v.central || src.filter.ready() && src.poller.reachable() && truth.overlaps(span{t, t})
	}
	return v
}

// passesOver reports whether most sources rule out this one's likely time. Its whole
// range counts only when no source does better: a vague false one overlaps anything.
func (v verdict) passesOver(src *source, now steadyclock.Mono) bool {
	if !src.filter.ready() || v.disputed {
		return false
	}
	if t := src.filter.estimate.timeAt(now); v.central {
		return !v.truth.overlaps(span{t, t})
	}
	return !v.truth.overlaps(src.filter.truthAt(now))
}

// choose returns the source to follow, or nil. The present one stays unless
// another is twice as sure, and a dispute never brings in a new one.
func (s *Servo) choose(v verdict, now steadyclock.Mono) *source {
	var best *source
	var bestDoubt float64
	for _, src := range s.sources {
		if !src.filter.ready() || !src.poller.reachable() || v.passesOver(src, now) || v.disputed && src != s.chosen {
			continue
		}
		doubt := float64(src.filter.truthAt(src.filter.estimate.at).length())
		if src == s.chosen {
			doubt /= 2
		}
		if best == nil || doubt < bestDoubt {
			best, bestDoubt = src, doubt
		}
	}
	return best
}
