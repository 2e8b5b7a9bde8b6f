package stepper

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// maxPeriod is in model steps.
const maxPeriod = 1_000_000

// ParsePeriod reads model steps, or a time that is a whole number of them.
func ParsePeriod(text string, rate steadyclock.Rate) (int64, error) {
	var steps float64
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		steps = float64(n)
	} else if d, err := time.ParseDuration(text); err == nil {
		steps = d.Seconds() * rate.Float()
	} else {
		return 0, errors.New("not a number of model steps, or a time such as 100ms")
	}
	whole := math.Round(steps)
	switch {
	case steps <= 0 || whole > maxPeriod:
		return 0, fmt.Errorf("a period is from 1 to %d model steps", maxPeriod)
	case whole < 1 || math.Abs(steps-whole) > 0.001:
		whole = max(whole, 1)
		return 0, fmt.Errorf("that is %.4g steps at %v Hz; the nearest period is %.0f, or %.6gs",
			steps, rate, whole, rate.Seconds(int64(whole)))
	}
	return int64(whole), nil
}
