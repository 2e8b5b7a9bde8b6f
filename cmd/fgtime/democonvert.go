package main

import (
	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/games/ticfile"
	"github.com/fgtime/fgtime/lockstep/doom"
)

func demoConvertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE OUT.lmp",
		Short: "Write a Doom demo",
		Long: "Write a Doom demo from another demo, a recording or a script. A demo is copied byte for byte\n" +
			"unless a flag changes it. A new one has version 109, episode 1, map 1 and skill 3.",
		Example: "  fgtime demo convert game.tics game.lmp\n" +
			"  fgtime demo convert --script patrol.txt patrol.lmp --demo-version 111",
		Args: cobra.ExactArgs(2),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	isScript := flags.Bool("script", false, "FILE is a script of controls")
	flags.Uint8("demo-version", 0, "`N` from 104 to 110, 111 for longtics, or 0 for the 7-byte header")
	flags.Uint8("episode", 0, "start in episode `N`")
	flags.Uint8("map", 0, "start on map `N`")
	flags.Uint8("skill", 0, "play at skill `N`, from 1 to 5")
	overwrite := flags.Bool("overwrite", false, "replace OUT.lmp if it exists")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		write := func(d *doom.Demo) error {
			if err := changeHeader(cmd, d); err != nil {
				return err
			}
			return writeDemo(d, args[1], *overwrite)
		}
		if *isScript {
			script, err := ticfile.ReadScript(args[0])
			if err != nil {
				return feature.BadInput(err)
			}
			return write(script.AsDemo())
		}
		return readTics(cmd, args[0], func(file *ticfile.File) error {
			d, err := file.AsDemo()
			if err != nil {
				return feature.BadInput(err)
			}
			return write(d)
		})
	}
	return cmd
}

func changeHeader(cmd *cobra.Command, d *doom.Demo) error {
	flags := cmd.Flags()
	for _, f := range []struct {
		name       string
		field      *byte
		most, bias byte
	}{{"episode", &d.Episode, 9, 0}, {"map", &d.Map, 99, 0}, {"skill", &d.Skill, 5, 1}} {
		switch n, _ := flags.GetUint8(f.name); {
		case !flags.Changed(f.name):
		case n < 1 || n > f.most:
			return usagef("--%s is %d, but must be from 1 to %d", f.name, n, f.most)
		default:
			*f.field = n - f.bias
		}
	}
	if version, _ := flags.GetUint8("demo-version"); flags.Changed("demo-version") {
		// The start of an unfinished tic means nothing in another version.
		d.Version, d.Partial, d.CutOff = version, nil, false
	}
	return nil
}

func writeDemo(d *doom.Demo, path string, overwrite bool) error {
	data, err := d.MarshalBinary()
	if err != nil {
		return feature.BadInput(err)
	}
	return feature.BadInput(files.WriteWhole(path, data, overwrite))
}
