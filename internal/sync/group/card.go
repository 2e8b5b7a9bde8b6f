// Package group keeps sessions on one clock and one timeline.
//
// hashicorp/memberlist says who is there. A node holds every other rule and does
// no I/O, a core ties it to a clock, and a [Member] puts both on the network.
//
// Each follower reports to the reference twice a second, and gets back the timeline
// and a page of everybody's reports. A write goes straight to every member.
package group

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/internal/sync/servo"
)

// A Card is what a member tells all others about itself. It changes rarely.
type Card struct {
	ID      uint64 // random, and new for each process
	Edition uint32
	Name    string
	Address netip.AddrPort
	// Lineage is the ID of the member that founded the group, or 0 while joining.
	Lineage uint64
	// Joined is the group's age when the member came, so no wall clock is involved.
	Joined time.Duration
	// Settled says that its clock has been locked to the group's.
	Settled   bool
	Preferred bool
	// Steered says that as the reference it would follow a source of its own.
	Steered bool
	// Willing says that a joiner has nobody left to try, and would found the group.
	Willing     bool
	Leaving     bool
	FrameOffset time.Duration
}

// bySeniority puts the best reference first.
func bySeniority(a, b Card) int {
	first := func(x, y bool) int {
		switch {
		case x == y:
			return 0
		case x:
			return -1
		}
		return 1
	}
	return cmp.Or(first(a.Settled, b.Settled), first(a.Preferred, b.Preferred), cmp.Compare(a.Joined, b.Joined), cmp.Compare(a.ID, b.ID))
}

// Health is a member's report on its clock and frames.
type Health struct {
	State servo.State
	// Silent is set by the reference when the member's reports have stopped.
	Silent                        bool
	Offset, ErrorBound, RoundTrip time.Duration
	LateP50, LateP99              time.Duration
}

// A Row is one member as another sees it.
type Row struct {
	Card
	Health
	Reference, Self bool
}

// A report is a member's health under its ID.
type report struct {
	ID     uint64
	Health Health
}
