package group

import (
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// Two groups whose ages cannot be told apart for this long merge by their IDs.
	tieAfter = 3 * time.Second
	// A member whose count of the group's age is this far behind has been asleep.
	oversleep = 2 * time.Second
	// A merging member samples the reference's clock for mergeSampling. It then jumps,
	// unless it is within mergeSlew, which takes 10 s to slew.
	mergeSampling = 250 * time.Millisecond
	mergeSlew     = 10 * time.Millisecond
	maxEncounters = 64
)

// A RateError says that a joiner was told to run at another model rate than the group's.
type RateError struct {
	Own, Group steadyclock.Rate
	Member     string
}

func (e *RateError) Error() string {
	return fmt.Sprintf("model-hz is set to %v here, but the group of %s runs at %v; "+
		"leave model-hz out to take the group's", e.Own, e.Member, e.Group)
}

// encounters is what a node keeps while it sees members that run on another clock.
type encounters struct {
	// met has the groups that were founded apart from this one, by ID.
	met map[uint64]*encounter
	// splitSince is when members of this group began to differ on its resyncs, or nil.
	splitSince *steadyclock.Mono
}

type encounter struct {
	since  steadyclock.Mono
	warned bool
}

// mayFound reports whether this joiner is the one to start the group, because all
// that it can find are joiners with nobody left to try.
func (n *node) mayFound() bool {
	for _, peer := range n.peers {
		counts := !peer.Leaving && peer.Address != n.info.Address
		if counts && (peer.Group != 0 || !peer.Willing || peer.ID < n.info.ID) {
			return false
		}
	}
	return n.info.Willing && n.phase == searching
}

// decideToFound makes the node the founder, which other joiners then wait for.
func (n *node) decideToFound() {
	n.phase = founding
	n.setInfo(func(i *Info) { i.Willing = false })
}

// found starts a group.
func (n *node) found(t simtime.Timeline) {
	n.timeline, n.phase, n.born, n.since = t, following, n.now.Mono, n.now.Mono
	n.setInfo(func(i *Info) { i.Group, i.Settled, i.Preferred = i.ID, true, n.options.preferred })
}

// meetStranger takes a message from another group. A joiner adopts that group. Of two running
// groups the younger gives way. A message's age can only have grown on its way, so they never both do.
func (n *node) meetStranger(m *message) {
	if n.phase == searching {
		if !n.options.rate.IsZero() && n.options.rate != m.Rate {
			n.refusal = &RateError{n.options.rate, m.Rate, m.From.Name}
		} else if n.canAdopt(m) {
			n.adopt(m, entering)
		}
		return
	}
	met := n.encounterWith(m.From.Group)
	if m.Rate != n.timeline.Rate {
		if !met.warned {
			n.warn("%s runs a group with model-hz %v and this one has %v, so they stay apart", m.From.Name, m.Rate,
				n.timeline.Rate)
		}
		met.warned = true
		return
	}
	older := m.Age - n.age()
	tied := older > -tieAfter/4 && n.now.Mono.Sub(met.since) > tieAfter && m.From.Group < n.info.Group
	// The sender must be able to give the time, or this node would be its own reference there.
	_, known := n.peers[m.From.ID]
	if (older > 0 || tied) && known && m.From.Settled && n.canAdopt(m) {
		n.warn("%s is in an older group, which this session now joins: it takes that group's sim time, and then its clock",
			m.From.Name)
		n.adopt(m, merging)
	}
}

func (n *node) encounterWith(group uint64) *encounter {
	if n.met[group] == nil {
		if len(n.met) == maxEncounters {
			clear(n.met)
		}
		n.met[group] = &encounter{since: n.now.Mono}
	}
	return n.met[group]
}

// canAdopt reports whether m has a timeline. A member of the first release knows neither
// the run nor the date, so another one of its group is asked if there is any.
func (n *node) canAdopt(m *message) bool {
	n.sort()
	better := slices.ContainsFunc(n.strangers,
		func(i Info) bool { return i.Group == m.From.Group && i.Tagged && i.Settled })
	return m.State != nil || len(m.OldAnchors) > 0 && (m.From.Tagged || !better)
}

func (n *node) adopt(m *message, next phase) {
	jumped := m.From.Jumped
	if m.State != nil {
		n.timeline, _ = simtime.Timeline{Rate: m.Rate, Anchors: []simtime.Anchor{m.State.Base}}.With(m.State.Writes...)
	} else {
		n.timeline, jumped = m.oldTimeline(m.label()), m.OldAnchors[len(m.OldAnchors)-1].Jumped
	}
	n.setInfo(func(i *Info) { i.Group, i.Jumped, i.Resynced = m.From.Group, jumped, m.From.Resynced })
	n.news, n.recent, n.departed = nil, nil, nil
	clear(n.reports)
	clear(n.met)
	n.enter(m.Age, next)
}

// enter makes the node the group's newest member.
func (n *node) enter(age time.Duration, next phase) {
	now := n.now.Mono
	n.phase, n.born, n.since, n.nextHeartbeat = next, now-steadyclock.Mono(age), now, now
	n.synced, n.source = false, 0
	n.setInfo(func(i *Info) { i.Joined, i.Settled, i.Preferred = age, false, false })
}

// takeClock ends a merge with one jump to the reference's clock.
func (n *node) takeClock() {
	if by := n.health.Offset; by.Abs() > mergeSlew {
		n.control.Jump(by)
		n.read()
	}
}

// compareAge keeps the group's age the same on every member. A suspend stops the
// monotonic clock, and with it the steady clock: such a member must not come back
// as the reference.
func (n *node) compareAge(age time.Duration) {
	switch missed := age - n.age(); {
	case missed > oversleep:
		n.warn("this host's clock has lost %v on the group's, as in a suspend; it is now the newest member",
			missed.Round(time.Millisecond))
		n.enter(age, entering)
	case missed > 0:
		n.born -= steadyclock.Mono(missed)
	}
}
