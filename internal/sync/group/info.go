// Package group keeps sessions on one clock and one timeline.
//
// hashicorp/memberlist says who is there. A node holds every other rule and does no
// I/O. A [Member] puts a node on the network.
//
// Each member sends a heartbeat to the reference twice a second, and gets back a page of
// everybody's health. A write goes to every member, and each passes it on. Heartbeats carry
// a hash of the timeline, so that members find and repair a write that was lost.
// docs/architecture.md describes the protocol.
package group

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/internal/sync/servo"
)

// Info is what a member tells all others about itself. It changes rarely.
type Info struct {
	_  struct{} `cbor:",toarray"`
	ID uint64   // random, and new for each process
	// Edition counts the changes, so that old info cannot replace new.
	Edition uint32
	Name    string
	Address netip.AddrPort
	// Group is the ID of the member that founded the group, or 0 while joining.
	Group uint64
	// Side names the members that share a timeline, and FormerSide is its name before the last: see sides.go.
	Side, FormerSide uint64
	// Joined is the group's age when the member came, so no wall clock is involved.
	Joined time.Duration
	// Settled says that its clock has been locked to the group's.
	Settled   bool
	Preferred bool
	// Steered says that as the reference it would follow a source of its own.
	Steered bool
	// Willing says that a joiner has nobody left to try, and would found the group.
	Willing     bool
	FrameOffset time.Duration
	// Leaving says that it is going, and Failure says why if something went wrong.
	Leaving bool
	Failure string

	// Running says that it has run frame 0.
	Running bool
	// Ready says that its models and views are up.
	Ready bool
	// RigFile is a checksum of the rig file that it was started from, or 0.
	RigFile uint32
	// Adrift says that its sim time has been off the timeline for a while.
	Adrift bool
	// Jumped is the sum of the reference's resyncs that its clock has made.
	// Resynced is the group's age at the last of them.
	Jumped, Resynced time.Duration
	// Gathered is the most members that the start has waited for, and has had.
	Gathered uint16
	// Quorum is how many members it has the start wait for. Offers says that it shares signals.
	Quorum uint16
	Offers bool
	// Holder is who it last held sim time for, and Lost is a model of its own that it has lost.
	Holder, Lost string
	// Models says that it steps a model. Bereft says that it waits for a member that was lost with its models.
	Models, Bereft bool
}

// trueFirst orders true before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// bySeniority puts the best reference first.
func bySeniority(a, b Info) int {
	return cmp.Or(trueFirst(a.Settled, b.Settled), trueFirst(a.Preferred, b.Preferred),
		cmp.Compare(a.Joined, b.Joined), cmp.Compare(a.ID, b.ID))
}

// Health is a member's report on its clock and frames.
type Health struct {
	_     struct{} `cbor:",toarray"`
	State servo.State
	// Silent is set by the reference when the member's reports have stopped.
	Silent                        bool
	Offset, ErrorBound, RoundTrip time.Duration
	LateP50, LateP99              time.Duration
}

// A Summary is how a member's session is doing, in words.
type Summary struct {
	_                             struct{} `cbor:",toarray"`
	Verdict, Reason, Links, Usage string
}

// Presence says whether a member is still there.
type Presence uint8

// A member has Left if it said goodbye, has Failed if its goodbye gave an error, and is Lost if it said none.
const (
	Present Presence = iota
	Left
	Failed
	Lost
)

// A Row is one member as another sees it.
type Row struct {
	Info
	Health
	Summary
	Presence        Presence
	Reference, Self bool
}

// A report is a member's health under its ID.
type report struct {
	_      struct{} `cbor:",toarray"`
	ID     uint64
	Health Health
}
