package stepper

import (
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// Find returns the signal of a property, or nil. Unlike [Stepper.Signal], it never makes one.
func (st *Stepper) Find(n *props.Node) *signals.Signal {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.table.Find(n)
}
