package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/props"
)

func getCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get PATH...",
		Short: "Print properties of a running session or FlightGear",
		Long: "Print properties of a running session or FlightGear.\n\n" +
			"One property gives its bare value. Several, or a branch, give a line of PATH=VALUE for each value.",
		Example: "  fgtime get --telnet 5401 /sim/model-hz\n  fgtime get --http 8080 --json /sim/time/grid",
		Args:    cobra.MinimumNArgs(1),
	}
	target := addTargetFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object, with paths as its keys")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		return target.use(cmd, func(ctx context.Context, c propclient.Client) error {
			nodes, err := propclient.Values(ctx, c, paths)
			if err != nil {
				return err
			}
			if *asJSON {
				return printValuesJSON(cmd.OutOrStdout(), nodes)
			}
			var text strings.Builder
			if asked, _ := props.Resolve("/", paths[0]); len(paths) == 1 && len(nodes) == 1 && nodes[0].Path == asked {
				text.WriteString(words.Printable(nodes[0].Value.String()) + "\n")
			} else {
				for _, n := range nodes {
					text.WriteString(assignmentLine(n.Path, n.Value))
				}
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text.String())
			return err
		})
	}
	return cmd
}

func assignmentLine(path string, v props.Value) string {
	return words.Printable(fmt.Sprint(path, "=", v)) + "\n"
}

func printValuesJSON(w io.Writer, nodes []propclient.Node) error {
	values := map[string]any{}
	for _, n := range nodes {
		values[n.Path] = propclient.JSON(n.Value)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(values)
}
