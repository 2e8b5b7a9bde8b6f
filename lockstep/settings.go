package lockstep

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// Limits of [Settings].
const (
	MaxCommandSize = 64
	MaxLead        = 256

	maxRules   = 200
	minTimeout = 100 * time.Millisecond
	maxTimeout = time.Hour
	// A timeout of fewer tics would drop a player for one or two lost packets.
	minTimeoutTics = 4
)

// Settings are what the players of a game must have in common. The host refuses
// a player whose Settings differ.
type Settings struct {
	// Rules names the simulation and all that shapes it, such as its version,
	// map and seed, in at most 200 bytes.
	Rules string
	// Rate is realtics per second, from 1 to 10,000. The default is 35.
	Rate steadyclock.Rate
	// Players is from 1 to MaxPlayers. The default is 1, which needs no network.
	Players int
	// CommandSize is the bytes in every command, from 1 to MaxCommandSize.
	CommandSize int
	// InputDelay is how many realtics a command waits before it may run. If that
	// covers the network's delay, every realtic runs exactly one gametic.
	InputDelay int
	// Lead is how many commands a player may have made and not yet run. Realtics
	// that pass at this limit are lost, which is what slows the game. It must
	// exceed InputDelay and be at most MaxLead. The default is InputDelay + 12.
	Lead int
	// Timeout is the silence after which a player is dropped. The default is 5 s.
	Timeout time.Duration
}

func (s Settings) withDefaults() Settings {
	s.Rate = cmp.Or(s.Rate, steadyclock.Hz(35))
	s.Players = cmp.Or(s.Players, 1)
	s.Lead = cmp.Or(s.Lead, min(s.InputDelay+12, MaxLead))
	s.Timeout = cmp.Or(s.Timeout, 5*time.Second)
	return s
}

func (s Settings) check() error {
	switch {
	case len(s.Rules) > maxRules:
		return fmt.Errorf("the rules take %d bytes; the limit is %d", len(s.Rules), maxRules)
	case s.Rate.Float() < 1 || s.Rate.Float() > 10_000:
		return fmt.Errorf("a rate of %v Hz is not from 1 to 10000", s.Rate)
	case s.Players < 1 || s.Players > MaxPlayers:
		return fmt.Errorf("%d players is not from 1 to %d", s.Players, MaxPlayers)
	case s.CommandSize < 1 || s.CommandSize > MaxCommandSize:
		return fmt.Errorf("a command size of %d bytes is not from 1 to %d", s.CommandSize, MaxCommandSize)
	case s.InputDelay < 0 || s.InputDelay >= MaxLead:
		return fmt.Errorf("an input delay of %d tics is not from 0 to %d", s.InputDelay, MaxLead-1)
	case s.Lead <= s.InputDelay || s.Lead > MaxLead:
		return fmt.Errorf("a lead of %d tics must exceed the input delay of %d and be at most %d",
			s.Lead, s.InputDelay, MaxLead)
	case s.Timeout < minTimeout || s.Timeout > maxTimeout:
		return fmt.Errorf("a timeout of %v is not from %v to %v", s.Timeout, minTimeout, maxTimeout)
	case s.tics(s.Timeout) < minTimeoutTics:
		return fmt.Errorf("a timeout of %v is under %d tics at %v Hz", s.Timeout, minTimeoutTics, s.Rate)
	}
	return nil
}

// tics returns the whole realtics in d, and at least one.
func (s Settings) tics(d time.Duration) int64 {
	return max(1, int64(steadyclock.Grid{Rate: s.Rate}.TickAt(steadyclock.Instant(d))))
}

// differences names each setting that differs from the host's.
func (s Settings) differences(host Settings) string {
	var found []string
	compare := func(name string, here, there any) {
		if here != there {
			found = append(found, fmt.Sprintf("%s is %v here and %v at the host", name, here, there))
		}
	}
	compare("rules", fmt.Sprintf("%q", s.Rules), fmt.Sprintf("%q", host.Rules))
	compare("rate", s.Rate, host.Rate)
	compare("players", s.Players, host.Players)
	compare("command size", s.CommandSize, host.CommandSize)
	compare("input delay", s.InputDelay, host.InputDelay)
	compare("lead", s.Lead, host.Lead)
	compare("timeout", s.Timeout, host.Timeout)
	return strings.Join(found, "; ")
}

// append writes the form that packets and recordings share.
func (s Settings) append(b []byte) []byte {
	num, den := s.Rate.Fraction()
	for _, n := range [...]int64{
		num, den, int64(s.Players), int64(s.CommandSize), int64(s.InputDelay), int64(s.Lead), int64(s.Timeout),
	} {
		b = binary.AppendUvarint(b, uint64(n))
	}
	return append(append(b, byte(len(s.Rules))), s.Rules...)
}

// settings reads what [Settings.append] wrote. It reuses the string like.Rules if the rules
// are the same, so that the usual packet allocates nothing.
func (c *cursor) settings(like Settings) Settings {
	s := like
	num, den := c.count(), c.count()
	s.Players, s.CommandSize, s.InputDelay, s.Lead = c.small(), c.small(), c.small(), c.small()
	s.Timeout = time.Duration(c.count())
	if rules := c.take(int(c.byte())); string(rules) != s.Rules {
		s.Rules = string(rules)
	}
	var err error
	s.Rate, err = steadyclock.NewRate(num, den)
	if err != nil || s.check() != nil {
		c.bad = true
	}
	return s
}
