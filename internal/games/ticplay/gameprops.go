package ticplay

import (
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/props"
)

// GamePath is where a game's properties are.
const GamePath = "/sim/time/lockstep/"

type gameSettings struct {
	listen, connect, script, demo, lump, record props.Handle[string]
	players, player, delay, lead                props.Handle[int]
	tics, faultAt                               props.Handle[int64]
	timeout                                     props.Handle[float64]
}

// A gameState is what other goroutines see of a game.
type gameState struct {
	lockstep.Status
	recordErr error
}

// DeclareGame declares the properties of "fgtime lockstep".
func DeclareGame(tree *props.Tree) *Game {
	g := &Game{tree: tree, settings: declareGameSettings(tree)}
	g.display = declareDisplay(tree, GamePath)
	g.states = props.DeclareStream(tree, gameFields()...)
	return g
}

func startup[T props.Scalar](tree *props.Tree, name string, spec props.Spec) props.Handle[T] {
	spec.Path, spec.Access = GamePath+name, props.Startup
	return props.Declare[T](tree, spec)
}

func declareGameSettings(tree *props.Tree) (s gameSettings) {
	s.listen = startup[string](tree, "listen", props.Spec{
		Flag: "listen", Metavar: "ADDR", Parse: feature.ParseAddress,
		Meaning: "This player's UDP address; without --connect, hosts the game as player 1",
	})
	s.connect = startup[string](tree, "connect", props.Spec{
		Flag: "connect", Metavar: "ADDR", Parse: feature.ParseAddress,
		Meaning: "The address of the host whose game to join",
	})
	s.players = startup[int](tree, "players", props.Spec{
		Flag: "players", Metavar: "N", Max: lockstep.MaxPlayers,
		Meaning: "How many play; 0 is 2 if there is an address, and else 1",
	})
	s.player = startup[int](tree, "wanted-player", props.Spec{
		Flag: "player", Metavar: "N", Max: lockstep.MaxPlayers,
		Meaning: "The player number to ask for; 0 takes a free one",
	})
	s.delay = startup[int](tree, "input-delay-tics", props.Spec{
		Flag: "input-delay", Metavar: "TICS", Default: "2", Unit: "tics", Max: lockstep.MaxLead - 1,
		Meaning: "Realtics that a command waits before it may run",
	})
	s.lead = startup[int](tree, "lead-tics", props.Spec{
		Flag: "lead", Metavar: "TICS", Unit: "tics", Max: lockstep.MaxLead,
		Meaning: "Commands that may be made and not yet run; 0 is the input delay and 12 more",
	})
	s.timeout = startup[float64](tree, "timeout-sec", props.Spec{
		Flag: "timeout-sec", Metavar: "SEC", Default: "5", Unit: "s", Min: 0.1, Max: 3600,
		Meaning: "The silence after which a player is dropped",
	})
	s.script = startup[string](tree, "script", props.Spec{
		Flag: "script", Metavar: "FILE", File: true,
		Meaning: "A script of this player's controls; with neither it nor a demo, the player wanders",
	})
	s.demo = startup[string](tree, "demo", props.Spec{
		Flag: "demo", Metavar: "FILE", File: true, Meaning: "A Doom demo, or a WAD, that gives this player's commands",
	})
	s.lump = startup[string](tree, "lump",
		props.Spec{Flag: "lump", Metavar: "NAME", Meaning: "Which demo of a WAD, such as DEMO1"})
	s.tics = startup[int64](tree, "leave-after-tics", props.Spec{
		Flag: "tics", Metavar: "N", Unit: "tics", Max: 1e15,
		Meaning: "Leaves after this many gametics; 0 stays until the commands end",
	})
	s.record = startup[string](tree, "record",
		props.Spec{Flag: "record", Metavar: "FILE", File: true, Meaning: "Where to record the game, for fgtime demo"})
	s.faultAt = startup[int64](tree, "fault-at-gametic", props.Spec{
		Flag: "fault-at", Metavar: "GAMETIC", Default: "-1", Min: -1, Max: 1e15,
		Meaning: "Makes this copy of the world go wrong on purpose, to rehearse a mismatch; -1 is never",
	})
	return s
}

func gameFields() []props.Field[gameState] {
	type state = gameState
	const at, packets = GamePath, GamePath + "packets/"
	return []props.Field[state]{
		props.Show(at+"phase", "", "joining, playing, leaving or over",
			func(s *state) string { return s.Phase.String() }),
		props.Show(at+"local-player", "", "This player's number, or 0 until the host gives one",
			func(s *state) int { return s.Player }),
		props.Show(at+"joined", "", "Players that the host has admitted, itself included",
			func(s *state) int { return s.Joined }),
		props.Show(at+"start-tick", "", "The agreed tick of the first realtic",
			func(s *state) int64 { return int64(s.StartTick) }),
		props.Show(at+"clock-offset-ms", "ms",
			"How far the host's clock was ahead at the start, if the network's delay could not explain it",
			func(s *state) float64 { return units.Millis(s.ClockOffset) }),
		props.Show(at+"realtics", "", "Ticks since the start", func(s *state) int64 { return s.Realtics }),
		props.Show(at+"gametics", "", "Steps of the world run", func(s *state) int64 { return s.Gametics }),
		props.Show(at+"lost-realtics", "", "Realtics that made no command; they are never made up",
			func(s *state) int64 { return s.Lost }),
		props.Show(at+"slowdown", "", "The share of realtics lost in the last second; 0 is full speed",
			func(s *state) float64 { return s.Slowdown }),
		props.Show(at+"waiting-for", "", "The players whose commands are overdue, as in 2,4",
			func(s *state) string { return s.Waiting.String() }),
		props.Show(at+"present", "", "The players in the last gametic",
			func(s *state) string { return s.Present.String() }),
		props.Show(at+"timed-out", "", "The players dropped for silence",
			func(s *state) string { return s.TimedOut.String() }),
		props.Show(at+"checksum", "", "That of the last gametic, in hexadecimal",
			func(s *state) string { return checksumText(s.Checksum) }),
		props.Show(at+"verified", "", "Gametics whose checksums all players have agreed on",
			func(s *state) int64 { return s.Verified }),
		props.Show(packets+"sent", "", "Datagrams sent", func(s *state) int64 { return s.Packets.Sent }),
		props.Show(packets+"accepted", "", "Datagrams used", func(s *state) int64 { return s.Packets.Accepted }),
		props.Show(packets+"foreign", "", "Those of another protocol, version, key or game, or damaged",
			func(s *state) int64 { return s.Packets.Foreign }),
		props.Show(packets+"malformed", "", "Those correctly signed that make no sense",
			func(s *state) int64 { return s.Packets.Malformed }),
		props.Show(packets+"stale", "", "Duplicates, overtaken ones, and those of a player who is gone",
			func(s *state) int64 { return s.Packets.Stale }),
		props.Show(packets+"refused", "", "Requests to join that were refused",
			func(s *state) int64 { return s.Packets.Refused }),
		props.Show(packets+"dropped", "", "Those that met a full queue or could not be sent",
			func(s *state) int64 { return s.Packets.Dropped }),
	}
}
