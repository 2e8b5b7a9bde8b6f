package signals

import (
	"cmp"

	"github.com/fgtime/fgtime/props"
)

// A Phase is one of the places at which the connections are copied.
type Phase uint8

// The phases that have the same count of steps done come in this order.
const (
	// Closed follows the models' answers.
	Closed Phase = iota
	// Starts comes before a run's first round of initialization, Round after each, and Final after the last.
	Starts
	Round
	Final
	// Opens follows the inputs.
	Opens
)

// A Point is a place in sim time at which members exchange values.
type Point struct {
	// Step counts the steps from sim time 0 that are done.
	Run, Step int64
	Phase     Phase
	// Round is 0 in any other phase than [Round].
	Round int
}

// Compare returns -1, 0 or +1 as p is before, equal to or after other.
func (p Point) Compare(other Point) int {
	return cmp.Or(cmp.Compare(p.Run, other.Run), cmp.Compare(p.Step, other.Step),
		cmp.Compare(p.Phase, other.Phase), cmp.Compare(p.Round, other.Round))
}

// A Turn is what a stepper tells its [Partner] at a point.
type Turn struct {
	Point
	// Exact is false once the run has gone on without an answer.
	Exact bool
	// Uses says that the session has a model, a connection or another reader of steps.
	Uses bool
	// Busy says that a model was initialized in this round. Size counts the models and connections.
	Busy bool
	Size int
	// Quiet offers to open the next step without inputs, so that other members need not wait for them.
	Quiet bool
	// Late says to go on without the rows that have not come.
	Late bool
	// Flat says that the steps run flat out, so a slow reader may make them wait.
	Flat bool
}

// An Outcome is a [Partner]'s answer to a [Turn].
type Outcome struct {
	// Waiting says whose row has not come. Gone says that it will not come in this run.
	Waiting string
	Gone    bool
	// Inexact says that a row was left out, or was not exact itself.
	Inexact bool
	// Unsettled says that another member may need more rounds. Size is the sum of the others' sizes.
	Unsettled bool
	Size      int
	// Quiet says that the offer of a quiet opening was taken, and must be kept.
	Quiet bool
	// Misfit is a value that did not fit its signal.
	Misfit error
}

// A Partner stands for the other members in a session's steps.
type Partner interface {
	// Gather is called before the first run, when the session's own models are there. It returns who is
	// still to be heard of, or "". sure says that no other member is expected. It may search the tree.
	Gather(uses bool) (waiting string, sure bool)
	// Offers reports whether a path is one that this member shares.
	Offers(path string) bool
	// Shared reports whether any member is known to share something at, above or below a path. It does not wait.
	Shared(path string) bool
	// Counted reports whether the start waits for a number of members.
	Counted() bool

	// The other methods run under the stepper's lock.

	// Engaged reports whether the session sends rows, and whether it reads any.
	Engaged() (sends, reads bool)
	// Exchange takes the place of [Table.Copy]. It is called with the same point until it no longer waits.
	Exchange(Turn) Outcome
}

// A Row is all of another member's shared signals after one step. It is valid only during the call that gets it.
type Row struct {
	Owner     string
	Run, Step int64
	// Paths and Values go together, and a signal that has no value has the zero Value.
	// An owner's Paths only grow, until it is started again.
	Paths  []string
	Values []props.Value
}

// Remote gives the signals of other members to a reader that must not hold the rig.
type Remote interface {
	// Follow has fn called with the newest row, and then with every row, of each member that shares
	// something at, above or below one of the paths. Each owner has its own goroutine. Call Follow from a Start.
	Follow(paths []string, fn func(*Row))
	// Owner returns the name of the other member that shares a path, or "" if none is known yet.
	Owner(path string) string
}
