package main

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/games/ticfile"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Read, play and write Doom demos and lockstep recordings",
		Long: "FILE is a Doom demo (.lmp), a WAD with --lump, or a recording of a lockstep game.\n" +
			"A file that is cut off gives its complete tics and a warning.",
		Example: "  fgtime demo info freedoom1.wad --lump DEMO1\n  fgtime demo play game.tics --flat-out",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("demo needs one of info, dump, play and convert; see 'fgtime demo --help'")
		},
	}
	cmd.AddCommand(demoInfoCommand(), demoDumpCommand(), demoPlayCommand(), demoConvertCommand())
	cmd.PersistentFlags().String("lump", "", "the `NAME` of a demo in a WAD, such as DEMO1")
	return cmd
}

func openTics(cmd *cobra.Command, path string) (*ticfile.File, error) {
	lump, _ := cmd.Flags().GetString("lump")
	file, err := ticfile.Open(path, lump)
	return file, feature.BadInput(err)
}

// readTics opens a file and calls use, and then warns if the file was cut off.
func readTics(cmd *cobra.Command, path string, use func(*ticfile.File) error) error {
	console, err := openConsole(cmd)
	if err != nil {
		return err
	}
	defer console.close()
	file, err := openTics(cmd, path)
	if err != nil {
		return err
	}
	defer file.Close()
	defer file.LogWarning(console.log)
	return use(file)
}

func demoInfoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "info FILE", Short: "Show a file's header, length and totals", Args: cobra.ExactArgs(1)}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return readTics(cmd, args[0], func(file *ticfile.File) error {
			info, err := file.Info()
			if err != nil {
				return err
			}
			if *asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(info)
			}
			return info.WriteText(cmd.OutOrStdout())
		})
	}
	return cmd
}

func demoDumpCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dump FILE", Short: "Print every command of a file", Args: cobra.ExactArgs(1)}
	formats := strings.Join(ticfile.DumpFormats(), ", ")
	given := cmd.Flags().String("format", "text", "the `FORMAT` of the rows ("+formats+")")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format := strings.ToLower(*given)
		if !slices.Contains(ticfile.DumpFormats(), format) {
			return usagef("--format: %.40q is not one of %s", *given, formats)
		}
		return readTics(cmd, args[0], func(file *ticfile.File) error { return file.Dump(cmd.OutOrStdout(), format) })
	}
	return cmd
}
