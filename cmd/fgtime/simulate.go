package main

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/link"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/record"
	"github.com/fgtime/fgtime/internal/workload"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// lastYear leaves room before 2262, where instants end.
const lastYear = 2250

func simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate FILE",
		Short: "Run the time manager on a scripted clock, at once",
		Long: "Run the time manager on a scripted clock, at once, and write its frame records.\n\n" +
			"A line of FILE (- is stdin) is the milliseconds of work after a frame, or /path=value to write\n" +
			"before the next frame; # starts a comment. FILE may also be a PresentMon or MangoHud CSV log.",
		Example: "  printf '5\\n30\\n1\\n1\\n' | fgtime simulate - --format csv\n  fgtime simulate capture.csv --config darkmod-uncapped",
		Args:    cobra.ExactArgs(1),
	}
	s := session.New()
	startText := cmd.Flags().String("start", "2000-01-01T00:00:00Z", "the scripted clock's first `TIME`, in RFC 3339")
	app := cmd.Flags().String("app", "", "the application to take from a PresentMon log, by `NAME`")
	settings := addSettingFlags(cmd, s.Tree(), "model-hz", "throttle-hz", "offset-ms", "late-window-ms", "policy", "out", "format", "overwrite")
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
			return part.BadInput(err)
		}
		defer in.Close()
		console, err := openConsole(cmd)
		if err != nil {
			return err
		}
		defer console.close()

		host := scripted.New(start)
		if err := s.Start(cmd.Context(), session.Options{Log: &console.log, Stdout: cmd.OutOrStdout(), Host: host}); err != nil {
			return err
		}
		script := workload.NewReader(in, name)
		script.App, script.Warn = *app, func(text string) { console.log.Warn().Msg(text) }
		return errors.Join(simulate(cmd.Context(), s, host, script, console.log), s.Close())
	}
	return cmd
}

// openScript returns a reader that ends with the command's context, even in the middle of a read.
func openScript(cmd *cobra.Command, path string, outputs []string) (in io.ReadCloser, name string, err error) {
	source, name := io.NopCloser(cmd.InOrStdin()), "stdin"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, "", usagef("%s: %w", path, link.Cause(err))
		}
		info, _ := file.Stat() // Without it, nothing is the same file.
		for _, output := range outputs {
			if other, err := os.Stat(output); err == nil && os.SameFile(info, other) {
				file.Close()
				return nil, "", usagef("%s is both the input and an output", path)
			}
		}
		source, name = file, path
	}
	reader, writer := io.Pipe()
	context.AfterFunc(cmd.Context(), func() { writer.CloseWithError(context.Canceled) })
	go func() {
		defer source.Close()
		_, err := io.Copy(writer, source)
		writer.CloseWithError(link.Cause(err))
	}()
	return reader, name, nil
}

func simulate(ctx context.Context, s *session.Session, host *scripted.Host, script *workload.Reader, log zerolog.Logger) error {
	for f := range s.Frames(ctx) {
		for {
			step, err := script.Next()
			if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
				return nil
			} else if err != nil {
				return part.BadInput(err)
			}
			if step.Write == "" {
				if f.Instant.Add(step.Work).Time().Year() >= lastYear {
					return usagef("%s: the clock would reach the year %d, which is the limit", script.Place(), lastYear)
				}
				host.Sleep(step.Work)
				break
			}
			if err := scriptedWrite(s.Tree(), script.Place(), step.Write, log); err != nil {
				return part.BadInput(err)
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
