package session

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/props"
)

// Pause pauses sim time, and cancels a planned resume or pause.
//
// Like the other commands, it returns once the command is accepted, so the loop's own
// goroutine may call it. Alone it takes effect on the next frame, and in a group on one
// tick about 150 ms later. A refused command changes nothing.
func (s *Session) Pause() error { return s.command("pause") }

// Step runs n model steps. Sim time must be paused.
func (s *Session) Step(n int) error { return s.command(fmt.Sprint("step ", n)) }

// SetSpeed sets the speed-up, which is sim time per real time.
func (s *Session) SetSpeed(speedUp float64) error { return s.command(fmt.Sprint("speed ", speedUp)) }

// Resume ends a pause at a time on the rig's clock, or at once if at is zero. Unless
// until is 0, sim time pauses again when it reaches that, rounded up to a step.
func (s *Session) Resume(at time.Time, until time.Duration) error {
	text := "resume"
	if !at.IsZero() {
		text += " --at " + at.Format(time.RFC3339Nano)
	}
	if until != 0 {
		text += fmt.Sprint(" --until ", until.Seconds())
	}
	return s.command(text)
}

// Reset starts a new run at a sim time. It keeps the pause and the speed-up.
func (s *Session) Reset(to time.Duration) error {
	return s.command(fmt.Sprint("reset --to ", to.Seconds()))
}

// SetDate sets the simulated date, which then moves with sim time.
func (s *Session) SetDate(date time.Time) error {
	return s.command("date " + date.Format(time.RFC3339Nano))
}

func (s *Session) command(text string) error {
	if s.env == nil {
		return fmt.Errorf("%s: the session has not started", text)
	}
	// A hook may give a command while a client's write holds the Writer, so this goes straight to the tree.
	return s.tree.Set(conductor.CommandPath, props.Of(text))
}
