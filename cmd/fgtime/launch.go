package main

import (
	"context"
	"errors"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/cosim/launch"
)

// commandAfterDash accepts arguments only after "--", where they are a program to launch.
func commandAfterDash(cmd *cobra.Command, args []string) error {
	switch dash := cmd.ArgsLenAtDash(); {
	case dash != 0 && len(args) > 0:
		return usagef("unexpected argument %q; a program to launch goes after --", args[0])
	case dash == 0 && len(args) == 0:
		return usagef("there is no program to launch after --")
	}
	return nil
}

// withProgram runs frames, and a program beside them. Once the program has started, signals are its
// business: ctx no longer ends the frames, and the program's exit does.
func withProgram(ctx context.Context, cmd *cobra.Command, program *launch.Program, log zerolog.Logger, reloads bool,
	frames func(context.Context)) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	stopFollowing := context.AfterFunc(ctx, stop)
	result := make(chan error, 1)
	go func() {
		defer stop()
		err := program.Start(running, log, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		result <- err
		if err != nil {
			return
		}
		stopFollowing()
		endOnHangUp(running, program.HangUp, cmd.ErrOrStderr(), reloads)
		select {
		case <-program.Exited():
		case <-running.Done():
		}
	}()
	frames(running)
	stop()
	if err := <-result; !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
