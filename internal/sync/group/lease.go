package group

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// A lease lasts for leaseLasts. That of a member with models is shorter, as the rig runs
	// on without them until it ends.
	leaseLasts      = 3 * time.Second
	modelLeaseLasts = 1500 * time.Millisecond
	leaseRenewal    = 400 * time.Millisecond
	// A ceiling that only rises is written at most once in leaseRaise.
	leaseRaise = 45 * time.Millisecond
)

// leaseFor returns the change that gives this member a lease on a limit from a tick on.
func leaseFor(limit simtime.Limit, name string, t simtime.Timeline, from steadyclock.Tick) simtime.Change {
	change := simtime.Change{Kind: simtime.SetLease, Ceiling: limit.Ceiling, Tick: from + t.Ticks(leaseLasts)}
	change.Recall = limit.Recall
	for _, trouble := range []*simtime.Trouble{&change.Recall.Obstacle, &change.Recall.Fault} {
		trouble.Model = tame(trouble.Model, MaxName)
	}
	if limit.Models {
		change.Name, change.Tick = name, from+t.Ticks(modelLeaseLasts)
	}
	return change
}

// awaitMembers adds a hold to the session's limit until enough members have been running at once.
// The others remember that, so a member that restarts does not hold the rig again.
func (n *node) awaitMembers(limit simtime.Limit) simtime.Limit {
	wanted := int(n.info.Quorum)
	if wanted <= int(n.info.Gathered) {
		return limit
	}
	missing, absent := wanted, slices.Clone(n.options.roster)
	for _, member := range n.members {
		if member.Running || member.ID == n.info.ID {
			missing--
			absent = slices.DeleteFunc(absent, func(name string) bool { return name == member.Name })
		}
	}
	if missing <= 0 && len(absent) == 0 {
		n.setInfo(func(i *Info) { i.Gathered = i.Quorum })
		return limit
	}
	limit.Ceiling = simtime.Hold
	switch {
	case len(absent) > 0:
		limit.Waiting = Awaiting(absent)
	case missing == 1:
		limit.Waiting = "1 more member"
	default:
		limit.Waiting = fmt.Sprintf("%d more members", missing)
	}
	return limit
}

// awaitedPrefix starts the text of a hold for members that are not there. It is the same on every member that holds.
const awaitedPrefix = "the absent member"

// Awaiting words a wait for members that are not there.
func Awaiting(names []string) string {
	if len(names) == 1 {
		return awaitedPrefix + " " + names[0]
	}
	return awaitedPrefix + "s " + strings.Join(names, ", ")
}

// tellLimit puts in the node's info what others need to know of its limit.
func (n *node) tellLimit(limit simtime.Limit) {
	n.setInfo(func(i *Info) {
		i.Models, i.Lost = limit.Models, tame(cmp.Or(limit.Lost...), MaxName)
		if limit.Holding {
			i.Holder = tame(limit.Waiting, MaxName)
		}
	})
}

// keepLease writes this member's lease when that changes, and renews it before it expires.
func (n *node) keepLease(limit simtime.Limit, ahead steadyclock.Tick) {
	last := n.timeline.Last()
	var held simtime.Lease
	if i := slices.IndexFunc(last.Leases, n.holds); i >= 0 {
		held = last.Leases[i]
	}
	wanted := leaseFor(limit, n.info.Name, n.timeline, max(ahead, last.ID.Tick))
	hasRoom := held.Holder != 0 || len(last.Leases) < simtime.MaxLeases
	urgent := hasRoom && (limit.Holding != held.Holding || wanted.Name != held.ModelMember)
	aging := held.Holder != 0 && held.Expires <= wanted.Tick-n.timeline.Ticks(leaseRenewal)
	changed := limit.Ceiling != held.Ceiling || wanted.Recall != held.Recall
	if urgent || (changed || aging) && n.now.Mono.Sub(n.leasedAt) >= leaseRaise {
		n.leasedAt = n.now.Mono
		n.write(wanted, ahead)
	}
}

// endLease releases this member's ceiling. If the run still needs its models, the lease lapses at once instead.
func (n *node) endLease(needed bool) {
	change := simtime.Change{Kind: simtime.SetLease}
	if needed && n.info.Models {
		change.Name = n.info.Name
	}
	if slices.ContainsFunc(n.timeline.Last().Leases, n.holds) {
		n.write(change, n.horizon())
	}
}

func (n *node) holds(lease simtime.Lease) bool { return lease.Holder == n.info.ID }

// unleased reports whether this member has models, and the timeline has no room to say so.
func (n *node) unleased() bool {
	leases := n.timeline.Last().Leases
	return n.info.Models && len(leases) == simtime.MaxLeases && !slices.ContainsFunc(leases, n.holds)
}

// showHolders says in a view who holds sim time now, and who is lost.
func (n *node) showHolders(view *simtime.View) {
	now := n.tickAfter(0)
	if len(n.timeline.Last().Leases) == 0 && len(n.timeline.Anchors[n.timeline.Index(now)].Leases) == 0 {
		return
	}
	var texts, lostModels []string
	state := n.timeline.At(now)
	for _, lease := range state.Leases {
		holder, known := n.peers[lease.Holder]
		if lease.Holder == n.info.ID {
			holder, known = n.info, true
		}
		switch {
		case lease.Lapsed(now) && known && n.onSide(holder) && !holder.Leaving:
			texts, view.Missing = append(texts, "the models of "+lease.ModelMember+", which is silent"), true
		case lease.Lapsed(now):
			texts, view.Missing = append(texts, "the models of "+lease.ModelMember+", which is lost"), true
			view.Lost = append(view.Lost, lease.ModelMember)
		case known && lease.Holding && lease.Expires > now:
			text := holder.Holder
			if !strings.HasPrefix(text, awaitedPrefix) {
				text += " on " + holder.Name
			}
			texts, lostModels = append(texts, text), append(lostModels, holder.Lost)
			view.Missing = view.Missing || holder.Lost != "" || holder.Quorum > holder.Gathered
		}
	}
	view.LostMember = cmp.Or(view.Lost...)
	view.Lost = append(view.Lost, slices.DeleteFunc(lostModels, func(name string) bool { return name == "" })...)
	if ceiling := state.Ceiling(); ceiling.Fast && !ceiling.Bounded {
		texts = append(texts, "a participant to join")
	}
	slices.Sort(texts)
	view.Waiting = strings.Join(slices.Compact(texts), ", ")
}
