// Package mpclock is the clock of FlightGear's multiplayer protocol: steady
// time counted from a UTC midnight, plus an offset that the user chooses.
package mpclock

import (
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Time is a multiplayer time stamp: seconds since the UTC midnight before its
// sender started. It does not wrap, so two senders can differ by whole days.
type Time float64

// A Clock maps steady time to multiplayer time. It ignores pause and speed-up.
type Clock struct {
	// Epoch is the UTC midnight from which stamps count.
	Epoch steadyclock.Instant
	// Offset is added to every stamp.
	Offset time.Duration
}

// At returns the stamp for t.
func (c Clock) At(t steadyclock.Instant) Time {
	return Time(units.Seconds(t.Sub(c.Epoch) + c.Offset))
}
