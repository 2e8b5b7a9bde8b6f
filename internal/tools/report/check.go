package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// handOver is how long two clocks may go without a bound after they had one. When a group changes
// its reference, the members hear of it at different times, and must then measure the new one.
const handOver = 2 * time.Second

// A Verdict says whether the traces prove that a rig ran in step.
type Verdict struct {
	Passed  bool          `json:"passed"`
	MaxSkew time.Duration `json:"max_skew_ns"`
	Members int           `json:"members"`
	// SharedTicks counts the ticks that two or more members ran. Share is the part of all frames that ran on them.
	SharedTicks int64   `json:"shared_ticks"`
	Share       float64 `json:"share"`
	// WorstSkew is the furthest that any two clocks can have been apart.
	WorstSkew *time.Duration `json:"worst_skew_ns"`
	Failures  []Failure      `json:"failures"`
	Warnings  []string       `json:"warnings"`
}

// A Failure is one reason for which a check failed.
type Failure struct {
	// Kind is "sim", "skew", "unbounded", "absent" or "evidence".
	Kind string `json:"kind"`
	// Tick is the first of Ticks shared ticks with this fault. An absence has the member's last
	// tick before it, and no Ticks. A lack of evidence has neither.
	Tick  *int64 `json:"tick"`
	Ticks int64  `json:"ticks"`
	Text  string `json:"text"`
}

// A fault counts the ticks on which any two members failed in one way, and keeps the first.
type fault struct {
	Failure
	onThisTick bool
}

func (f *fault) note(s *sample, describe func() string) {
	f.onThisTick = true
	if f.Text == "" {
		f.Tick, f.Text = tickOf(&s.Record), describe()
	}
}

// A checker compares every two members on every tick that they share.
type checker struct {
	maxSkew                        time.Duration
	ticks                          int64
	gaps                           span
	tolerance                      time.Duration
	sim, skew, unbounded, handOver fault
	doubt                          string
	rollCall                       rollCall
}

func (c *checker) add(a, b *sample, r *relation) {
	if a.Has(trace.Sim) && b.Has(trace.Sim) {
		c.tolerance = max(c.tolerance, simTolerance(a, b))
		if !sameSimTime(a, b) {
			c.sim.note(a, func() string { return "first at " + simDifference(a, b) })
		}
	}
	c.doubt = cmp.Or(c.doubt, r.doubt)

	gap, known := boundBetween(a, b)
	verb := "may have been"
	if measured, ok := measuredGap(a, b); ok && r.oneWallClock && r.proven && (!known || measured > gap) {
		gap, known, verb = measured, true, "were"
	}
	both := func() string {
		return fmt.Sprintf("first at %s: %s and %s", a.place(), a.from.member.label(), b.from.member.label())
	}
	switch {
	case known:
		r.lastBounded = a.at
		c.gaps.add(int64(gap))
		if gap > c.maxSkew {
			c.skew.note(a, func() string { return fmt.Sprintf("%s %s %s apart", both(), verb, brief(gap)) })
		}
	case r.lastBounded != 0 && (a.at-r.lastBounded).Abs() <= handOver:
		c.handOver.note(a, both)
	default:
		c.unbounded.note(a, func() string { return both() + ", because " + whyUnbounded(a, b) })
	}
}

func (c *checker) endTick() {
	c.ticks++
	for _, f := range [...]*fault{&c.sim, &c.skew, &c.unbounded, &c.handOver} {
		if f.onThisTick {
			f.Ticks++
			f.onThisTick = false
		}
	}
}

func (c *checker) result(members []*member) *Verdict {
	v := &Verdict{
		MaxSkew: c.maxSkew, Members: len(members), SharedTicks: c.ticks, Failures: []Failure{}, Warnings: []string{},
	}
	var frames, shared int64
	for _, m := range members {
		frames, shared = frames+m.frames, shared+m.shared
	}
	v.Share = float64(shared) / float64(max(frames, 1))
	if c.gaps.count > 0 {
		v.WorstSkew = new(time.Duration(c.gaps.max))
	}
	// Ticks that were matched wrongly would only add false findings.
	if !slices.ContainsFunc(members, func(m *member) bool { return m.reason((*session).whyUnplaced) != "" }) {
		c.addFindings(v)
		v.Failures = append(v.Failures, c.rollCall.failures(members)...)
	}
	for _, reason := range missingEvidence(members) {
		v.Failures = append(v.Failures, Failure{Kind: "evidence", Text: "nothing is proven: " + reason})
	}
	v.Passed = len(v.Failures) == 0
	return v
}

func (c *checker) addFindings(v *Verdict) {
	for _, finding := range []struct {
		fault
		kind, text string
	}{
		{c.sim, "sim", "sim time differed"},
		{c.skew, "skew", "the clocks were not surely within " + brief(c.maxSkew)},
		{c.unbounded, "unbounded", "nothing bounds the clocks' skew"},
	} {
		if finding.Ticks > 0 {
			text := fmt.Sprintf("%s on %s, %s", finding.text, count(finding.Ticks, "shared tick"), finding.Text)
			v.Failures = append(v.Failures, Failure{finding.kind, finding.Tick, finding.Ticks, text})
		}
	}
	if c.handOver.Ticks > 0 && c.unbounded.Ticks == 0 {
		v.Warnings = append(v.Warnings, fmt.Sprintf("two clocks had no bound on %s, as when the reference changes, %s",
			count(c.handOver.Ticks, "shared tick"), c.handOver.Text))
	}
	if c.tolerance > 0 {
		v.Warnings = append(v.Warnings, roundedSimWarning(c.tolerance))
	}
	if c.doubt != "" {
		v.Warnings = append(v.Warnings, c.doubt)
	}
}

// missingEvidence lists what keeps the traces from proving anything about some member.
func missingEvidence(members []*member) (reasons []string) {
	if len(members) == 1 {
		return []string{"there is only one member; give the traces of the others too"}
	}
	for _, m := range members {
		reason := cmp.Or(m.reason((*session).whyUnplaced), m.reason((*session).whyNoSimTime))
		if reason == "" && m.shared == 0 {
			reason = m.label() + " ran no frame on the same tick as another member"
		}
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

func (s *session) whyNoSimTime() string {
	if !s.has(trace.Sim) {
		return words.Printable(s.name) + " has no sim_sec"
	}
	return ""
}

func roundedSimWarning(tolerance time.Duration) string {
	return fmt.Sprintf("sim time is compared to %s only: a trace was saved again, and may be rounded", brief(tolerance))
}
