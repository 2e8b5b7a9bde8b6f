package group

import (
	"cmp"
	"time"

	"github.com/fgtime/fgtime/internal/servo"
	"github.com/fgtime/fgtime/internal/sharedkey"
	"github.com/fgtime/fgtime/internal/timesync"
)

// A helm steers a member's clock.
type helm interface {
	Status() servo.Status
	Jump(time.Duration)
	Shift(time.Duration)
	// follow takes the reference as the source; lead goes back to the member's own.
	follow(reference Card)
	lead()
}

func sealOf(key sharedkey.Key, id uint64) timesync.Seal {
	return timesync.NewSeal(key.Derive("time"), id)
}

type engineHelm struct {
	*timesync.Engine
	own       []timesync.Source
	key       sharedkey.Key
	following bool
}

func (h *engineHelm) follow(reference Card) {
	h.following = true
	h.Follow(timesync.Member(sourceOf(reference), reference.Address, sealOf(h.key, reference.ID)))
}

// lead leaves a founder's sources as they are.
func (h *engineHelm) lead() {
	if h.following {
		h.following = false
		h.Follow(h.own...)
	}
}

func sourceOf(reference Card) servo.Source {
	return servo.Source{Name: cmp.Or(reference.Name, "?"), Pace: servo.GroupPace(), Steered: reference.Steered}
}
