package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/configs"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/games/ticplay"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/session"
)

func lockstepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lockstep",
		Short: "Play an example world in lockstep with other players",
		Long: "Play a small deterministic world, alone or with up to seven others over UDP. The players\n" +
			"exchange one command a tic, and all print the same checksums.\n\n" +
			"The rate, players, input delay, lead, timeout and key must be the same for all.",
		Example: "  fgtime lockstep --listen 5029 --tics 350 --record game.tics\n" +
			"  fgtime lockstep --connect 5029 --script patrol.txt",
		Args: cobra.NoArgs,
	}
	s := session.New()
	game := ticplay.DeclareGame(s.Tree())
	settings := addTicFlags(cmd, s.Tree(), ticplay.GamePath, "key-file", "overwrite")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// The doom set-up is loaded first, under any other config, so that a file with only the players in it
		// keeps 35 Hz.
		settings.sources.File = "doom.yaml"
		settings.sources.Text, _ = configs.Text("doom")
		if err := settings.load(s); err != nil {
			return err
		}
		return onSession(cmd, s, func(ctx context.Context, console *console, stdout io.WriteCloser) error {
			out := outlet.Stream(stdout, &outlet.Health{})
			if err := game.Open(console.log, out.Send, s.ConfigFiles()...); err != nil {
				return errors.Join(err, out.Close())
			}
			stop := pollStatus(console, game.Poll)
			for f := range s.Frames(ctx) {
				if !game.Advance(f.Instant) {
					break
				}
			}
			stop()
			return errors.Join(game.Close(), closeStdout(out))
		})
	}
	return cmd
}

// addTicFlags adds the flags of the settings under path, and those of the session that matter to tics.
func addTicFlags(cmd *cobra.Command, tree *props.Tree, path string, more ...string) *settingFlags {
	names := append([]string{"model-hz", "wait", "telnet", "http", "http-token-file"}, more...)
	for _, spec := range tree.Specs() {
		if strings.HasPrefix(spec.Path, path) {
			names = append(names, spec.Flag)
		}
	}
	settings := addSettingFlags(cmd, tree, names...)
	cmd.Flags().Lookup("model-hz").DefValue = "35"
	return settings
}
