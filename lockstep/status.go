package lockstep

import (
	"errors"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A Phase is how far a game has come.
type Phase int

// The phases, in their order.
const (
	// Joining lasts until all players are there and the start tick has come.
	Joining Phase = iota
	Playing
	// Leaving compares the last checksums and hands over the last commands.
	Leaving
	Over
)

// String returns the phase's name in lower case.
func (p Phase) String() string {
	if p < Joining || p > Over {
		return fmt.Sprintf("Phase(%d)", int(p))
	}
	return [...]string{"joining", "playing", "leaving", "over"}[p]
}

// Status describes a game at one moment.
type Status struct {
	Phase Phase
	// Player is the local player's number, or 0 until the host has given one.
	Player int
	// Joined counts the players that the host has admitted, itself included. It is 0
	// until the host has answered.
	Joined int
	// StartTick is the tick of the first realtic, on the host's grid. It is 0 until agreed.
	StartTick steadyclock.Tick
	// ClockOffset is how far the host's clock was ahead at the start. It is 0 unless
	// the difference was more than the network's delay could explain.
	ClockOffset time.Duration

	// Realtics counts the ticks since the start, and Gametics the steps run.
	Realtics, Gametics int64
	// Lost counts the realtics that made no command. They are never made up.
	Lost int64
	// Slowdown is the share of realtics lost in the last whole second: 0 is full speed.
	Slowdown float64
	// Verified counts the gametics whose checksums all players have agreed on.
	Verified int64
	// Checksum is that of the last gametic run.
	Checksum uint64

	// Present holds the players who took part in the last gametic.
	Present Set
	// Waiting holds the players whose commands are overdue.
	Waiting Set
	// TimedOut holds the players who were dropped for silence.
	TimedOut Set

	Packets Packets
}

// Packets counts a game's datagrams. Only those Accepted affect who is thought alive.
type Packets struct {
	Sent, Accepted int64
	// Foreign ones are of another protocol, version, key or game, or were damaged.
	Foreign int64
	// Malformed ones are correctly signed and make no sense.
	Malformed int64
	// Stale ones are duplicates, were overtaken, or come from a player who is gone.
	Stale int64
	// Refused ones asked to join and were told no.
	Refused int64
	// Dropped ones met a full queue or could not be sent.
	Dropped int64
}

// The ways in which the network can end a game. Test for them with [errors.Is].
var (
	ErrRefused = errors.New("the host refused this player")
	ErrDropped = errors.New("the other players dropped this one for its silence")
	ErrCutOff  = errors.New("cut off from more than half of the players")
)

// A MismatchError says that the players' worlds are no longer the same.
type MismatchError struct {
	// Gametic is the first whose checksums differ.
	Gametic int64
	// Players are those who differ from the commonest checksum. If none is the
	// commonest, as between two players, the local one is taken to be right.
	Players Set
	// Want is the checksum taken to be right, and Got that of the first of Players.
	// In a replay Want is the recording's, Got the world's, and Players is empty.
	Want, Got uint64
}

func (e *MismatchError) Error() string {
	who := "player " + e.Players.String()
	if e.Players == 0 {
		who = "the replay"
	} else if e.Players.size() > 1 {
		who = "players " + e.Players.String()
	}
	return fmt.Sprintf("checksum mismatch at gametic %d: %s got %016x instead of %016x", e.Gametic, who, e.Got, e.Want)
}
