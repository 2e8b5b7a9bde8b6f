// Package doom has Doom's tic command, the rules that build one from a player's
// controls, and its .lmp demo files. It holds no game.
//
// To send a Command with package lockstep, set the command size to [CommandSize]
// and use [Command.Encode] and [DecodeCommand].
package doom

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// TicRate is Doom's tics per second.
const TicRate = 35

// A Command is one player's input for one tic: Doom's ticcmd_t.
type Command struct {
	// Forward is positive ahead and Side to the right. Thrust is 2048 times as much,
	// in 16.16 fixed point.
	Forward, Side int8
	// Turn is positive to the left. 65,536 make a full circle.
	Turn int16
	// Consistency is where Doom puts the low bits of the player's x. Package lockstep
	// has checksums of its own, and carries this field like any other.
	Consistency int16
	// Chat is a character of a message to the other players, or 0.
	Chat    byte
	Buttons Buttons
}

// CommandSize is the bytes of an encoded [Command].
const CommandSize = 8

// Encode returns the fields in order, the 16-bit ones big-endian as Linux Doom sends them.
func (c Command) Encode() (b [CommandSize]byte) {
	b[0], b[1], b[6], b[7] = byte(c.Forward), byte(c.Side), c.Chat, byte(c.Buttons)
	binary.BigEndian.PutUint16(b[2:], uint16(c.Turn))
	binary.BigEndian.PutUint16(b[4:], uint16(c.Consistency))
	return b
}

// DecodeCommand undoes [Command.Encode].
func DecodeCommand(b [CommandSize]byte) Command {
	return Command{
		Forward: int8(b[0]), Side: int8(b[1]),
		Turn:        int16(binary.BigEndian.Uint16(b[2:])),
		Consistency: int16(binary.BigEndian.Uint16(b[4:])),
		Chat:        b[6], Buttons: Buttons(b[7]),
	}
}

// Buttons is a command's actions. Read it with its methods: with the top bit set, the
// other bits mean pause or save instead of attack, use and weapon.
type Buttons byte

// Attack and Use combine with each other and with [ChangeWeapon].
const (
	Attack Buttons = 0x01
	Use    Buttons = 0x02
	// Pause toggles the pause, and combines with nothing.
	Pause Buttons = special | 0x01

	change      Buttons = 0x04
	special     Buttons = 0x80
	save        Buttons = special | 0x02
	specialKind Buttons = special | 0x03
)

// ChangeWeapon selects the weapon of a number key, from 1 to 8. Any other gives no buttons.
func ChangeWeapon(key int) Buttons {
	if key < 1 || key > 8 {
		return 0
	}
	return change | Buttons(key-1)<<3
}

// SaveGame saves to a slot from 0 to 7, and combines with nothing. Any other gives no buttons.
func SaveGame(slot int) Buttons {
	if slot < 0 || slot > 7 {
		return 0
	}
	return save | Buttons(slot)<<2
}

// Attacks reports whether the player fires.
func (b Buttons) Attacks() bool { return b&(special|Attack) == Attack }

// Uses reports whether the player presses a door or switch.
func (b Buttons) Uses() bool { return b&(special|Use) == Use }

// Weapon returns the number key of the weapon changed to, or 0.
func (b Buttons) Weapon() int {
	if b&(special|change) != change {
		return 0
	}
	return int(b>>3&7) + 1
}

// Pauses reports whether the pause is toggled.
func (b Buttons) Pauses() bool { return b&specialKind == Pause }

// Saves reports whether the game is saved, and to which slot.
func (b Buttons) Saves() (slot int, ok bool) {
	if b&specialKind != save {
		return 0, false
	}
	return int(b >> 2 & 7), true
}

// String names the actions, as in "attack use weapon=3".
func (b Buttons) String() string {
	var words []string
	if b.Attacks() {
		words = append(words, "attack")
	}
	if b.Uses() {
		words = append(words, "use")
	}
	if key := b.Weapon(); key != 0 {
		words = append(words, fmt.Sprint("weapon=", key))
	}
	if b.Pauses() {
		words = append(words, "pause")
	}
	if slot, ok := b.Saves(); ok {
		words = append(words, fmt.Sprint("save=", slot))
	}
	return strings.Join(words, " ")
}
