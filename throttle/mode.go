package throttle

import (
	"fmt"
	"strings"
)

// A Mode trades CPU time for punctuality.
type Mode uint8

const (
	// Balanced sleeps, then spins for as long as recent wake-ups were late,
	// within a CPU budget. It stops for a while if spinning keeps losing it the core.
	Balanced Mode = iota
	// Eco only sleeps.
	Eco
	// Spin never sleeps, and so takes a whole core.
	Spin
)

// ParseMode reads the name of a mode, in any letter case.
func ParseMode(name string) (Mode, error) {
	for m := range Spin + 1 {
		if strings.EqualFold(name, m.String()) {
			return m, nil
		}
	}
	return 0, fmt.Errorf("%q is not a wait mode: use eco, balanced or spin", name)
}

// String returns "balanced", "eco" or "spin".
func (m Mode) String() string {
	switch m {
	case Balanced:
		return "balanced"
	case Eco:
		return "eco"
	case Spin:
		return "spin"
	}
	return fmt.Sprintf("Mode(%d)", uint8(m))
}
