// Package servo decides how to steer a steady clock after its time sources.
// It does no I/O: package ntp asks the sources and brings the answers here.
//
// Everything is measured against [steadyclock.Reading.Base], which neither steering,
// a wall-clock step nor the host's time daemon disturbs. A source's time is then
// close to a straight line, and each exchange bounds that line from above and below.
package servo

import (
	"errors"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A Sample is one request to a source and its answer.
type Sample struct {
	Sent, Received    steadyclock.Mono    // by Reading.Base
	Arrived, Answered steadyclock.Instant // by the source's clock
	// Distance is how wrong the source says that it may be itself.
	Distance time.Duration
	// Precision is the size of the steps in which the source's clock moves.
	Precision time.Duration
	Stratum   int
	// Leap is the leap second that the source warns of: a second, minus one, or 0.
	Leap time.Duration
	// ID is what this clock gives as its NTP reference ID while it follows the source.
	ID uint32
}

// RoundTrip returns the time spent on the way there and back.
func (s Sample) RoundTrip() time.Duration {
	return s.Received.Sub(s.Sent) - s.Answered.Sub(s.Arrived)
}

// slack returns how wrong a stamp may be from the reading of clocks alone.
func (s Sample) slack() time.Duration { return resolution + s.Precision }

// Reasons for a failed exchange that change how a source is polled.
var (
	ErrSlowDown  = errors.New("the server asks for fewer requests (kiss-of-death RATE)")
	ErrDenied    = errors.New("the server denies access (kiss-of-death DENY or RSTR)")
	ErrLoop      = errors.New("the server takes its time from this session")
	ErrDuplicate = errors.New("it is the same server as another")
	// ErrNotSent marks a failure on this host, such as a failed look-up, that cost the server nothing.
	ErrNotSent = errors.New("cannot send")
)

var errImpossible = errors.New("the reply's time stamps are impossible")

// Check refuses a sample that cannot have happened. A negative round trip would
// otherwise pass for the best sample of all.
func (s Sample) Check() error {
	held := s.Answered.Sub(s.Arrived)
	if s.Received < s.Sent || held < 0 || s.RoundTrip() < -2*s.slack()-held/1000 {
		return errImpossible
	}
	return nil
}
