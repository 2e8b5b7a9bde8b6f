package group

// Members share writes only within a side. A group starts as one side. When a side loses a member,
// its reference gives it a new name, so the two halves of a partition come back as strangers. They
// then merge as groups that were founded apart do: one side decides, and the other takes its timeline.

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// Two groups whose ages cannot be told apart for this long merge by their IDs.
	tieAfter      = 3 * time.Second
	maxEncounters = 64
)

// An encounter is what a node keeps of a group that was founded apart from its own.
type encounter struct {
	since  steadyclock.Mono
	warned bool
}

// onSide reports whether a peer is on this node's side. It may have yet to hear the side's new name.
func (n *node) onSide(peer Info) bool {
	return peer.Group != 0 && peer.Group == n.info.Group && (peer.Side == n.info.Side || peer.Side == n.info.FormerSide)
}

// renameSide waits until all members have the last name, so that none is ever two names behind.
func (n *node) renameSide() {
	behind := func(member Info) bool { return member.Side != n.info.Side }
	if n.lostMember && n.leads() && !slices.ContainsFunc(n.members, behind) {
		n.takeSideName(n.info.ID+uint64(n.info.Edition), n.info.Side)
	}
}

// hearSideName takes the new name of this node's side from a peer that has it.
func (n *node) hearSideName(peer Info) {
	if n.inGroup() && peer.Group == n.info.Group && peer.FormerSide == n.info.Side {
		n.takeSideName(peer.Side, peer.FormerSide)
	}
}

func (n *node) takeSideName(side, former uint64) {
	n.setInfo(func(i *Info) { i.Side, i.FormerSide = side, former })
	n.lostMember = false
}

// A weight is what a side's claim to decide rests on.
type weight struct {
	models bool
	size   int
	senior Info
}

// weigh counts the members that this node knows of. It learns of another side's late, and of changes
// to its own late too. Both errors favour its own side, so it never gives way by mistake.
func weigh(members []Info, sameGroup bool) weight {
	// To a group that was founded apart, a model that is being waited for still counts.
	// So a machine that has rebooted does not replace the run that it has lost.
	hasModels := func(member Info) bool { return member.Models || !sameGroup && member.Bereft }
	return weight{slices.ContainsFunc(members, hasModels), len(members), slices.MinFunc(members, bySeniority)}
}

// givesWay reports whether the side of m's sender decides, and not this node's.
func (n *node) givesWay(m *message) bool {
	n.sort()
	others := slices.DeleteFunc(slices.Clone(n.strangers), func(peer Info) bool { return peer.Side != m.From.Side })
	// The sender must be able to give the time, or this node would be its own reference there.
	if !m.From.Settled || !slices.ContainsFunc(others, func(peer Info) bool { return peer.ID == m.From.ID }) {
		return false
	}
	sameGroup := m.From.Group == n.info.Group
	own, other := weigh(n.members, sameGroup), weigh(others, sameGroup)
	order := cmp.Or(trueFirst(other.models, own.models), cmp.Compare(own.size, other.size), n.byLastCommand(m))
	switch {
	case order != 0:
		return order < 0
	case sameGroup:
		return bySeniority(other.senior, own.senior) < 0
	}
	// A message's age can only have grown on its way, so the two groups never both give way.
	older, met := m.Age-n.age(), n.encounterWith(m.From.Group)
	return older > 0 || older > -tieAfter/4 && n.now.Mono.Sub(met.since) > tieAfter && m.From.Group < n.info.Group
}

// byLastCommand is negative if the sender's side was given a command more recently than this one.
func (n *node) byLastCommand(m *message) int {
	own, other := n.timeline.Last().Commanded, m.timeline().Last().Commanded
	if own == other {
		return 0
	}
	// The sides' clocks may differ, so each command is timed from its own side's present.
	ago := func(command, now steadyclock.Tick) steadyclock.Tick {
		if command == 0 {
			return math.MaxInt64
		}
		return now - command
	}
	return cmp.Compare(ago(other, m.Digest.Tick), ago(own, n.tickAfter(0)))
}

// meetStranger takes a message from another side. A joiner adopts the first that it hears from.
func (n *node) meetStranger(m *message) {
	switch rate := m.rate(); {
	case n.phase == searching && !n.options.rate.IsZero() && n.options.rate != rate:
		n.refusal = &RateError{n.options.rate, rate, m.From.Name}
	case n.phase != searching && rate != n.timeline.Rate:
		met := n.encounterWith(m.From.Group)
		if !met.warned {
			n.warn("%s runs a group with model-hz %v and this one has %v, so they stay apart", m.From.Name, rate,
				n.timeline.Rate)
		}
		met.warned = true
	case m.State == nil || m.Digest == nil:
	case m.timeline().Last().Ended, n.inGroup() && n.timeline.Last().Ended:
		// A rig that is stopping must not end the next one, nor be revived by it.
	case n.phase == searching:
		n.adopt(m, entering)
	case n.givesWay(m):
		n.giveWay(m)
	}
}

func (n *node) giveWay(m *message) {
	own, other := n.timeline.Last(), m.timeline().Last()
	sameGroup := m.From.Group == n.info.Group
	if sameGroup && own.History == other.History && n.info.Jumped == m.From.Jumped {
		n.takeSideName(m.From.Side, m.From.FormerSide) // Nothing has happened on either side.
		return
	}
	n.warn("this session was apart from %s, whose side decides: it takes that side's run, sim time, date and clock",
		m.From.Name)
	// A model's state cannot jump. Within its own run it makes up the steps, or waits for the others.
	if !n.info.Models || !sameGroup || own.Run != other.Run || own.Start != other.Start {
		n.rejoins++
	}
	n.adopt(m, merging)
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
