package main

import (
	"io"
	"os"
	"strings"
	"sync"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/words"
)

func addLogFlags(root *cobra.Command) {
	root.PersistentFlags().String("log-level", "info", "the least `LEVEL` to log: debug, info, warn, error or off")
	root.PersistentFlags().Bool("log-json", false, "log JSON lines")
}

// A console is stderr: log lines and, on a terminal, a status line below them.
// It queues what it is given, so that a stalled stderr blocks no caller.
type console struct {
	log      zerolog.Logger
	terminal *os.File // nil unless there can be a status line
	out      outlet.Outlet

	mu     sync.Mutex
	status string
}

const eraseLine = "\r\x1b[K"

func logLevel(cmd *cobra.Command) (zerolog.Level, error) {
	name, _ := cmd.Flags().GetString("log-level")
	level, known := map[string]zerolog.Level{
		"debug": zerolog.DebugLevel, "info": zerolog.InfoLevel, "warn": zerolog.WarnLevel,
		"error": zerolog.ErrorLevel, "off": zerolog.Disabled,
	}[strings.ToLower(name)]
	if !known {
		return level, usagef("--log-level: %.40q is not debug, info, warn, error or off", name)
	}
	return level, nil
}

// openConsole returns a command's console. Close it before returning.
func openConsole(cmd *cobra.Command) (*console, error) {
	level, err := logLevel(cmd)
	if err != nil {
		return nil, err
	}
	c := &console{out: outlet.Stream(files.Unclosed(cmd.ErrOrStderr()), &outlet.Health{})}
	var w io.Writer = c
	if asJSON, _ := cmd.Flags().GetBool("log-json"); !asJSON {
		c.terminal = terminalOf(cmd.ErrOrStderr())
		w = zerolog.ConsoleWriter{
			Out: c, TimeFormat: "15:04:05", NoColor: c.terminal == nil || os.Getenv("NO_COLOR") != "",
			FormatPrepare: func(event map[string]any) error {
				if message, ok := event[zerolog.MessageFieldName].(string); ok {
					event[zerolog.MessageFieldName] = words.Printable(message)
				}
				return nil
			},
		}
	}
	c.log = zerolog.New(w).Level(level).With().Timestamp().Logger()
	return c, nil
}

// terminalOf returns w if it is a terminal that knows escape codes.
func terminalOf(w io.Writer) *os.File {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return file
	}
	return nil
}

// Write prints whole lines above the status line.
func (c *console) Write(lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == "" {
		c.out.Send(lines)
	} else {
		c.out.Send([]byte(eraseLine + string(lines) + c.status))
	}
	return len(lines), nil
}

// setStatus replaces the status line, on a terminal. Empty text removes it.
func (c *console) setStatus(text string) {
	if c.terminal == nil {
		return
	}
	if !inForeground(c.terminal) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.status = "" // A background job must not write over the shell's prompt.
		return
	}
	if width, _, err := term.GetSize(int(c.terminal.Fd())); err == nil && width > 1 {
		runes := []rune(text)
		text = string(runes[:min(len(runes), width-1)])
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if text != c.status {
		c.status = text
		c.out.Send([]byte(eraseLine + text))
	}
}

func (c *console) close() {
	c.setStatus("")
	_ = c.out.Close() // There is nowhere left to report it.
}
