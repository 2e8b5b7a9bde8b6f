package main

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/cosim/fmu"
	"github.com/fgtime/fgtime/internal/cosim/fmu/export"
	"github.com/fgtime/fgtime/internal/feature"
)

func fmuCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmu",
		Short: "List an FMU's variables, or write an FMU that joins a session",
		Long: "List an FMU's variables, or write an FMU that joins a session.\n\n" +
			"To step an FMU, use 'fgtime run --fmu FILE'.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(fmuShowCommand(), fmuExportCommand())
	return cmd
}

func fmuShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show [NAME=]FILE",
		Short:   "List the properties that an FMU's variables become",
		Example: "  fgtime fmu show plant=Plant.fmu",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return feature.BadInput(fmu.Show(cmd.OutOrStdout(), args[0]))
		},
	}
}

func fmuExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write an FMU that makes a Simulink model, or any importer, a participant",
		Long: "Write an FMI 2 co-simulation FMU that makes a Simulink model, or any importer, a participant.\n\n" +
			"It has C sources, and a library if $CC, cc or gcc is there. TYPE is double, int, bool or string.",
		Example: "  fgtime fmu export rig.fmu --get /controls/flight/elevator --set /position/altitude-ft",
		Args:    cobra.ExactArgs(1),
	}
	var opts export.Options
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&opts.Get, "get", nil, "give the FMU an output that reads `[TYPE:]PATH` (repeats)")
	flags.StringArrayVar(&opts.Set, "set", nil, "give the FMU an input that writes `[TYPE:]PATH` (repeats)")
	flags.StringVar(&opts.Address, "address", "127.0.0.1:5600", "the `HOST:PORT` of the session's --participants")
	flags.StringVar(&opts.Name, "name", "", "the participant's `NAME`, if not the file's")
	rate := flags.String("model-hz", "120", "the session's model `RATE`, for the step size that the FMU suggests")
	overwrite := flags.Bool("overwrite", false, "replace the file if it exists")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		opts.Rate, err = parseModelRate("--model-hz", *rate)
		if err != nil {
			return err
		}
		model, err := export.New(args[0], opts)
		if err != nil {
			return feature.BadInput(err)
		}
		return writeFMU(cmd, model, args[0], *overwrite)
	}
	return cmd
}

func writeFMU(cmd *cobra.Command, model *export.Model, path string, overwrite bool) error {
	file, err := files.Create(path, overwrite)
	if err != nil {
		return feature.BadInput(err)
	}
	// The file is written last, so that a failed build leaves the old one.
	var content bytes.Buffer
	platform, err := model.Write(cmd.Context(), &content)
	if err == nil {
		_, err = content.WriteTo(file)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	holds := "sources and a library for " + platform
	if platform == "" {
		holds = "sources only, since there is no C compiler (cc, gcc or $CC); its importer must compile them"
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %s, with %s\n", path, holds)
	return err
}
