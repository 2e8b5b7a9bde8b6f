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

	"github.com/fgtime/fgtime/internal/base/usersocket"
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
	f := addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd) }
	return cmd
}

// runFlags are what run and up have in common: a session, and the flags that set it up.
type runFlags struct {
	session  *session.Session
	settings *settingFlags
	frames   int64
	duration time.Duration
	// identity is the session's place in a rig file, if it has one.
	identity usersocket.Session
	// started is called before frame 0.
	started func()
}

func addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{session: session.New(), started: func() {}}
	cmd.Flags().Int64Var(&f.frames, "frames", 0, "stop after `N` frames")
	cmd.Flags().DurationVar(&f.duration, "duration", 0, "stop after this long, such as 10s")
	f.settings = addSettingFlags(cmd, f.session.Tree())
	cmd.SetUsageFunc(usageBySection)
	return f
}

func (f *runFlags) check(cmd *cobra.Command) error {
	if cmd.Flags().Changed("frames") && f.frames < 1 {
		return usagef("--frames is %d, but must be at least 1", f.frames)
	}
	if cmd.Flags().Changed("duration") && f.duration <= 0 {
		return usagef("--duration is %v, but must be above 0", f.duration)
	}
	return nil
}

func (f *runFlags) run(cmd *cobra.Command) error {
	s := f.session
	if err := f.check(cmd); err != nil {
		return err
	}
	if err := f.settings.load(s); errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	stopServing, unreachable := serveUser(s, f.identity)
	if unreachable == nil {
		defer stopServing()
	}
	summary := newSummary(s.Tree())
	return onSession(cmd, s, func(ctx context.Context, console *console, _ io.WriteCloser) error {
		if unreachable != nil {
			console.log.Info().Str("reason", unreachable.Error()).Msg("commands need an address to reach this session")
		}
		f.started()
		if programAfterDash(cmd) != nil {
			// Signals are now the program's business, and its exit ends the frames.
			run(context.WithoutCancel(ctx), s, console.log, summary, f.frames, f.duration)
			return nil
		}
		// Records that reach the terminal, through a pipe too, would tear a status line.
		targets := append(recordTargets(s.Tree()), s.Tree().Get(record.StepsPath).String())
		if isFile(cmd.OutOrStdout()) || !slices.Contains(targets, "-") {
			defer pollStatus(console, func() string { return statusLine(s.Tree()) })()
		}
		run(ctx, s, console.log, summary, f.frames, f.duration)
		return nil
	}, summary.log)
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
