package group

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// A member whose count of the group's age is this far behind has been asleep.
	oversleep = 2 * time.Second
	// A merging member samples the reference's clock for mergeSampling. It then jumps,
	// unless it is within mergeSlew, which takes 10 s to slew.
	mergeSampling = 250 * time.Millisecond
	mergeSlew     = 10 * time.Millisecond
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
	n.setInfo(func(i *Info) { i.Group, i.Side, i.Settled, i.Preferred = i.ID, i.ID, true, n.options.preferred })
}

// adopt takes the side and the timeline of m's sender.
func (n *node) adopt(m *message, next phase) {
	n.timeline = m.timeline()
	n.takeSideName(m.From.Side, m.From.FormerSide)
	n.setInfo(func(i *Info) { i.Group, i.Jumped, i.Resynced = m.From.Group, m.From.Jumped, m.From.Resynced })
	n.news, n.departed = nil, nil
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
