package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/configs"
)

func configCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "config [NAME]",
		Short:     "List the built-in set-ups, or print one",
		Example:   "  fgtime config default > my.yaml\n  fgtime run --config darkmod-capped",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: configs.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(configs.Names(), "\n"))
				return err
			}
			text, ok := configs.Text(args[0])
			if !ok {
				return usagef("%.80q is not one of %s", args[0], strings.Join(configs.Names(), ", "))
			}
			_, err := cmd.OutOrStdout().Write(text)
			return err
		},
	}
}
