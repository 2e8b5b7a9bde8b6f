package group

import (
	"cmp"
	"time"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

// A clockControl steers a member's clock.
type clockControl interface {
	Status() servo.Status
	Jump(time.Duration)
	Shift(time.Duration)
	// follow takes the reference as the source; lead goes back to the member's own.
	follow(reference Info)
	lead()
}

func sealOf(key sharedkey.Key, id uint64) ntp.Seal {
	return ntp.NewSeal(key.Derive("time"), id)
}

type engineControl struct {
	*ntp.Engine
	own       []ntp.Source
	key       sharedkey.Key
	following bool
}

func (c *engineControl) follow(reference Info) {
	c.following = true
	c.Follow(ntp.Member(sourceOf(reference), reference.Address, sealOf(c.key, reference.ID)))
}

// lead leaves a founder's sources as they are.
func (c *engineControl) lead() {
	if c.following {
		c.following = false
		c.Follow(c.own...)
	}
}

func sourceOf(reference Info) servo.Source {
	return servo.Source{Name: cmp.Or(reference.Name, "?"), Pace: servo.GroupPace(), Steered: reference.Steered}
}
