package session

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
)

// Pause pauses sim time, and cancels a planned resume or pause.
//
// Like the other commands, it returns once the command is accepted, so the loop's own
// goroutine may call it. Alone it takes effect on the present tick, and in a group on one
// tick about 150 ms later. A refused command changes nothing.
func (s *Session) Pause() error { return s.do(conductor.Command{Verb: conductor.Pause}) }

// Step runs n model steps. Sim time must be paused.
func (s *Session) Step(n int) error {
	return s.do(conductor.Command{Verb: conductor.Step, Number: float64(n)})
}

// SetSpeed sets the speed-up, which is sim time per real time.
func (s *Session) SetSpeed(speedUp float64) error {
	return s.do(conductor.Command{Verb: conductor.Speed, Number: speedUp})
}

// Resume ends a pause at a time on the rig's clock, or at once if at is zero. Unless
// until is 0, sim time pauses again when it reaches that, rounded up to a step.
func (s *Session) Resume(at time.Time, until time.Duration) error {
	return s.do(conductor.Command{Verb: conductor.Resume, Instant: at, Number: until.Seconds()})
}

// Reset starts a new run at a sim time. The models start afresh. It keeps the pause and the speed-up.
func (s *Session) Reset(to time.Duration) error {
	return s.do(conductor.Command{Verb: conductor.Reset, Number: to.Seconds()})
}

// Rewind takes the rig back by that much sim time, but not past the start of the run. A new run repeats
// the old one flat out, and pauses there. The properties under /sim/time/control/rewind show how far it has come.
func (s *Session) Rewind(by time.Duration) error {
	return s.do(conductor.Command{Verb: conductor.Rewind, Number: by.Seconds()})
}

// RewindTo is [Session.Rewind] to a sim time of the present run, rounded up to a step.
func (s *Session) RewindTo(to time.Duration) error {
	return s.do(conductor.Command{Verb: conductor.Rewind, Number: to.Seconds(), To: true})
}

// SetDate sets the simulated date, which then moves with sim time.
func (s *Session) SetDate(date time.Time) error {
	return s.do(conductor.Command{Verb: conductor.Date, Instant: date})
}

// Finish ends the session's frames, as the last step of a run of set length does. Call it before
// [Session.Close] if the rest of a group should go on without this member's models.
func (s *Session) Finish() {
	if s.env != nil {
		s.env.Finish()
	}
}

func (s *Session) do(cmd conductor.Command) error {
	if s.env == nil {
		return fmt.Errorf("%s: the session has not started", cmd.Verb)
	}
	if _, err := s.conductor.Do(cmd); err != nil {
		return fmt.Errorf("%s: %w", cmd.Verb, err)
	}
	return nil
}
