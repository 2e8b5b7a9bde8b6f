package ticplay

import (
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/games/arena"
	"github.com/fgtime/fgtime/internal/games/ticfile"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/lockstep/doom"
)

// sources returns a function that gives a player's commands. Our player number is known only after joining.
func (s *gameSettings) sources(log zerolog.Logger) (func(player int) ticfile.Source, error) {
	switch script, demo := s.script.Get(), s.demo.Get(); {
	case script != "" && demo != "":
		return nil, errors.New("give --script or --demo, not both")
	case demo == "" && s.lump.Get() != "":
		return nil, errors.New("--lump needs a WAD, given with --demo")
	case script != "":
		steps, err := ticfile.ReadScript(script)
		return func(int) ticfile.Source { return steps.Source() }, err
	case demo != "":
		f, err := ticfile.Open(demo, s.lump.Get())
		if err != nil {
			return nil, err
		}
		defer f.Close()
		if f.Demo == nil {
			return nil, fmt.Errorf(
				"%s is a recording: replay it with `fgtime demo play`, or make a demo of it with `fgtime demo convert`",
				f.Name)
		}
		f.LogWarning(log)
		return func(player int) ticfile.Source { return ticfile.Track(f.Demo, player) }, nil
	}
	return func(player int) ticfile.Source {
		next := arena.Wanderer(uint64(player))
		return func() (doom.Command, bool) { return next(), true }
	}, nil
}

func (g *Game) input(sources func(player int) ticfile.Source) lockstep.Input {
	var next ticfile.Source
	last := g.settings.tics.Get()
	return func(gametic int64, command []byte) bool {
		if next == nil {
			next = sources(g.game.Status().Player)
		}
		c, ok := next()
		*(*[doom.CommandSize]byte)(command) = c.Encode()
		return ok && (last == 0 || gametic < last)
	}
}
