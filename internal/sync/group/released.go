package group

// This file keeps a group working while it has a member of the first release.
//
// That release knows only pause, speed and single steps. Its members send their last 16
// anchors, and the timeline with the newest anchor wins whole. That alone would lose one of
// two concurrent writes, so a member makes its recent write again if the winner lacks it.
// While such a member is there, all members follow those rules.

import (
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// contested is how long after taking effect a write is made again.
const contested = time.Second

// An attempt is a recent change of this member's, and the write that it became.
type attempt struct {
	simtime.Change
	id simtime.ID
}

// A runLabel is what the first release's anchors lack.
type runLabel struct {
	Run   int64
	Epoch steadyclock.Instant
}

// isPlain reports whether the first release would work out the same sim time from an anchor.
func isPlain(a *simtime.Anchor) bool { return len(a.Leases) == 0 && !a.Planned() }

// dropPlans ends the holds and plans that a member of the first release could not follow.
func (n *node) dropPlans(ahead steadyclock.Tick) {
	if !isPlain(n.timeline.Last()) {
		n.warn("%s runs an older fgtime, so holds, --fast and planned pauses end while it is a member", n.outdated)
		n.write(simtime.Change{Kind: simtime.DropPlans}, ahead)
	}
}

// inOldForm returns m with the timeline as old anchors. It returns nil while the anchor in
// force has no such form.
func (n *node) inOldForm(m *message, tagged bool) *message {
	anchors, last := n.timeline.Anchors, n.timeline.Last()
	first := len(anchors)
	for first > 0 && len(anchors)-first < maxOldAnchors && isPlain(&anchors[first-1]) && anchors[first-1].Run == last.Run {
		first--
	}
	if len(anchors)-first < maxOldAnchors && first > n.timeline.Index(n.tickAfter(0)) {
		return nil
	}
	old := m.untagged()
	for i := first; i < len(anchors); i++ {
		old.OldAnchors = append(old.OldAnchors, n.oldAnchorOf(&anchors[i]))
	}
	old.Reports = old.Reports[:min(len(old.Reports), reportsBesideOldAnchors)]
	if tagged {
		old.From, old.Label, old.Summary = m.From, &runLabel{last.Run, last.Epoch}, m.Summary
	}
	return old
}

func (n *node) oldAnchorOf(a *simtime.Anchor) oldAnchor {
	old := oldAnchor{
		Tick: int64(a.ID.Tick), Count: a.ID.Count, Author: a.ID.Author, Cause: uint8(min(a.Change.Kind, simtime.Nothing)),
		Steps: a.At.Steps, Billionths: a.At.Billionths, Speed: int64(a.Speed), Paused: a.Paused, Jumped: n.info.Jumped,
	}
	if a.Change.Kind == simtime.Step {
		old.Stepped = min(a.Change.Steps, a.At.Steps)
	}
	return old
}

// label returns the run and the date of m's old anchors. If it has none, the date was the real one at the first.
func (m *message) label() runLabel {
	if m.Label != nil {
		return *m.Label
	}
	first := m.OldAnchors[0]
	at := steadyclock.Grid{Rate: m.Rate}.Instant(steadyclock.Tick(first.Tick)).Add(first.Jumped)
	return runLabel{Epoch: at.Add(-units.FromSeconds(m.Rate.Seconds(first.Steps)))}
}

func (m *message) oldTimeline(label runLabel) simtime.Timeline {
	t := simtime.Timeline{Rate: m.Rate, Base: len(m.OldAnchors) - 1}
	for _, old := range m.OldAnchors {
		write := simtime.Write{ID: old.id(), Change: simtime.Change{Kind: simtime.Kind(old.Cause), Steps: old.Stepped}}
		at := timemanager.Position{Steps: old.Steps, Billionths: old.Billionths}
		t.Anchors = append(t.Anchors, simtime.NewAnchor(write, simtime.State{
			Tick: write.ID.Tick, Run: label.Run, Epoch: label.Epoch, Start: at, At: at,
			Speed: timemanager.Speed(old.Speed), Paused: old.Paused,
		}))
	}
	return t
}

func (old oldAnchor) id() simtime.ID {
	return simtime.ID{Tick: steadyclock.Tick(old.Tick), Count: old.Count, Author: old.Author}
}

// takeOldTimeline takes m's timeline if that is newer, and the run and date of a senior member.
func (n *node) takeOldTimeline(m *message) {
	own, newest := n.timeline.Last(), m.OldAnchors[len(m.OldAnchors)-1]
	label := runLabel{own.Run, own.Epoch}
	relabel := m.Label != nil && *m.Label != label && bySeniority(m.From, n.info) < 0
	if relabel {
		label = *m.Label
	}
	if order := newest.id().Compare(own.ID); order < 0 || order == 0 && !relabel {
		return
	}
	n.timeline = m.oldTimeline(label)
	n.jumpWithGroup(newest.Jumped)
	n.retryLostWrites()
	if n.leads() {
		n.news = append(n.news, newsItem{Write: n.timeline.Last().Write, left: sendings - 1})
	}
}

// remember keeps a write for retryLostWrites.
func (n *node) remember(change simtime.Change, id simtime.ID) {
	n.forgetOldAttempts()
	if n.outdated != "" {
		n.recent = append(n.recent, attempt{change, id})
	}
}

func (n *node) forgetOldAttempts() {
	settled := n.tickAfter(-contested)
	n.recent = slices.DeleteFunc(n.recent, func(a attempt) bool { return a.id.Tick < settled })
}

func (n *node) retryLostWrites() {
	n.forgetOldAttempts()
	var lost []request
	n.recent = slices.DeleteFunc(n.recent, func(a attempt) bool {
		if n.honours(a) {
			return false
		}
		lost = append(lost, request{changes: []simtime.Change{a.Change}})
		return true
	})
	n.queue = append(lost, n.queue...)
}

// honours reports whether the timeline has a's write, or a later one of the same setting.
func (n *node) honours(a attempt) bool {
	anchors := n.timeline.Anchors
	if a.id.Compare(anchors[0].ID) < 0 {
		return true // It is too old to tell, and a step must not count twice.
	}
	isSetting := a.Kind == simtime.SetPaused || a.Kind == simtime.SetSpeed
	return slices.ContainsFunc(anchors, func(anchor simtime.Anchor) bool {
		return anchor.ID == a.id || isSetting && anchor.Change.Kind == a.Kind && anchor.ID.Compare(a.id) > 0
	})
}
