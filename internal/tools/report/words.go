package report

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// brief gives a duration to four digits, in the unit that suits it.
func brief(d time.Duration) string {
	x, unit := significant(float64(d), 4), "ns"
	for _, next := range []struct {
		from, factor float64
		unit         string
	}{{1e3, 1e3, "µs"}, {1e3, 1e3, "ms"}, {1e3, 1e3, "s"}, {7200, 3600, "h"}} {
		if math.Abs(x) < next.from {
			break
		}
		x, unit = x/next.factor, next.unit
	}
	return decimal(x, 4) + " " + unit
}

func decimal(x float64, digits int) string {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64) // It was a number.
	return strconv.FormatFloat(x, 'f', -1, 64)
}

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
