package wiring

import (
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

// judgeClock adds what the clock's state says against the verdict.
func judgeClock(s servo.Status, f *feature.Findings) {
	f.Steered = s.State != servo.Free
	if f.Steered && s.State != servo.Acquiring {
		f.Offset = &s.Offset
	}
	offset, bound := units.Millis(s.Offset.Abs()), units.Millis(s.ErrorBound)
	switch {
	case s.State == servo.Acquiring:
		f.OffGrid("no time source has answered yet")
	case s.State == servo.TooFar:
		f.OffGrid("the clock is %.2f ms from its source, too far to slew", offset)
	case s.State == servo.Holdover && s.ErrorBound > f.Step:
		f.OffGrid("the time source is gone, and the clock may be %.2f ms off", bound)
	case s.State == servo.Holdover:
		f.Degraded("the time source is gone; the clock holds within %.2f ms", bound)
	case s.State == servo.Slewing && s.Offset.Abs() > f.Step/2:
		f.OffGrid("the clock is %.2f ms from its source, and slewing", offset)
	case s.State == servo.Slewing:
		f.Degraded("the clock is %.2f ms from its source, and slewing", offset)
	}
}
