package session

import (
	"errors"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

// TimeManager returns the session's own, for its hooks and async tics, or nil before [Session.Start].
//
// Its Next and Frames are [Session.Next]. Its Update and SingleStep write to the tree, and so
// are checked, shown and shared like any other write. Its Restore is refused in a group.
func (s *Session) TimeManager() *timemanager.TimeManager { return s.owned }

// An owner passes a program's calls of the TimeManager through its session.
type owner struct{ *Session }

func (o owner) Update(change func(*timemanager.Config)) error { return o.clocks.Update(change) }

func (o owner) SingleStep(n int) {
	if err := o.tree.Set(clockprops.SingleStep, props.Of(n)); err != nil {
		o.env.Log.Warn().Err(err).Msg("no single step")
	}
}

func (o owner) Restore(state timemanager.State) error {
	if o.conductor.Shared() {
		return errors.New("one member cannot restore a group's sim time; Session.Reset moves it for all")
	}
	return o.env.TM.Restore(state)
}
