package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/generic"
	"github.com/fgtime/fgtime/internal/feature"
)

func protocolCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "protocol NAME_OR_FILE",
		Short: "Check a generic protocol definition and show its layout",
		Long: "Check a generic protocol definition and show its layout.\n\n" +
			"timestamp and timestamp-binary are built in.",
		Example: "  fgtime protocol timestamp-binary\n  fgtime protocol timestamp --xml > my-stamp.xml",
		Args:    cobra.ExactArgs(1),
	}
	xml := cmd.Flags().Bool("xml", false, "print a built-in definition, to copy or to give to FlightGear")
	fgRoot := cmd.Flags().String("fg-root", "", "FlightGear's data `DIR`, whose Protocol folder has definitions")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *xml {
			text, ok := generic.Builtin(args[0])
			if !ok {
				return usagef("--xml takes timestamp or timestamp-binary, not %q", args[0])
			}
			_, err := cmd.OutOrStdout().Write(text)
			return err
		}
		def, err := generic.Load(args[0], *fgRoot, "")
		if err != nil {
			return feature.BadInput(err)
		}
		for _, warning := range def.Warnings {
			fmt.Fprintln(cmd.ErrOrStderr(), "fgtime: warning:", warning)
		}
		return def.Describe(cmd.OutOrStdout())
	}
	return cmd
}
