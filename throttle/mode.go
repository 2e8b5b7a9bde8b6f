package throttle

import (
	"fmt"
	"strconv"
	"strings"
)

// A Mode trades CPU time for punctuality.
type Mode uint8

const (
	// Balanced sleeps, then spins for as long as recent wake-ups were late,
	// within a CPU budget. On Linux it sleeps in short naps while those prove more
	// punctual. It only sleeps for a while if spinning keeps losing it the core.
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

// MarshalText returns the mode's name.
func (m Mode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what [ParseMode] does, or the mode's number.
func (m *Mode) UnmarshalText(text []byte) error {
	// Before Mode had a text form, encoders stored its number.
	if n, err := strconv.ParseUint(string(text), 10, 8); err == nil && Mode(n) <= Spin {
		*m = Mode(n)
		return nil
	}
	parsed, err := ParseMode(string(text))
	if err == nil {
		*m = parsed
	}
	return err
}

// UnmarshalJSON takes the number without quotes, too.
func (m *Mode) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	return m.UnmarshalText([]byte(strings.Trim(string(data), `"`)))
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
