// Package lockstep keeps copies of a deterministic simulation identical by
// exchanging one small command per player per tic, as Doom does.
//
// Realtics pass on a grid of steady time. On each, the local [Input] makes one
// command. A gametic is one step of the [World], and runs only when every
// player's command for it is there. A slow network therefore slows the game and
// never changes it. Each step returns a checksum, which the players compare.
//
// [Open] starts a [Game], alone or over UDP. [Replay] and [Reader] read the
// recording of one. Package doom has Doom's own commands and demo files.
//
// Players are numbered from 1 and gametics from 0.
//
// If the simulations need only agree on the time, and not on their state, use
// package timemanager.
package lockstep

// A World is a deterministic simulation: from the same start, the same commands
// give the same checksums on every machine.
type World interface {
	// Step runs one gametic and returns a checksum of the state after it.
	// commands[i] is the command of player i+1, or nil once that player is gone.
	// The commands are valid during the call only and must not be changed.
	Step(gametic int64, commands [][]byte) (checksum uint64)
}

// An Input fills in the local player's command for a gametic. The command
// arrives zeroed. Returning false makes the player leave before that gametic,
// and the Input is not called again.
type Input func(gametic int64, command []byte) bool
