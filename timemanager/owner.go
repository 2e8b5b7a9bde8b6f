package timemanager

import "context"

// An Owner runs a [TimeManager] as part of something larger, as a session does.
// It must know of every frame and every change.
type Owner interface {
	Next(ctx context.Context) (Frame, error)
	Update(change func(*Config)) error
	Restore(state State) error
	SingleStep(n int)
}

// OwnedBy returns tm as its owner's users should have it. The result passes the
// methods of [Owner], and Frames, to owner; all else acts on tm.
func (tm *TimeManager) OwnedBy(owner Owner) *TimeManager {
	return &TimeManager{machinery: tm.machinery, owner: owner}
}
