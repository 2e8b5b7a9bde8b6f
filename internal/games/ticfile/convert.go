package ticfile

import (
	"fmt"

	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/lockstep/doom"
)

// newDemo starts on the first map, at Doom's default skill.
func newDemo(players int) *doom.Demo {
	d := &doom.Demo{Version: doom.Version19, Skill: 2, Episode: 1, Map: 1}
	for i := range players {
		d.Present[i] = 1
	}
	return d
}

// AsDemo returns a demo as it is, and makes one of a recording. A demo cannot show that
// a player left, so such a player stands still.
func (f *File) AsDemo() (*doom.Demo, error) {
	switch s := f.Settings; {
	case f.Demo != nil:
		return f.Demo, nil
	case !f.HasDoomCommands():
		return nil, fmt.Errorf("%s: the commands of %q are not Doom's", f.Name, s.Rules)
	case s.Players > doom.MaxPlayers:
		return nil, fmt.Errorf("%s: the game had %d players, and a demo holds %d", f.Name, s.Players, doom.MaxPlayers)
	}
	d := newDemo(f.Settings.Players)
	return d, f.each(func(r lockstep.Record) error {
		if len(d.Commands) > maxDemoCommands-len(r.Commands) {
			return fmt.Errorf("%s: longer than a demo's limit of %d commands", f.Name, maxDemoCommands)
		}
		for _, command := range r.Commands {
			var c doom.Command
			if command != nil {
				c = decode(command)
			}
			d.Commands = append(d.Commands, c)
		}
		return nil
	})
}

// AsDemo returns the demo of one player who follows the script.
func (s Script) AsDemo() *doom.Demo {
	d, next := newDemo(1), s.Source()
	for c, ok := next(); ok; c, ok = next() {
		d.Commands = append(d.Commands, c)
	}
	return d
}
