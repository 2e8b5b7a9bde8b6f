package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
)

func keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen [FILE]",
		Short: "Make the shared key of a rig",
		Long: "Make the shared key that a group needs beyond loopback.\n\n" +
			"It goes to a new FILE that only you can read, or else to stdout. " +
			"Copy it to every machine, and pass it with --key-file.",
		Example: "  fgtime keygen rig.key",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key := sharedkey.Generate()
			if len(args) == 0 || args[0] == "-" {
				return key.Export(cmd.OutOrStdout())
			}
			if err := key.Save(args[0]); errors.Is(err, fs.ErrExist) {
				return usagef("%s exists, and a rig may depend on it; remove it first", args[0])
			} else if err != nil {
				return usagef("%s: %w", args[0], netio.Cause(err))
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s, with the fingerprint %v.\n", args[0], key)
			return nil
		},
	}
}
