package main

import (
	"encoding/json"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/tools/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Report how well this machine keeps time, with advice",
		Args:  cobra.NoArgs,
	}
	duration := cmd.Flags().Duration("duration", 10*time.Second, "about how long to measure")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *duration <= 0 || *duration > time.Hour {
			return usagef("--duration must be above 0 and at most 1h")
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "measuring for about %v\n", *duration)
		findings, err := doctor.Examine(cmd.Context(), *duration/10)
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(findings)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, f := range findings {
			fmt.Fprintf(table, "%s\t%s\n", f.Topic, f.Found)
			if f.Advice != "" {
				fmt.Fprintf(table, "\t-> %s\n", f.Advice)
			}
		}
		return table.Flush()
	}
	return cmd
}
