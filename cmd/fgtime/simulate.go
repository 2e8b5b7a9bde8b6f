package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/core/autosave"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/tools/workload"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// lastYear leaves room for a rehearsed clock error before 2262, where instants end.
const lastYear = 2225

func simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate FILE",
		Short: "Run the time manager on a scripted clock, at once",
		Long: "Run the time manager on a scripted clock, at once, and write its frame records.\n\n" +
			"A line of FILE (- is stdin) is the milliseconds of work after a frame, or /path=value to write\n" +
			"before the next frame, or a command such as 'resume --until 2'; # starts a comment.\n" +
			"FILE may also be a PresentMon or MangoHud CSV log.",
		Example: "  printf '5\\n30\\n1\\n1\\n' | fgtime simulate - --format csv\n" +
			"  fgtime simulate capture.csv --config darkmod-uncapped",
		Args: cobra.ExactArgs(1),
	}
	s := session.New()
	startText := cmd.Flags().String("start", "2000-01-01T00:00:00Z", "the scripted clock's first `TIME`, in RFC 3339")
	app := cmd.Flags().String("app", "", "the application to take from a PresentMon log, by `NAME`")
	settings := addSettingFlags(cmd, s.Tree(), "model-hz", "throttle-hz", "offset-ms", "late-window-ms", "policy", "out",
		"format", "overwrite")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		start, err := time.Parse(time.RFC3339Nano, *startText)
		if err != nil || start.Unix() < 0 || start.Year() >= lastYear {
			return usagef("--start: %.80q is not a time such as 2026-01-01T12:00:00Z, from 1970 to %d", *startText, lastYear-1)
		}
		if err := settings.load(s); err != nil {
			return err
		}
		if len(recordTargets(s.Tree())) == 0 {
			if err := s.Tree().Set(record.OutPath, props.Of("-")); err != nil {
				return err
			}
		}
		in, name, err := openScript(cmd, args[0], recordTargets(s.Tree()))
		if err != nil {
			return feature.BadInput(err)
		}
		defer in.Close()
		console, err := openConsole(cmd)
		if err != nil {
			return err
		}
		defer console.close()

		if file := s.Tree().Get(autosave.FilePath).String(); file != "" {
			console.log.Warn().Str("file", file).Msg("simulate neither restores nor saves the state file")
			if err := s.Tree().Set(autosave.FilePath, props.Of("")); err != nil {
				return err
			}
		}
		host := scripted.New(start)
		options := session.Options{Log: &console.log, Stdout: cmd.OutOrStdout(), Host: host}
		if err := s.Start(cmd.Context(), options); err != nil {
			return err
		}
		script := workload.NewReader(in, name)
		script.App, script.Warn = *app, func(text string) { console.log.Warn().Msg(text) }
		return interruptible(cmd.Context(), func() error {
			return errors.Join(simulate(cmd.Context(), s, host, script, console.log), s.Close())
		})
	}
	return cmd
}

// openScript returns a reader that ends with the command's context, even in the middle of a read.
func openScript(cmd *cobra.Command, path string, outputs []string) (in io.ReadCloser, name string, err error) {
	source, name := io.NopCloser(cmd.InOrStdin()), "stdin"
	file, _ := cmd.InOrStdin().(*os.File)
	if path != "-" {
		if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			// Opening it waits for a writer, which must not keep Ctrl-C waiting.
			return readAside(cmd.Context(), func() (io.ReadCloser, error) { return os.Open(path) }), path, nil
		}
		if file, err = os.Open(path); err != nil {
			return nil, "", usagef("%s: %w", path, netio.Cause(err))
		}
		source, name = file, path
	}
	if info, err := file.Stat(); err == nil {
		isOutput := func(output string) bool {
			other, err := os.Stat(output)
			return err == nil && info.Mode().IsRegular() && os.SameFile(info, other)
		}
		if info.IsDir() {
			err = usagef("%s is a directory", name)
		} else if slices.ContainsFunc(outputs, isOutput) {
			err = usagef("%s is both the input and an output", name)
		}
		if err != nil {
			source.Close()
			return nil, "", err
		}
	}
	return readAside(cmd.Context(), func() (io.ReadCloser, error) { return source, nil }), name, nil
}

func readAside(ctx context.Context, open func() (io.ReadCloser, error)) io.ReadCloser {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Canceled) })
	go func() {
		source, err := open()
		if err == nil {
			defer source.Close()
			_, err = io.Copy(writer, source)
		}
		writer.CloseWithError(netio.Cause(err))
	}()
	return reader
}

// interruptible returns work's error, unless ctx ends first. Work that is stuck on
// an output then gets a moment to flush, and is left behind.
func interruptible(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(3 * time.Second):
		}
	}
	if err == nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

func simulate(ctx context.Context, s *session.Session, host *scripted.Host, script *workload.Reader,
	log zerolog.Logger) error {
	for f := range s.Frames(ctx) {
		for {
			step, err := script.Next()
			if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
				return nil
			} else if err != nil {
				return feature.BadInput(err)
			}
			if step.Write == "" {
				if f.Instant.Add(step.Work).Time().Year() >= lastYear {
					return usagef("%s: the clock would reach the year %d, which is the limit", script.Place(), lastYear)
				}
				host.Sleep(step.Work)
				break
			}
			if err := scriptedWrite(s.Tree(), script.Place(), step.Write, log); err != nil {
				return feature.BadInput(err)
			}
		}
	}
	return nil
}

func scriptedWrite(tree *props.Tree, place, text string, log zerolog.Logger) error {
	flag, err := load.ParseFlag(place, text)
	if err != nil {
		return err
	}
	if node, err := tree.Find(flag.Path); err == nil && node.Set(props.Untyped(flag.Values[0])) == nil {
		return nil
	}
	// The loader is slower, but knows other spellings and explains a refusal.
	loaded, err := load.Into(tree, load.Sources{Flags: []load.Flag{flag}})
	if err != nil {
		return err
	}
	for _, warning := range loaded.Warnings {
		log.Warn().Msg(warning)
	}
	return nil
}
