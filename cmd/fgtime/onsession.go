package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/session"
)

// onSession calls play between the session's start and its end. The context ends
// when stdout's reader leaves, too.
func onSession(
	cmd *cobra.Command, s *session.Session, play func(context.Context, *console, io.WriteCloser) error,
	afterClose ...func(zerolog.Logger),
) error {
	console, err := openConsole(cmd)
	if err != nil {
		return err
	}
	defer console.close()
	// A closed pipe must be an error that the outputs see, not the end of the process.
	// Ignoring the signal would do that too, but a launched program would inherit it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	endOnHangUp(ctx, cancel, cmd.ErrOrStderr(), len(s.ConfigFiles()) > 0)
	options := session.Options{Log: &console.log, Stdout: cmd.OutOrStdout(), Idle: true, Program: programAfterDash(cmd)}
	if err := s.Start(ctx, options); err != nil {
		if errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
	stdout := cmd.OutOrStdout()
	if console.terminal != nil && terminalOf(stdout) != nil {
		stdout = console // The lines go above the status line.
	}
	err = errors.Join(play(ctx, console, files.UntilUnread(stdout, cancel)), s.Close())
	for _, fn := range afterClose {
		fn(console.log)
	}
	return err
}

// endOnHangUp calls end at SIGHUP, unless that asks for a reload and the terminal is still there.
func endOnHangUp(ctx context.Context, end func(), stderr io.Writer, reloads bool) {
	if signal.Ignored(syscall.SIGHUP) {
		return
	}
	hadTerminal, hangUps := terminalOf(stderr) != nil, make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go func() {
		defer signal.Stop(hangUps)
		for {
			select {
			case <-ctx.Done():
				return
			case <-hangUps:
				if !reloads || hadTerminal && terminalOf(stderr) == nil {
					end()
				}
			}
		}
	}()
}

func closeStdout(out outlet.Outlet) error {
	if err := out.Close(); err != nil {
		return fmt.Errorf("stdout: %w", err)
	}
	return nil
}
