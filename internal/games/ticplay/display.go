// Package ticplay runs tics on a session's frames, from a lockstep game or from a
// file, and shows them as properties.
package ticplay

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"github.com/fgtime/fgtime/internal/games/arena"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/props"
)

// A Printer takes one line, and must be done with it when it returns.
type Printer func(line []byte)

type player struct {
	arena.Player
	// encoded is the command in hexadecimal, if it is not one of Doom's.
	encoded string
}

// A display shows each gametic: in a table of the players, and now and then as a line.
type display struct {
	table *props.Table[player]
	every props.Handle[int64]

	// world is nil for the commands of a simulation that we do not have.
	world   *arena.World
	print   Printer
	players []player
	rows    []*props.Row[player]

	gametics, printed int64
	checksum          uint64
	present           lockstep.Set
	names             string
	line              []byte
}

func declareDisplay(tree *props.Tree, at string, more ...props.Field[player]) *display {
	fields := []props.Field[player]{
		props.Show("present", "", "Whether player N + 1 took part in the last gametic",
			func(p *player) bool { return p.Present }),
		props.Show("forward", "", "Its command's move ahead", func(p *player) int { return int(p.Command.Forward) }),
		props.Show("side", "", "Its move to the right", func(p *player) int { return int(p.Command.Side) }),
		props.Show("turn", "", "Its turn to the left; 65536 is a circle",
			func(p *player) int { return int(p.Command.Turn) }),
		props.Show("buttons", "", "Its buttons byte", func(p *player) int { return int(p.Command.Buttons) }),
		props.Show("chat", "", "Its chat character, or 0", func(p *player) int { return int(p.Command.Chat) }),
		props.Show("x", "", "Where it stands in the example world",
			func(p *player) float64 { x, _ := p.Position(); return x }),
		props.Show("y", "", "The other coordinate", func(p *player) float64 { _, y := p.Position(); return y }),
		props.Show("score", "", "Its hits in the example world", func(p *player) int64 { return p.Score }),
	}
	return &display{
		table: props.DeclareTable(tree, at+"player", append(fields, more...)...),
		every: props.Declare[int64](tree, props.Spec{
			Path: at + "print-every-tics", Access: props.Live, Default: "35",
			Unit: "tics", Max: 1e9, Flag: "print-every", Metavar: "N",
			Meaning: "Prints the checksum of every Nth gametic; 0 prints only the first, the last and a player's going",
		}),
	}
}

func (s *display) open(players int, world *arena.World, printer Printer) {
	s.world, s.print, s.players = world, printer, make([]player, players)
	for i := range s.players {
		s.rows = append(s.rows, s.table.Row(i, &s.players[i]))
	}
}

// Step steps the world and shows the result. It implements [lockstep.World].
func (s *display) Step(gametic int64, commands [][]byte) uint64 {
	checksum := s.world.Step(gametic, commands)
	s.show(lockstep.Record{Gametic: gametic, Commands: commands, Checksum: checksum})
	return checksum
}

func (s *display) show(r lockstep.Record) {
	var present lockstep.Set
	for i, row := range s.rows {
		p := &s.players[i]
		if s.world != nil {
			p.Player = s.world.Players[i]
		} else {
			p.Present, p.encoded = r.Commands[i] != nil, hex.EncodeToString(r.Commands[i])
		}
		row.Publish(p)
		if p.Present {
			present |= 1 << i
		}
	}
	s.gametics, s.checksum = r.Gametic+1, r.Checksum
	if every := s.every.Get(); present != s.present {
		s.present, s.names = present, present.String()
		s.printLast()
	} else if every > 0 && r.Gametic%every == 0 {
		s.printLast()
	}
}

// printLast prints the last gametic, unless it has been printed. The line is the
// same for every player, and for a replay.
func (s *display) printLast() {
	if s.printed == s.gametics {
		return
	}
	s.printed = s.gametics
	b := strconv.AppendInt(append(s.line[:0], "gametic "...), s.gametics-1, 10)
	b = append(append(b, " players "...), s.names...)
	s.line = append(appendChecksum(append(b, " checksum "...), s.checksum), '\n')
	s.print(s.line)
}

func appendChecksum(b []byte, checksum uint64) []byte {
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], checksum)
	return hex.AppendEncode(b, raw[:])
}

func checksumText(checksum uint64) string { return string(appendChecksum(nil, checksum)) }
