package main

import (
	"os/exec"

	"github.com/spf13/cobra"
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

// programAfterDash returns that program with the command's streams, or nil if there is none.
func programAfterDash(cmd *cobra.Command) *exec.Cmd {
	if cmd.Name() != "run" || cmd.ArgsLenAtDash() != 0 {
		return nil
	}
	return &exec.Cmd{
		Args: cmd.Flags().Args(), Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(),
	}
}
