// Package arena is the example world of the lockstep command: players who run around a
// square room on Doom's commands and shoot at each other. It uses integers only, so
// every machine gets the same checksums.
package arena

import (
	"encoding/binary"
	"hash/crc64"

	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/lockstep/doom"
)

// Rules names this world to other players and in recordings. Any change to what
// [World.Step] computes needs a new name.
const Rules = "fgtime arena 1"

const (
	unit     = 1 << 16 // Positions and speeds are 16.16 fixed point.
	wall     = 1024 * unit
	thrust   = 2048
	friction = unit * 29 / 32
	radius   = 16 * unit
	reload   = 10
	quarter  = 1 << 14
)

// A Player is one body in the room.
type Player struct {
	x, y, vx, vy int64
	// Angle counts 65,536 to a circle, anticlockwise from the x axis.
	Angle             uint16
	weapon, reloading int64
	Score             int64
	Present           bool
	// Command is the last one that the player was given.
	Command doom.Command
}

// Position returns where the player stands, in map units from the room's middle.
func (p *Player) Position() (x, y float64) { return float64(p.x) / unit, float64(p.y) / unit }

// A World is a [lockstep.World].
type World struct {
	Players [lockstep.MaxPlayers]Player
	Paused  bool
	// FaultAt, unless negative, is the gametic on which this copy goes wrong on purpose.
	FaultAt int64

	random uint64
	sum    uint64
	table  *crc64.Table
	state  []byte
}

// New puts the players on a circle, facing its middle.
func New() *World {
	w := &World{FaultAt: -1, random: 1, table: crc64.MakeTable(crc64.ECMA), state: make([]byte, 0, 1024)}
	for i := range w.Players {
		// Players 1 and 2 stand opposite each other.
		at := uint16(i%2*2*quarter + i/2*quarter/2)
		w.Players[i] = Player{x: 256 * sine(at+quarter), y: 256 * sine(at), Angle: at + 2*quarter, weapon: 2}
	}
	return w
}

// Step runs one gametic. The checksum covers every state so far.
func (w *World) Step(gametic int64, commands [][]byte) uint64 {
	for i, encoded := range commands {
		p := &w.Players[i]
		p.Present, p.Command = encoded != nil, doom.Command{}
		if p.Present {
			p.Command = doom.DecodeCommand([doom.CommandSize]byte(encoded))
		}
		if p.Command.Buttons.Pauses() {
			w.Paused = !w.Paused
		}
	}
	for i := range commands {
		if p := &w.Players[i]; p.Present && !w.Paused {
			p.move()
			w.shoot(p)
		}
	}
	if gametic == w.FaultAt {
		w.random++
	}
	return w.checksum()
}

func (p *Player) move() {
	p.Angle += uint16(p.Command.Turn)
	sin, cos := sine(p.Angle), sine(p.Angle+quarter)
	forward, side := int64(p.Command.Forward)*thrust, int64(p.Command.Side)*thrust
	p.x, p.vx = slide(p.x, p.vx+(forward*cos+side*sin)/unit)
	p.y, p.vy = slide(p.y, p.vy+(forward*sin-side*cos)/unit)
}

func slide(at, speed int64) (int64, int64) {
	at += speed
	if at < -wall || at > wall {
		return min(max(at, -wall), wall), 0
	}
	return at, speed * friction / unit
}

func (w *World) shoot(p *Player) {
	if key := p.Command.Buttons.Weapon(); key != 0 {
		p.weapon = int64(key)
	}
	p.reloading = max(0, p.reloading-1)
	if p.reloading > 0 || !p.Command.Buttons.Attacks() {
		return
	}
	p.reloading = reload
	w.random = w.random*6364136223846793005 + 1442695040888963407
	aim := p.Angle + uint16(w.random>>55) - 256
	sin, cos := sine(aim), sine(aim+quarter)
	for i := range w.Players {
		target := &w.Players[i]
		dx, dy := target.x-p.x, target.y-p.y
		ahead, aside := (dx*cos+dy*sin)/unit, (dx*sin-dy*cos)/unit
		if target.Present && ahead > 0 && max(aside, -aside) < radius {
			p.Score++
			target.vx += p.weapon * cos
			target.vy += p.weapon * sin
		}
	}
}

// sine is Bhaskara's approximation, in fixed point.
func sine(angle uint16) int64 {
	const half = 2 * quarter
	a := int64(angle % half)
	arch := a * (half - a)
	value := 16 * arch * unit / (5*half*half - 4*arch)
	if angle >= half {
		return -value
	}
	return value
}

func (w *World) checksum() uint64 {
	b := binary.BigEndian.AppendUint64(w.state, w.random)
	for i := range w.Players {
		if p := &w.Players[i]; p.Present {
			command := p.Command.Encode()
			b = append(append(b, byte(i)), command[:]...)
			for _, n := range [...]int64{p.x, p.y, p.vx, p.vy, int64(p.Angle), p.weapon, p.reloading, p.Score} {
				b = binary.BigEndian.AppendUint64(b, uint64(n))
			}
		}
	}
	w.sum = crc64.Update(w.sum, w.table, b)
	return w.sum
}
