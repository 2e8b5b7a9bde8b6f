package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/throttle"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] [-- PROGRAM [ARGUMENT...]]",
		Short: "Run a session on the grid",
		Long: "Run a session on the grid, until Ctrl-C or SIGTERM.\n\n" +
			"A program after -- is started once the clock is ready, with the clock page in FGTIME_PAGE.\n" +
			"On Linux its wall and monotonic clocks are the rig's. The session ends with the program,\n" +
			"and exits with its status.\n\n" +
			"A flag beats a FGTIME_* variable, which beats the config file. 'fgtime props' lists every setting.",
		Example: "  fgtime run --discover --key-file rig.key --http 8080 -- fgfs --aircraft=c172p\n" +
			"  fgtime run --join 10.0.0.1:7946 --key-file rig.key --jsbsim 15137\n" +
			"  fgtime run --model-hz 240 --throttle-hz 80 --out trace.jsonl",
		Args: commandAfterDash,
	}
	s := session.New()
	frames := cmd.Flags().Int64("frames", 0, "stop after `N` frames")
	duration := cmd.Flags().Duration("duration", 0, "stop after this long, such as 10s")
	settings := addSettingFlags(cmd, s.Tree())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("frames") && *frames < 1 {
			return usagef("--frames is %d, but must be at least 1", *frames)
		}
		if cmd.Flags().Changed("duration") && *duration <= 0 {
			return usagef("--duration is %v, but must be above 0", *duration)
		}
		if err := settings.load(s); errors.Is(err, context.Canceled) {
			return nil
		} else if err != nil {
			return err
		}
		summary := newSummary(s.Tree())
		return onSession(cmd, s, func(ctx context.Context, console *console, _ io.WriteCloser) error {
			if len(args) > 0 {
				// Signals are now the program's business, and its exit ends the frames.
				run(context.WithoutCancel(ctx), s, console.log, summary, *frames, *duration)
				return nil
			}
			// Records that reach the terminal, through a pipe too, would tear a status line.
			targets := append(recordTargets(s.Tree()), s.Tree().Get(record.StepsPath).String())
			if isFile(cmd.OutOrStdout()) || !slices.Contains(targets, "-") {
				defer pollStatus(console, func() string { return statusLine(s.Tree()) })()
			}
			run(ctx, s, console.log, summary, *frames, *duration)
			return nil
		}, summary.log)
	}
	cmd.SetUsageFunc(usageBySection)
	return cmd
}

func isFile(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func run(
	ctx context.Context, s *session.Session, log zerolog.Logger, summary *summary, frames int64, duration time.Duration,
) {
	cfg := s.TimeManager().Config()
	log.Info().Stringer("model_hz", cfg.ModelRate).
		Float64("frame_hz", throttle.Snap(cfg.ModelRate, cfg.FrameRate).Hz(cfg.ModelRate)).
		Stringer("policy", cfg.Policy.Kind).Stringer("wait", cfg.Wait).Msg("running")
	if duration > 0 {
		defer time.AfterFunc(duration, s.Finish).Stop()
	}
	for f := range s.Frames(ctx) {
		if summary.add(&f); f.Number+1 == frames {
			s.Finish()
			break
		}
	}
}
