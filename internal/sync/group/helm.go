package group

import (
	"cmp"
	"time"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/internal/sync/servo"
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

func sealOf(key sharedkey.Key, id uint64) ntp.Seal {
	return ntp.NewSeal(key.Derive("time"), id)
}

type engineHelm struct {
	*ntp.Engine
	own       []ntp.Source
	key       sharedkey.Key
	following bool
}

func (h *engineHelm) follow(reference Card) {
	h.following = true
	h.Follow(ntp.Member(sourceOf(reference), reference.Address, sealOf(h.key, reference.ID)))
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
