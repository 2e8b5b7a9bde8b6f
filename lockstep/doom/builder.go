package doom

import (
	"fmt"
	"slices"
)

// Controls is the state of a player's keyboard, mouse and joystick during one tic.
type Controls struct {
	Forward, Back           bool
	Left, Right             bool // These turn, unless Strafe is on.
	StrafeLeft, StrafeRight bool
	// Run, Strafe, Attack and Use are held on the keyboard or the joystick.
	Run, Strafe, Attack, Use bool
	// Weapons holds the number keys 1 to 8. The lowest wins.
	Weapons [8]bool

	// MouseX and MouseY are the motion since the last tic, to the right and ahead.
	MouseX, MouseY int
	// A double click of MouseForward, or of MouseStrafe or JoyStrafe, counts as Use.
	MouseForward, MouseStrafe, JoyStrafe bool
	// JoyX is positive to the right and JoyY backwards. Only their signs count.
	JoyX, JoyY int
}

// A Builder makes commands from controls by the rules of Doom's G_BuildTiccmd. Call
// [Builder.Build] once a tic. The zero Builder has Doom's defaults.
type Builder struct {
	// Sensitivity is the mouse's setting less Doom's default of 5, so -5 halves its motion.
	Sensitivity int
	// ShortTics rounds each turn to what a demo without longtics can hold, and carries
	// the error on to the next tic, as Chocolate Doom does while recording.
	ShortTics bool

	turning                   int
	carry                     int16
	forwardClick, strafeClick doubleClick
	pause                     bool
	save                      Buttons
	chat                      []byte
}

const (
	// maxMove bounds both moves. It is the speed of running forwards.
	maxMove = 50
	// A turn by key is slow for its first tics, so that a short press turns only a little.
	slowTurn, slowTics = 320, 5
	maxChat            = 128
)

// Pause makes a coming command toggle the pause.
func (b *Builder) Pause() { b.pause = true }

// Save makes the next command save the game to a slot from 0 to 7. A pause that is
// pending for the same tic is lost, as in Doom.
func (b *Builder) Save(slot int) error {
	if SaveGame(slot) == 0 {
		return fmt.Errorf("save slot %d is not from 0 to 7", slot)
	}
	b.save = SaveGame(slot)
	return nil
}

// Chat queues text to go out one byte a tic. At most 128 bytes can wait.
func (b *Builder) Chat(text string) error {
	if len(b.chat)+len(text) > maxChat {
		return fmt.Errorf("%d bytes of chat would be waiting; the limit is %d", len(b.chat)+len(text), maxChat)
	}
	b.chat = append(b.chat, text...)
	return nil
}

// Build returns the command for one tic.
func (b *Builder) Build(c Controls) Command {
	cmd := b.move(c)
	if c.Attack {
		cmd.Buttons |= Attack
	}
	if c.Use {
		cmd.Buttons |= Use
		b.forwardClick.clicks = 0
	}
	forward, strafe := b.forwardClick.update(c.MouseForward), b.strafeClick.update(c.MouseStrafe || c.JoyStrafe)
	if forward || strafe {
		cmd.Buttons |= Use
	}
	cmd.Buttons |= ChangeWeapon(slices.Index(c.Weapons[:], true) + 1)
	if b.save != 0 {
		cmd.Buttons = b.save
	} else if b.pause {
		cmd.Buttons = Pause
	}
	b.pause, b.save = false, 0
	if len(b.chat) > 0 {
		cmd.Chat = b.chat[0]
		b.chat = slices.Delete(b.chat, 0, 1)
	}
	if b.ShortTics {
		cmd.Turn = roundTurn(cmd.Turn, &b.carry)
	}
	return cmd
}

func (b *Builder) move(c Controls) Command {
	forwardSpeed, sideSpeed, turnSpeed := 25, 24, 640
	if c.Run {
		forwardSpeed, sideSpeed, turnSpeed = 50, 40, 1280
	}
	b.turning = min(b.turning, slowTics) + 1
	if !c.Left && !c.Right && c.JoyX == 0 {
		b.turning = 0
	}
	if b.turning <= slowTics {
		turnSpeed = slowTurn
	}
	mouseX, mouseY := c.MouseX*(b.Sensitivity+10)/10, c.MouseY*(b.Sensitivity+10)/10
	forward := forwardSpeed*(axis(c.Forward, c.Back)+axis(c.JoyY < 0, c.JoyY > 0)+axis(c.MouseForward, false)) + mouseY
	side := sideSpeed * axis(c.StrafeRight, c.StrafeLeft)
	right := axis(c.Right, c.Left) + axis(c.JoyX > 0, c.JoyX < 0)
	turn := 0
	if c.Strafe || c.MouseStrafe || c.JoyStrafe {
		side += sideSpeed*right + 2*mouseX
	} else {
		turn = -turnSpeed*right - 8*mouseX
	}
	return Command{Forward: clampMove(forward), Side: clampMove(side), Turn: int16(turn)}
}

func axis(plus, minus bool) int {
	switch {
	case plus == minus:
		return 0
	case plus:
		return 1
	}
	return -1
}

func clampMove(move int) int8 { return int8(min(max(move, -maxMove), maxMove)) }

// roundTurn rounds to a multiple of 256, and leaves the error in carry for the next turn.
func roundTurn(turn int16, carry *int16) int16 {
	wanted := turn + *carry
	rounded := (wanted + 128) &^ 0xff
	*carry = wanted - rounded
	return rounded
}

// A doubleClick counts the presses of one button.
type doubleClick struct {
	down bool
	// still is the tics since the button last moved.
	still, clicks int
}

const doubleClickTics = 20

// update reports whether this tic completes a double click.
func (d *doubleClick) update(down bool) bool {
	// A change that follows the last one at once is taken for a bounce.
	if down == d.down || d.still <= 1 {
		d.still = min(d.still, doubleClickTics) + 1
		if d.still > doubleClickTics {
			d.down, d.clicks = false, 0
		}
		return false
	}
	d.down = down
	if down {
		d.clicks++
	}
	if d.clicks == 2 {
		d.clicks = 0
		return true
	}
	d.still = 0
	return false
}
