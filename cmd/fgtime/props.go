package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/games/ticplay"
	"github.com/fgtime/fgtime/internal/tools/catalog"
	"github.com/fgtime/fgtime/session"
)

func propsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "props [TEXT]",
		Short:   "List the properties, or those whose path holds TEXT",
		Example: "  fgtime props\n  fgtime props drift",
		Args:    cobra.MaximumNArgs(1),
	}
	format := cmd.Flags().String("format", "text", "`FORMAT`: text, json or markdown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		write, ok := map[string]func(io.Writer, []catalog.Entry) error{
			"text": catalog.Text, "json": catalog.JSON, "markdown": catalog.Markdown,
		}[strings.ToLower(*format)]
		if !ok {
			return usagef("--format: %.40q is not text, json or markdown", *format)
		}
		tree := session.New().Tree()
		ticplay.DeclareGame(tree)
		ticplay.DeclarePlayback(tree)
		entries := catalog.Entries(tree.Specs(), strings.Join(args, ""))
		if len(entries) == 0 {
			return usagef("no property's path holds %.80q", args[0])
		}
		return write(cmd.OutOrStdout(), entries)
	}
	return cmd
}
