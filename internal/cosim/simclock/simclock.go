// Package simclock steps an unmodified program as a model, on Linux.
//
// The library of package launch answers the program's clocks from a shared page, and writes the deadline of each
// timed wait to that page. A step moves the page's time from one deadline to the next. At each it wakes that one
// thread, and waits until every thread of the program sleeps again. So no sim time passes while the program
// computes, and what it computes does not depend on the machine's speed.
package simclock

import (
	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/process"
)

// A Program is what is launched at the start of each run.
type Program struct {
	Name string
	Log  zerolog.Logger
	// Page is a path for the shared page.
	Page string
	// Launch starts the program with the library, and with one more NAME=VALUE in its environment.
	Launch func(variable string) (*process.Child, error)
	// Exited is told when the program has exited by itself, and reports whether the run ends with it.
	Exited func(process.Status) (endsRun bool)
	// End ends a program that is still running when the session's last step is done.
	End func(*process.Child)
}
