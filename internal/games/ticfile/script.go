package ticfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/lockstep/doom"
)

const (
	maxScript = 1 << 20
	// maxScriptTics is a day of Doom.
	maxScriptTics = 24 * 60 * 60 * doom.TicRate
	maxAxis       = 32767
)

// A Script says which controls a player holds, and for how long.
type Script []step

// A step is one line. Pause, save and chat happen on its first tic.
type step struct {
	tics     int
	controls doom.Controls
	pause    bool
	save     int // The slot plus one.
	chat     string
}

// ReadScript reads lines such as "35 forward run attack".
func ReadScript(path string) (Script, error) {
	text, err := files.ReadText(path, maxScript)
	if err != nil {
		return nil, err
	}
	script, err := parseScript(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return script, nil
}

func parseScript(text string) (script Script, err error) {
	total := 0
	for i, line := range strings.Split(text, "\n") {
		s, err := parseStep(line)
		total += s.tics
		if err == nil && total > maxScriptTics {
			err = fmt.Errorf("the script passes its limit of %d tics", maxScriptTics)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		if s.tics > 0 {
			script = append(script, s)
		}
	}
	if len(script) == 0 {
		return nil, errors.New(`the script is empty; a line is like "35 forward run"`)
	}
	return script, nil
}

// cutWord splits off the first word. Commas and semicolons count as spaces, as a
// spreadsheet would write them.
func cutWord(line string) (word, rest string) {
	gap := func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }
	line = strings.TrimLeftFunc(line, gap)
	if end := strings.IndexFunc(line, func(r rune) bool { return gap(r) || r == '#' }); end >= 0 {
		return line[:end], line[end:]
	}
	return line, ""
}

func parseStep(line string) (s step, err error) {
	count, line := cutWord(line)
	if count == "" {
		return s, nil
	}
	s.tics, err = number("the count of tics that starts a line", count, 1, maxScriptTics)
	if err != nil {
		return step{}, err
	}
	for {
		word, rest := cutWord(line)
		if word == "" {
			return s, nil
		}
		name, value, _ := strings.Cut(word, "=")
		if strings.EqualFold(name, "chat") {
			_, text, _ := strings.Cut(line, "=")
			return s, s.setChat(strings.TrimSpace(text))
		}
		if err := s.set(strings.ToLower(name), value); err != nil {
			return s, err
		}
		line = rest
	}
}

func (s *step) setChat(text string) error {
	if text == "" || len(text) > s.tics {
		return fmt.Errorf("chat= takes one byte a tic, so from 1 to %d here, and has %d", s.tics, len(text))
	}
	s.chat = text
	return new(doom.Builder).Chat(text)
}

func (s *step) set(name, value string) (err error) {
	c := &s.controls
	switches := map[string]*bool{
		"forward": &c.Forward, "back": &c.Back, "left": &c.Left, "right": &c.Right,
		"strafe-left": &c.StrafeLeft, "strafe-right": &c.StrafeRight, "strafe": &c.Strafe,
		"run": &c.Run, "attack": &c.Attack, "use": &c.Use, "pause": &s.pause, "idle": new(bool),
	}
	axes := map[string]*int{"mouse-x": &c.MouseX, "mouse-y": &c.MouseY, "joy-x": &c.JoyX, "joy-y": &c.JoyY}
	switch {
	case switches[name] != nil && value != "":
		return fmt.Errorf("%s takes no value", name)
	case switches[name] != nil:
		*switches[name] = true
	case axes[name] != nil:
		*axes[name], err = number(name+"=", value, -maxAxis, maxAxis)
	case name == "weapon":
		var key int
		key, err = number("weapon=", value, 1, len(c.Weapons))
		if err == nil {
			c.Weapons[key-1] = true
		}
	case name == "save":
		s.save, err = number("save=", value, 0, 7)
		s.save++
	default:
		return fmt.Errorf(
			"unknown control %.40q; there are forward, back, left, right, strafe-left, strafe-right, strafe, "+
				"run, attack, use, idle, pause, weapon=N, save=N, mouse-x=N, mouse-y=N, joy-x=N, joy-y=N and chat=TEXT",
			name)
	}
	return err
}

func number(what, text string, low, high int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%s must be a whole number from %d to %d, not %.40q", what, low, high, text)
	}
	return n, nil
}

// Source plays the script from its start.
func (s Script) Source() Source {
	var builder doom.Builder
	tic := 0
	return func() (doom.Command, bool) {
		if len(s) == 0 {
			return doom.Command{}, false
		}
		now := &s[0]
		if tic == 0 {
			if now.pause {
				builder.Pause()
			}
			if now.save > 0 {
				_ = builder.Save(now.save - 1) // Checked on reading, as is the chat.
			}
			_ = builder.Chat(now.chat)
		}
		tic++
		if tic == now.tics {
			s, tic = s[1:], 0
		}
		return builder.Build(now.controls), true
	}
}
