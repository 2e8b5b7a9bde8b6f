package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/share"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/props"
)

const (
	waitPoll = 50 * time.Millisecond
	// planLag is how long a planned pause may be gone before sim time shows that it was reached.
	planLag = time.Second
)

var errTimeout = errors.New("the time is up")

// limit ends a context with errTimeout after --timeout, if the user has given that.
func (f *targetFlags) limit(ctx context.Context, cmd *cobra.Command) (context.Context, context.CancelFunc) {
	if !cmd.Flags().Changed("timeout") || f.timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, f.timeout, errTimeout)
}

func pollUntil(ctx context.Context, done func() (bool, error)) error {
	for {
		finished, err := done()
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if finished {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(waitPoll):
		}
	}
}

func waitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait --ready",
		Short: "Wait until every member, model and view of a rig is up",
		Long: "Wait until every member, model and view of a rig is up.\n\n" +
			"It may be started before the rig is. It says on stderr what it is waiting for.",
		Example: "  fgtime up rig.yaml &\n  fgtime wait --ready --timeout 2m",
		Args:    cobra.NoArgs,
	}
	ready := cmd.Flags().Bool("ready", false, "wait for the rig to be ready")
	target := addTargetFlags(cmd)
	timeout := cmd.Flags().Lookup("timeout")
	timeout.Usage, timeout.DefValue = "exit with 1 after this long; without it there is no limit", "0s"
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*ready {
			return usagef("say what to wait for: --ready. To wait for a sim time, use 'fgtime resume --until SEC --wait'")
		}
		ctx, cancel := target.limit(cmd.Context(), cmd)
		defer cancel()
		said := "a session"
		err := pollUntil(ctx, func() (bool, error) {
			awaited, err := target.notReady(ctx)
			if err == nil && awaited != "" && awaited != said && ctx.Err() == nil {
				said = awaited
				fmt.Fprintln(cmd.ErrOrStderr(), "waiting for", words.Printable(awaited))
			}
			return awaited == "", err
		})
		if errors.Is(err, errTimeout) {
			return fmt.Errorf("still waiting for %s after %v", words.Printable(said), target.timeout)
		}
		return err
	}
	return cmd
}

// notReady returns what the rig is waiting for. A session that does not answer yet is one such thing.
func (f *targetFlags) notReady(ctx context.Context) (string, error) {
	target, err := f.target()
	if errors.Is(err, errNoSession) {
		return "a session", nil
	}
	if errors.Is(err, feature.ErrInput) {
		return "", err
	}
	var values []props.Value
	if err == nil {
		var c propclient.Client
		if c, err = propclient.Dial(ctx, target); err == nil {
			defer c.Close()
			values, err = readValues(ctx, c, health.NotReadyPath, wiring.NotReadyPath)
		}
	}
	_, refused := errors.AsType[propclient.Refusal](err)
	switch {
	case errors.Is(err, props.ErrNotFound):
		return "", errors.New("that server cannot say whether it is ready: it is no fgtime session, or an older one")
	case refused:
		return "", err
	case err != nil:
		return "a session (" + err.Error() + ")", nil // It is tried again.
	}
	texts := []string{values[0].String(), values[1].String()}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), ", "), nil
}

// readValues reads properties one after the other.
func readValues(ctx context.Context, c propclient.Client, paths ...string) ([]props.Value, error) {
	values := make([]props.Value, len(paths))
	for i, path := range paths {
		n, err := c.Get(ctx, path, 0)
		if err != nil {
			return nil, err
		}
		values[i] = n.Value
	}
	return values, nil
}

// addWaitFlag gives resume its --wait.
func addWaitFlag(cmd *cobra.Command, target *targetFlags) {
	wait := cmd.Flags().Bool("wait", false, "return only when sim time has reached --until")
	cmd.Flags().Lookup("timeout").Usage = "how long to wait for each reply and, if it is given with --wait, in all"
	resume := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*wait {
			return resume(cmd, args)
		}
		if !cmd.Flags().Changed("until") {
			return usagef("--wait needs --until, the sim time to wait for")
		}
		ctx, cancel := target.limit(cmd.Context(), cmd)
		defer cancel()
		cmd.SetContext(ctx)
		err := resume(cmd, args)
		if err == nil {
			until := props.Untyped(strings.TrimSpace(cmd.Flag("until").Value.String())).Float()
			err = target.use(cmd, func(ctx context.Context, c propclient.Client) error {
				return awaitPause(ctx, c, until, cmd.OutOrStdout())
			})
		}
		if err != nil && errors.Is(context.Cause(ctx), errTimeout) {
			return fmt.Errorf("sim time has not reached %s s after %v", cmd.Flag("until").Value, target.timeout)
		}
		return err
	}
}

// awaitPause returns once sim time has paused at a planned time, and the models have got there too. It prints that time.
func awaitPause(ctx context.Context, c propclient.Client, until float64, out io.Writer) error {
	planSeen := time.Now()
	var pausedAt float64
	err := pollUntil(ctx, func() (bool, error) {
		v, err := readValues(ctx, c, clockprops.ModelHz, conductor.Root+"pause-at-sec", "/sim/time/elapsed-sec")
		if err != nil {
			return false, err
		}
		// Telnet gives only 10 digits, so times are compared as whole steps.
		hz := v[0].Float()
		goal, planned, reached := math.Ceil(until*hz*(1-1e-9)), math.Round(v[1].Float()*hz), math.Round(v[2].Float()*hz)
		switch {
		case reached >= goal && planned == 0:
			pausedAt = reached / hz
			return modelsAt(ctx, c, reached)
		case math.Abs(planned-goal) <= 1:
			planSeen = time.Now()
		case time.Since(planSeen) > planLag:
			return false, fmt.Errorf("another command cancelled the pause at %g s; sim time is at %.3f s", until, v[2].Float())
		}
		return false, nil
	})
	if err == nil {
		_, err = fmt.Fprintf(out, "paused at sim %.6f s\n", pausedAt)
	}
	return err
}

// modelsAt reports whether the session's models, and the values that others share with it, are at that step.
func modelsAt(ctx context.Context, c propclient.Client, steps float64) (bool, error) {
	v, err := readValues(ctx, c, share.ShownStepPath)
	if err != nil || v[0].Float() >= 0 && v[0].Float() < steps {
		return false, err
	}
	v, err = readValues(ctx, c, stepper.Root+"participant/name", stepper.Root+"step")
	if errors.Is(err, props.ErrNotFound) {
		return true, nil
	}
	return err == nil && v[1].Float() >= steps, err
}
