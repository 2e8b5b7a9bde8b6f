package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/games/ticfile"
	"github.com/fgtime/fgtime/internal/games/ticplay"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/session"
)

func demoPlayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "play FILE",
		Short: "Play a file on the grid, and publish its commands as properties",
		Long: "Play one tic for each model step, in the world of 'fgtime lockstep'. Pause and speed-up apply,\n" +
			"and a recording's checksums are checked. The commands appear under " + ticplay.PlaybackPath + ".",
		Example: "  fgtime demo play game.tics --flat-out\n  fgtime demo play freedoom1.wad --lump DEMO1 --telnet 5401",
		Args:    cobra.ExactArgs(1),
	}
	s := session.New()
	playback := ticplay.DeclarePlayback(s.Tree())
	flatOut := cmd.Flags().Bool("flat-out", false, "play as fast as possible")
	settings := addTicFlags(cmd, s.Tree(), ticplay.PlaybackPath)
	cmd.Flags().Lookup("model-hz").DefValue = "the file's"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := openTics(cmd, args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		if err := s.Tree().Apply(
			props.Write{Path: clockprops.ModelHz, Value: props.Of(file.Settings.Rate.String())},
			props.Write{Path: clockprops.ThrottleHz, Value: props.Of(0)},
		); err != nil {
			return err
		}
		if err := settings.load(s); err != nil {
			return err
		}
		return onSession(cmd, s, func(ctx context.Context, console *console, stdout io.WriteCloser) error {
			if *flatOut {
				return playFlatOut(ctx, playback, file, console, stdout)
			}
			out := outlet.Stream(stdout, &outlet.Health{})
			playback.Open(file, console.log, out.Send)
			stop := pollStatus(console, playback.Poll)
			playPaced(ctx, s, playback)
			stop()
			return errors.Join(playback.Close(), closeStdout(out))
		})
	}
	return cmd
}

func playPaced(ctx context.Context, s *session.Session, playback *ticplay.Playback) {
	for f := range s.Frames(ctx) {
		for range f.SimSteps {
			if !playback.Step() {
				return
			}
		}
	}
}

func playFlatOut(ctx context.Context, playback *ticplay.Playback,
	file *ticfile.File, console *console, stdout io.WriteCloser) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	out := outlet.NewBlocking(stdout, cancel)
	playback.Open(file, console.log, out.Send)
	stop := pollStatus(console, func() string {
		out.Flush()
		return playback.Poll()
	})
	for more := true; more && ctx.Err() == nil; {
		more = playback.Step()
	}
	stop()
	return errors.Join(playback.Close(), closeStdout(out))
}
