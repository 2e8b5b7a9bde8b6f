// Package units reads the plain numbers that properties, flags and records hold,
// and converts between them and durations.
package units

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Seconds returns d in seconds, rounded once. [time.Duration.Seconds] rounds
// twice, and can differ in the last digit.
func Seconds(d time.Duration) float64 { return float64(d) / 1e9 }

// Millis returns d in milliseconds.
func Millis(d time.Duration) float64 { return float64(d) / 1e6 }

// Micros returns d in microseconds.
func Micros(d time.Duration) float64 { return float64(d) / 1e3 }

// FromSeconds returns the nearest duration. A positive number never gives 0,
// because 0 switches many settings off.
func FromSeconds(s float64) time.Duration { return nearest(s * 1e9) }

// FromMillis is [FromSeconds] for milliseconds.
func FromMillis(ms float64) time.Duration { return nearest(ms * 1e6) }

func nearest(nanos float64) time.Duration {
	if nanos > 0 && nanos < 1 {
		return 1
	}
	return time.Duration(math.Round(nanos))
}

// ParseDecimal reads a number such as -12, .5 or 1e3. Unlike [strconv.ParseFloat] it refuses NaN,
// infinity, hexadecimal and underscores. A number too large gives an infinity and [strconv.ErrRange].
func ParseDecimal(text string) (float64, error) {
	if strings.Trim(text, "0123456789.eE+-") != "" {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseFloat(text, 64)
}
