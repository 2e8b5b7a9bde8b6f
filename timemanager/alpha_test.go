package timemanager_test

import (
	"math"
	"testing"
	"time"
)

func TestDrawnTimeMovesEvenlyAtAnySpeed(t *testing.T) {
	const refresh = time.Second / 144
	for _, speed := range []float64{0.25, 0.7, 1, 1.5, 2, 10} {
		l := start(t, config{ModelRate: hz(60), SpeedUp: speed})
		last := 0.0
		for range 500 {
			f := l.after(refresh)
			drawn := (float64(f.GameTick) + f.Alpha) * f.Step
			if math.Abs(drawn-last-speed*refresh.Seconds()) > 1e-7 || f.Alpha < 0 || f.Alpha > 1+speed {
				t.Fatalf("at speed %v, frame %d moves by %v s, with an alpha of %v", speed, f.Number, drawn-last,
					f.Alpha)
			}
			last = drawn
		}
	}
}
