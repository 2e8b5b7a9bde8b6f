package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/usersocket"
	"github.com/fgtime/fgtime/internal/core/conductor"
)

func stopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop",
		Short: "End the whole rig in order",
		Long: "End the whole rig in order, with every member on the same step.\n\n" +
			"Send it to any member. It prints that step's tick, run and sim time, and returns once the member has gone.",
		Example: "  fgtime stop --timeout 30s",
		Args:    cobra.NoArgs,
	}
	target := addTargetFlags(cmd)
	cmd.Flags().Lookup("timeout").Usage = "how long to wait for each reply and, if it is given, for the end"
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return target.use(cmd, func(ctx context.Context, c propclient.Client) error {
			ctx, cancel := target.limit(ctx, cmd)
			defer cancel()
			err := target.stop(ctx, c, cmd.OutOrStdout())
			if err != nil && errors.Is(context.Cause(ctx), errTimeout) {
				return fmt.Errorf("the rig has not ended after %v", target.timeout)
			}
			return err
		})
	}
	return cmd
}

func (f *targetFlags) stop(ctx context.Context, c propclient.Client, out io.Writer) error {
	if _, err := c.Get(ctx, "/sim", 0); err != nil {
		return err
	}
	// A session that has stopped answering may have ended before its receipt was read.
	if err := conduct(ctx, c, conductor.Stop, out); err != nil && !hasClosed(ctx, c) {
		return err
	}
	return pollUntil(ctx, func() (bool, error) { return f.gone(ctx, c), nil })
}

func hasClosed(ctx context.Context, c propclient.Client) bool {
	_, err := c.Get(ctx, "/sim", 0)
	return err != nil && ctx.Err() == nil && !errors.Is(err, propclient.ErrNoAnswer)
}

// gone reports whether the session has ended. A local one closes its socket last, after its files and programs.
func (f *targetFlags) gone(ctx context.Context, c propclient.Client) bool {
	if len(f.local) > 0 {
		return !slices.ContainsFunc(f.local, func(s usersocket.Session) bool { return usersocket.Listening(s.Socket) })
	}
	return hasClosed(ctx, c)
}
