package feature

import (
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// Outgoing returns the value that an output sends for a property on a tick. That is what the session's view
// shows then, or else what the tree holds. The node may be nil.
func (e *Env) Outgoing(n *props.Node, tick steadyclock.Instant) props.Value {
	if n == nil {
		return props.Value{}
	}
	if e.Viewed != nil {
		if v := e.Viewed(n, tick); v.Type() != props.None {
			return v
		}
	}
	return n.Value()
}
