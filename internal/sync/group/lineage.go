package group

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// Two groups whose ages cannot be told apart for this long merge by their IDs.
	tieAfter = 3 * time.Second
	// A member whose count of the group's age is this far behind has been asleep.
	oversleep   = 2 * time.Second
	maxRivals   = 64
	maxWarnings = 64
)

func (n *node) warn(format string, args ...any) {
	if len(n.warnings) < maxWarnings {
		n.warnings = append(n.warnings, fmt.Sprintf(format, args...))
	}
}

// A RateError says that a joiner was told to run at another model rate than the group's.
type RateError struct {
	Own, Group steadyclock.Rate
	Member     string
}

func (e *RateError) Error() string {
	return fmt.Sprintf("model-hz is set to %v here, but the group of %s runs at %v; leave model-hz out to take the group's", e.Own, e.Member, e.Group)
}

// A rival is a group that was founded apart from this one.
type rival struct {
	met    steadyclock.Mono
	warned bool
}

// mayFound reports whether this joiner is the one to start the group, because all
// that it can find are joiners with nobody left to try.
func (n *node) mayFound() bool {
	for _, c := range n.peers {
		if !c.Leaving && c.Address != n.card.Address && (c.Lineage != 0 || !c.Willing || c.ID < n.card.ID) {
			return false
		}
	}
	return n.card.Willing && n.replica == nil
}

// resolve makes the node the founder, which other joiners then wait for.
func (n *node) resolve() {
	n.founding = n.replica == nil
	n.amend(func(c *Card) { c.Willing = false })
}

// found starts a group.
func (n *node) found(t simtime.Timeline) {
	n.born, n.since, n.trusted, n.founding = n.in.now.Mono, n.in.now.Mono, true, false
	n.replica = simtime.NewReplica(n.card.ID, t)
	n.amend(func(c *Card) { c.Lineage, c.Settled, c.Preferred = c.ID, true, n.prefer })
}

// confront takes a message from another lineage. A joiner adopts it. Of two running
// groups the younger gives way; as a message's age can only have grown on its way,
// they never both do.
func (n *node) confront(m *message) {
	if n.replica == nil {
		if !n.insist.IsZero() && n.insist != m.Timeline.Rate {
			n.refusal = &RateError{n.insist, m.Timeline.Rate, m.From.Name}
			return
		}
		n.adopt(m)
		return
	}
	now := n.in.now.Mono
	r := n.rivals[m.From.Lineage]
	if r == nil {
		if len(n.rivals) == maxRivals {
			clear(n.rivals)
		}
		r = &rival{met: now}
		n.rivals[m.From.Lineage] = r
	}
	if own := n.replica.Timeline().Rate; own != m.Timeline.Rate {
		if !r.warned {
			n.warn("%s runs a group with model-hz %v and this one has %v, so they stay apart", m.From.Name, m.Timeline.Rate, own)
		}
		r.warned = true
		return
	}
	older := m.Age - now.Sub(n.born)
	tied := older > -tieAfter/4 && now.Sub(r.met) > tieAfter && m.From.Lineage < n.card.Lineage
	if older > 0 || tied {
		n.warn("%s is in an older group, whose clock and sim time this session now takes; --join would have given them from frame 0", m.From.Name)
		n.adopt(m)
	}
}

func (n *node) adopt(m *message) {
	n.replica = simtime.NewReplica(n.card.ID, m.Timeline)
	n.amend(func(c *Card) { c.Lineage = m.From.Lineage })
	clear(n.reports)
	clear(n.rivals)
	n.enter(m.Age)
}

// enter makes the node the group's newest member.
func (n *node) enter(age time.Duration) {
	now := n.in.now.Mono
	n.born, n.since, n.nextBeat = now-steadyclock.Mono(age), now, now
	n.trusted, n.in.heard = false, false
	n.amend(func(c *Card) { c.Joined, c.Settled, c.Preferred = age, false, false })
}

// compareAge keeps the group's age the same on every member. A suspend stops the
// monotonic clock, and with it the steady clock: such a member must not come back
// as the reference.
func (n *node) compareAge(age time.Duration) {
	switch missed := age - n.in.now.Mono.Sub(n.born); {
	case missed > oversleep:
		n.warn("this host's clock has lost %v on the group's, as in a suspend; it is now the newest member", missed.Round(time.Millisecond))
		n.enter(age)
	case missed > 0:
		n.born -= steadyclock.Mono(missed)
	}
}
