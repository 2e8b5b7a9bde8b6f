package main

import (
	"context"
	"errors"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/session"
)

func init() { commands = append(commands, runCommand) }

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run a session on the grid",
		Long: "Run a session on the grid, until Ctrl-C or SIGTERM.\n\n" +
			"A flag beats a FGTIME_* variable, which beats the config file. 'fgtime props' lists every setting.",
		Example: "  fgtime run --model-hz 240 --throttle-hz 80 --out trace.jsonl\n  fgtime run --http 8080 --telnet 5401",
		Args:    cobra.NoArgs,
	}
	s := session.New()
	frames := cmd.Flags().Int64("frames", 0, "stop after `N` frames")
	duration := cmd.Flags().Duration("duration", 0, "stop after this long, such as 10s")
	settings := addSettingFlags(cmd, s.Tree())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("frames") && *frames < 1 {
			return usagef("--frames is %d, but must be at least 1", *frames)
		}
		if cmd.Flags().Changed("duration") && *duration <= 0 {
			return usagef("--duration is %v, but must be above 0", *duration)
		}
		if err := settings.load(s, ""); err != nil {
			return err
		}
		return run(cmd, s, *frames, *duration)
	}
	return cmd
}

func run(cmd *cobra.Command, s *session.Session, frames int64, duration time.Duration) error {
	console, err := openConsole(cmd)
	if err != nil {
		return err
	}
	defer console.close()
	// A closed pipe must be an error that the outputs see, not the end of the process.
	signal.Ignore(syscall.SIGPIPE)

	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	if err := s.Start(ctx, session.Options{Log: &console.log, Stdout: cmd.OutOrStdout(), Idle: true}); err != nil {
		if errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
	cfg := s.TimeManager().Config()
	console.log.Info().Stringer("model_hz", cfg.ModelRate).Float64("frame_hz", frameRate(cfg)).
		Stringer("policy", cfg.Policy.Kind).Stringer("wait", cfg.Wait).Msg("running")
	hideStatus := showStatus(console, cmd, s.Tree())

	summary := newSummary()
	for f := range s.Frames(ctx) {
		if f.Number == 0 && duration > 0 {
			defer time.AfterFunc(duration, cancel).Stop()
		}
		if summary.add(&f); f.Number+1 == frames {
			break
		}
	}
	hideStatus()
	err = s.Close()
	summary.log(console.log)
	return err
}
