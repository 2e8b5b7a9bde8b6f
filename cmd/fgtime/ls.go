package main

import (
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/props"
)

func lsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ls [PATH]",
		Short: "List the children of a property in a running session or FlightGear",
		Long: "List the children of a property in a running session or FlightGear, with their types and values.\n\n" +
			"A name that ends with / has children of its own. 'fgtime get' prints a whole subtree.",
		Example: "  fgtime ls --telnet 5401 /sim/time",
		Args:    cobra.MaximumNArgs(1),
	}
	target := addTargetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return target.use(cmd, func(ctx context.Context, c propclient.Client) error {
			top, err := c.Get(ctx, append(args, "/")[0], 1)
			if err != nil {
				return err
			}
			if !top.Branch {
				top.Children = []propclient.Node{top}
			}
			_, err = io.WriteString(cmd.OutOrStdout(), listing(top.Children))
			return err
		})
	}
	return cmd
}

func listing(nodes []propclient.Node) string {
	width := 0
	for _, n := range nodes {
		width = max(width, len(path.Base(n.Path))+1)
	}
	var text strings.Builder
	for _, n := range nodes {
		line := path.Base(n.Path)
		if n.Branch {
			line += "/"
		}
		if !n.Branch || n.Value.Type() != props.None {
			line = fmt.Sprintf("%-*s %-6s  %s", width, line, n.Value.Type(), n.Value)
		}
		text.WriteString(strings.TrimRight(words.Printable(line), " ") + "\n")
	}
	return text.String()
}
