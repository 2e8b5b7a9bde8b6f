package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/tools/rigfile"
)

// usualRigFile is the name that init writes, and that up looks for in a folder.
const usualRigFile = "rig.yaml"

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init DIR",
		Short:   "Write a small rig file, and its key",
		Long:    "Write a small rig file with comments, and a new key, to DIR. It replaces no file.",
		Example: "  fgtime init myrig\n  fgtime up myrig/rig.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, key := filepath.Join(args[0], usualRigFile), filepath.Join(args[0], "rig.key")
			if _, err := os.Lstat(file); err == nil {
				return usagef("%s exists already", file)
			}
			if err := os.MkdirAll(args[0], 0o777); err != nil {
				return usagef("%w", err)
			}
			if err := sharedkey.Generate().Save(key); err != nil && !errors.Is(err, fs.ErrExist) {
				return usagef("%w", err)
			}
			host, _ := os.Hostname() // Without one, the member gets another name.
			if err := files.WriteWhole(file, rigfile.Starter(host), false); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s, with its key in %s. Run it with: fgtime up %[1]s\n", file, key)
			return nil
		},
	}
}
