package ticplay

import (
	"errors"
	"fmt"
	"io"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/games/arena"
	"github.com/fgtime/fgtime/internal/games/ticfile"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/props"
)

// PlaybackPath is where a playback's properties are.
const PlaybackPath = "/sim/time/demo/"

// A Playback runs a demo or a recording, one tic at a time.
type Playback struct {
	display *display
	states  *props.Stream[playbackState]

	log   zerolog.Logger
	file  *ticfile.File
	tics  *readAhead
	state playbackState
	err   error
}

type playbackState struct {
	gametics, verified int64
	checksum           uint64
}

// DeclarePlayback declares the properties of "fgtime demo play".
func DeclarePlayback(tree *props.Tree) *Playback {
	type state = playbackState
	const at = PlaybackPath
	return &Playback{
		display: declareDisplay(tree, at,
			props.Show("bytes", "", "Its command in hexadecimal, if the recording is of another simulation",
				func(p *player) string { return p.encoded })),
		states: props.DeclareStream(tree,
			props.Show(at+"gametics", "", "Tics played", func(s *state) int64 { return s.gametics }),
			props.Show(at+"verified", "", "Tics that gave the recording's checksum",
				func(s *state) int64 { return s.verified }),
			props.Show(at+"checksum", "", "That of the last tic, in hexadecimal",
				func(s *state) string { return checksumText(s.checksum) }),
		),
	}
}

// Open starts reading the file, which is ours until [Playback.Close].
func (p *Playback) Open(file *ticfile.File, log zerolog.Logger, printer Printer) {
	var world *arena.World
	if file.HasDoomCommands() {
		world = arena.New()
	} else {
		log.Warn().Str("rules", file.Settings.Rules).
			Msg("the recording is of another simulation, so its checksums are shown and not checked")
	}
	p.log, p.file, p.tics = log, file, newReadAhead(file)
	p.display.open(file.Settings.Players, world, printer)
}

// Step plays the next tic, and returns false if there is none or it has failed.
func (p *Playback) Step() bool {
	r, err := p.tics.next()
	if err != nil {
		if !errors.Is(err, io.EOF) {
			p.err = err
		}
		return false
	}
	if p.display.world == nil {
		p.display.show(r)
	} else if got := p.display.Step(r.Gametic, r.Commands); p.file.Demo == nil && got != r.Checksum {
		p.err = fmt.Errorf("%s: %w",
			p.file.Name, &lockstep.MismatchError{Gametic: r.Gametic, Want: r.Checksum, Got: got})
	} else if p.file.Demo == nil {
		p.state.verified++
	}
	p.state.gametics, p.state.checksum = p.display.gametics, p.display.checksum
	p.states.Publish(&p.state)
	p.states.Announce()
	return p.err == nil
}

// Poll returns a status line. Any goroutine may call it.
func (p *Playback) Poll() string {
	state, _ := p.states.Newest()
	return fmt.Sprintf("%d tics played", state.gametics)
}

// Close returns why the playback ended, unless the file did.
func (p *Playback) Close() error {
	p.tics.close()
	p.display.printLast()
	p.file.LogWarning(p.log)
	event := p.log.Info().Int64("gametics", p.state.gametics)
	if p.file.Demo == nil {
		event.Int64("verified", p.state.verified)
	}
	event.Msg("summary")
	return p.err
}
