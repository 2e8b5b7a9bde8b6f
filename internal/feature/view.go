package feature

import (
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A View is the session's view, as outputs and models see it.
type View interface {
	// Shows reports whether a path is one that the view was asked to show.
	Shows(path string) bool
	// Value returns what the view shows of a property on a tick, or the zero Value.
	Value(n *props.Node, tick steadyclock.Instant) props.Value
}

// Viewed reports whether the session's view shows a property, and so needs its value after every step.
func (e *Env) Viewed(n *props.Node) bool { return e.View != nil && e.View.Shows(n.Path()) }

// Outgoing returns the value that an output sends for a property on a tick. That is what the session's view
// shows then, or else what the tree holds. The node may be nil.
func (e *Env) Outgoing(n *props.Node, tick steadyclock.Instant) props.Value {
	if n == nil {
		return props.Value{}
	}
	if e.View != nil {
		if v := e.View.Value(n, tick); v.Type() != props.None {
			return v
		}
	}
	return n.Value()
}
