// Package commands is what every property server lets its clients do to a tree:
// write within a quota, and run FlightGear's commands.
package commands

import (
	"sync"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// A Writer changes a tree for clients. It is safe for concurrent use.
type Writer struct {
	tree  *props.Tree
	quota *props.Quota
	// commands keeps two toggles at once from reading the same state.
	commands sync.Mutex
}

// New returns a Writer on the session's tree.
func New(env *feature.Env) *Writer {
	return &Writer{tree: env.Tree, quota: env.Quota}
}

// Apply is [props.Tree.Apply] within the quota.
func (w *Writer) Apply(writes ...props.Write) error { return w.quota.Apply(writes...) }
