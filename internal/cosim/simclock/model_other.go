//go:build !linux

package simclock

import (
	"errors"

	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
)

// Add refuses the program, because only Linux can put it on sim time.
func Add(*feature.Env, *stepper.Stepper, Program) (serve func() error, err error) {
	return nil, errors.New("a program can run on sim time only on Linux")
}
