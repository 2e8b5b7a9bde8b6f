package doom

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
)

func TestCommandHasDoomsEightBytes(t *testing.T) {
	c := Command{
		Forward: 50, Side: -24, Turn: -640, Consistency: 0x1234, Chat: 'a', Buttons: Attack | Use | ChangeWeapon(3),
	}
	want := [8]byte{50, 0xe8, 0xfd, 0x80, 0x12, 0x34, 'a', 0x17}
	if c.Encode() != want || DecodeCommand(want) != c {
		t.Errorf("got % x and %+v", c.Encode(), DecodeCommand(want))
	}
}

func TestSpecialButtonsAreNotAttackOrUse(t *testing.T) {
	for b, want := range map[Buttons]string{
		0: "", 0x17: "attack use weapon=3", 0x3c: "weapon=8", 0x38: "",
		0x81: "pause", 0x82: "save=0", 0x9e: "save=7", 0x83: "",
	} {
		if b.String() != want {
			t.Errorf("%#x is %q, want %q", byte(b), b, want)
		}
	}
}

func TestControlsAddUpAsInDoom(t *testing.T) {
	for name, c := range map[string]struct {
		controls Controls
		want     Command
	}{
		"walk": {Controls{Forward: true, StrafeLeft: true, Left: true},
			Command{Forward: 25, Side: -24, Turn: 640}},
		"run": {Controls{Run: true, Back: true, StrafeRight: true, Right: true},
			Command{Forward: -50, Side: 40, Turn: -1280}},
		"opposites": {Controls{
			Forward: true, Back: true, Left: true, JoyX: 9, StrafeLeft: true, StrafeRight: true,
		}, Command{}},
		"strafe":          {Controls{Strafe: true, Right: true}, Command{Side: 24}},
		"side is clamped": {Controls{Run: true, Strafe: true, Right: true, StrafeRight: true}, Command{Side: 50}},
		"three devices": {Controls{
			Forward: true, JoyY: -300, MouseY: -7, Left: true, JoyX: -1, MouseX: 10,
		}, Command{Forward: 43, Turn: 1200}},
		"ahead is clamped": {Controls{Back: true, MouseY: -1000}, Command{Forward: -50}},
		"the turn wraps":   {Controls{MouseX: -4097}, Command{Turn: -32760}},
		"mouse strafes":    {Controls{MouseStrafe: true, MouseX: -10}, Command{Side: -20}},
		"mouse button":     {Controls{MouseForward: true}, Command{Forward: 25}},
		"lowest weapon key": {Controls{Attack: true, Use: true, Weapons: [8]bool{2: true, 6: true}},
			Command{Buttons: 0x17}},
	} {
		var b Builder
		for range slowTics {
			b.Build(c.controls)
		}
		if got := b.Build(c.controls); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func turns(b *Builder, tics int, c Controls) (got []int16) {
	for range tics {
		got = append(got, b.Build(c).Turn)
	}
	return got
}

func TestTheFirstFiveTicsOfATurnAreSlow(t *testing.T) {
	var b Builder
	got := turns(&b, 7, Controls{Left: true, Run: true})
	got = append(got, turns(&b, 1, Controls{})...)
	got = append(got, turns(&b, 4, Controls{Right: true, Strafe: true})...) // These count too.
	got = append(got, turns(&b, 2, Controls{JoyX: 1})...)
	if want := []int16{320, 320, 320, 320, 320, 1280, 1280, 0, 0, 0, 0, 0, -320, -640}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestShortTicsCarryTheRoundingError(t *testing.T) {
	if got := turns(&Builder{ShortTics: true}, 5,
		Controls{Right: true}); !slices.Equal(got, []int16{-256, -256, -512, -256, -256}) {
		t.Errorf("got %v", got)
	}
}

func TestSensitivityScalesTheMouseTowardsZero(t *testing.T) {
	b := Builder{Sensitivity: -5}
	if got := b.Build(Controls{MouseX: -7, MouseY: 9}); got != (Command{Forward: 4, Turn: 24}) {
		t.Errorf("got %+v", got)
	}
}

func TestPauseAndSaveReplaceTheButtonsOnce(t *testing.T) {
	var b Builder
	held := Controls{Forward: true, Attack: true}
	b.Pause()
	got := []Command{b.Build(held)}
	b.Pause()
	if b.Save(8) == nil || b.Save(-1) == nil || b.Save(3) != nil {
		t.Error("only slots 0 to 7 exist")
	}
	got = append(got, b.Build(held), b.Build(held))
	if want := []Command{
		{Forward: 25, Buttons: 0x81}, {Forward: 25, Buttons: 0x8e}, {Forward: 25, Buttons: Attack},
	}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestChatGoesOneByteATic(t *testing.T) {
	var b Builder
	if b.Chat("hi") != nil || b.Chat(strings.Repeat("x", 127)) == nil {
		t.Error("the queue holds 128 bytes")
	}
	if got := [...]byte{
		b.Build(Controls{}).Chat, b.Build(Controls{}).Chat, b.Build(Controls{}).Chat,
	}; got != [...]byte{'h', 'i', 0} {
		t.Errorf("got %q", got)
	}
}

func TestDoubleClickUses(t *testing.T) {
	for pattern, want := range map[string]int{
		"...###...###...": 9,
		"...###########":  -1,
		"...###" + strings.Repeat(".", 25) + "###": -1,
	} {
		for _, press := range []Controls{{MouseForward: true}, {MouseStrafe: true}, {JoyStrafe: true}} {
			var b Builder
			got := -1
			for tic, state := range pattern {
				var c Controls
				if state == '#' {
					c = press
				}
				if b.Build(c).Buttons.Uses() {
					got = tic
				}
			}
			if got != want {
				t.Errorf("%s with %+v uses on tic %d, want %d", pattern, press, got, want)
			}
		}
	}
}

func TestNoControlsExceedTheClamp(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		b := Builder{Sensitivity: rapid.IntRange(-5, 20).Draw(t, "sensitivity")}
		for _, c := range rapid.SliceOf(rapid.Make[Controls]()).Draw(t, "controls") {
			if got := b.Build(c); max(got.Forward, got.Side) > 50 || min(got.Forward, got.Side) < -50 ||
				DecodeCommand(got.Encode()) != got {
				t.Fatalf("got %+v", got)
			}
		}
	})
}
