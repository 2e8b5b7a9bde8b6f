package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/tools/report"
)

const reportGrace = 3 * time.Second

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report TRACE...",
		Short: "Sum up traces, and check that a rig ran in step",
		Long: "Sum up traces: lateness, dt, drift and the skew between sessions.\n\n" +
			"A trace is what 'run' or 'simulate' wrote with --out, in JSON Lines or CSV; - is standard input.\n" +
			"Skew compares each later member with the first; the traces of a restarted member are read together.\n" +
			"--check compares all members, and exits with 1 unless they had one sim time and their clocks agreed.",
		Example: "  fgtime report trace.jsonl\n  fgtime report left.csv right.csv --html report.html\n" +
			"  fgtime report --check --max-skew 500us traces/*.jsonl",
		Args: cobra.RangeArgs(1, report.MaxTraces),
	}
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object")
	page := cmd.Flags().String("html", "", "also write a page with plots to `FILE`; - prints it instead")
	overwrite := cmd.Flags().Bool("overwrite", false, "replace that file if it exists")
	check := cmd.Flags().Bool("check", false, "print a verdict, and exit with 1 unless the members ran in step")
	maxSkew := cmd.Flags().Duration("max-skew", time.Millisecond, "how far apart --check lets the clocks be")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if *page == "-" && *asJSON {
			return usagef("--json and --html - cannot share standard output")
		}
		if cmd.Flags().Changed("max-skew") && !*check {
			return usagef("--max-skew is the limit for --check: give that too")
		}
		if *maxSkew < 0 {
			return usagef("--max-skew is %v, but must not be negative", *maxSkew)
		}
		if err := checkReportPage(*page, names, *overwrite); err != nil {
			return err
		}
		read := report.Read
		if *check {
			read = func(ctx context.Context, sources ...report.Source) (*report.Report, error) {
				return report.Check(ctx, *maxSkew, sources...)
			}
		}
		r, err := readTraces(cmd, names, read)
		switch {
		case err != nil:
			return err
		case *page == "-":
			err = r.WriteHTML(cmd.OutOrStdout())
		case *asJSON:
			err = r.WriteJSON(cmd.OutOrStdout())
		default:
			err = r.WriteText(cmd.OutOrStdout())
		}
		if err == nil && *page != "" && *page != "-" {
			err = writeReportPage(r, *page, *overwrite)
		}
		if err == nil && *check && !r.Verdict.Passed {
			return fmt.Errorf("the check failed: %s", r.Verdict.Failures[0].Text)
		}
		return err
	}
	return cmd
}

func writeReportPage(r *report.Report, path string, overwrite bool) error {
	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		return err
	}
	return feature.BadInput(files.WriteWhole(path, page.Bytes(), overwrite))
}

type traceReader func(context.Context, ...report.Source) (*report.Report, error)

// checkReportPage checks the --html file before the traces are read, which can take long or consume a pipe.
func checkReportPage(page string, traces []string, overwrite bool) error {
	if info, err := os.Stat(page); err == nil && page != "-" && info.Mode().IsRegular() {
		for _, name := range traces {
			if files.SameFile(page, name) {
				return usagef("--html %s would replace a trace", page)
			}
		}
		return feature.BadInput(files.CheckFree(page, overwrite))
	}
	return nil
}

func readTraces(cmd *cobra.Command, names []string, read traceReader) (*report.Report, error) {
	type result struct {
		report *report.Report
		err    error
	}
	// Ctrl-C on "fgtime run --out - | fgtime report -" reaches both, and should
	// leave time for the trace to end.
	var grace time.Duration
	if slices.Contains(names, "-") {
		grace = reportGrace
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(cmd.Context()))
	defer cancel()
	defer context.AfterFunc(cmd.Context(), func() { time.AfterFunc(grace, cancel) })()

	// Opening or reading a pipe can block, and Ctrl-C must end that too.
	done := make(chan result, 1)
	go func() {
		r, err := openAndReadTraces(ctx, cmd.InOrStdin(), names, read)
		done <- result{r, err}
	}()
	select {
	case r := <-done:
		if !errors.Is(r.err, context.Canceled) {
			return r.report, feature.BadInput(r.err)
		}
	case <-ctx.Done():
	}
	return nil, errors.New("interrupted")
}

func openAndReadTraces(ctx context.Context, stdin io.Reader, names []string,
	read traceReader) (*report.Report, error) {
	var sources []report.Source
	for i, name := range names {
		if name == "-" {
			if slices.Index(names, "-") < i {
				return nil, errors.New("standard input can be read only once")
			}
			sources = append(sources, report.Source{Name: "standard input", Reader: stdin})
			continue
		}
		file, err := os.Open(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, netio.Cause(err))
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s: a directory, not a trace", name)
		}
		sources = append(sources, report.Source{Name: name, Reader: file})
	}
	return read(ctx, sources...)
}
