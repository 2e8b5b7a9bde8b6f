// Package stats sums up samples that are few enough to keep in a slice.
package stats

import (
	"math"
	"slices"
)

// Quantile sorts values in place, and returns the one that lies a share of the way from the least (0) to the
// greatest (1). Between two values it returns their mean. There must be at least one value.
func Quantile[T ~int64 | ~float64](values []T, share float64) T {
	slices.Sort(values)
	at := share * float64(len(values)-1)
	return (values[int(at)] + values[int(math.Ceil(at))]) / 2
}
