package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/configs"
	"github.com/fgtime/fgtime/internal/games/ticplay"
	"github.com/fgtime/fgtime/internal/tools/rigfile"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config [NAME | --check FILE...]",
		Short: "List the built-in set-ups, print one, or check config files or a rig file",
		Example: "  fgtime config default > my.yaml\n  fgtime config --check rig.yaml\n" +
			"  fgtime run --config darkmod-capped",
		ValidArgsFunction: cobra.FixedCompletions(configs.Names(), cobra.ShellCompDirectiveDefault),
	}
	check := cmd.Flags().Bool("check", false, "check a rig file, or configs layered as repeated --config would, and run nothing")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *check {
			return cobra.MinimumNArgs(1)(cmd, args)
		}
		return cobra.MaximumNArgs(1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *check {
			return checkConfig(cmd.Context(), cmd.OutOrStdout(), args)
		}
		if len(args) == 0 {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(configs.Names(), "\n"))
			return err
		}
		text, ok := configs.Text(args[0])
		if !ok {
			return usagef("%.80q is not one of %s; to check a file, give --check", args[0],
				strings.Join(configs.Names(), ", "))
		}
		_, err := cmd.OutOrStdout().Write(text)
		return err
	}
	return cmd
}

func checkConfig(ctx context.Context, out io.Writer, files []string) error {
	for _, name := range files {
		if name == "" {
			return usagef("a file's name is empty")
		}
	}
	warnings, err := checkFiles(ctx, files)
	for _, warning := range warnings {
		fmt.Fprintln(out, "warning:", warning)
	}
	if err != nil {
		return err
	}
	verdict := "no errors or warnings"
	if len(warnings) > 0 {
		verdict = "no errors, but see the warnings"
	}
	_, err = fmt.Fprintf(out, "%s: %s\n", strings.Join(files, ", "), verdict)
	return err
}

func checkFiles(ctx context.Context, files []string) (warnings []string, err error) {
	if i := slices.IndexFunc(files, rigfile.Is); i >= 0 {
		if len(files) > 1 {
			return nil, usagef("%s is a rig file: check it alone", files[i])
		}
		return checkRig(files[0])
	}
	s := session.New()
	// The files may be meant for lockstep or demo.
	ticplay.DeclareGame(s.Tree())
	ticplay.DeclarePlayback(s.Tree())
	if err := untilSignal(ctx, func() error { return s.Load(load.Sources{Files: files}) }); err != nil {
		return nil, err
	}
	return s.Check()
}
