package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/process"
)

const (
	// startedPrefix begins the line with which a child tells its address in the group.
	startedPrefix = "fgtime-started "
	// errorPrefix begins the last words of a command that fails.
	errorPrefix = "fgtime: "
	// stopPatience is how long members get to end in order. Their models may take 30 s for a backlog.
	stopPatience = 45 * time.Second
)

// A rigError is the failure of a rehearsal's members. Its exit status is the highest of theirs.
type rigError struct {
	error
	code int
}

// A child is one member of a rehearsal. It is the writer of that member's stderr.
type child struct {
	name, label string
	log         io.Writer
	process     *process.Child
	// stop is the member's stdin. Closing it asks the member to stop the rig.
	stop io.Closer
	// address takes the member's address in the group, once it has started.
	address chan string
	// endedRig says that it was the first to exit.
	endedRig atomic.Bool

	mu      sync.Mutex
	partial []byte
	reason  []string
}

// runChildren runs the command line once more for each member, and ends them all when one ends.
func runChildren(cmd *cobra.Command, names []string) error {
	console, err := openConsole(cmd)
	if err != nil {
		return err
	}
	defer console.close()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // The rig outlasts a reader of its log.
	ending := make(chan struct{})
	var once sync.Once
	end := func() { once.Do(func() { close(ending) }) }
	endOnHangUp(cmd.Context(), end, cmd.ErrOrStderr(), false)

	var children []*child
	var founder string
	width := len(slices.MaxFunc(names, func(a, b string) int { return len(a) - len(b) }))
	for _, name := range names {
		c := &child{name: name, label: fmt.Sprintf("%-*s | ", width, name), log: console, address: make(chan string, 1)}
		exited := func() {
			once.Do(func() {
				c.endedRig.Store(true)
				close(ending)
			})
		}
		if err = c.start(founder, cmd.OutOrStdout(), exited); err != nil {
			end()
			break
		}
		children = append(children, c)
		if founder != "" {
			continue
		}
		select {
		case founder = <-c.address:
			continue
		case <-ending:
		case <-cmd.Context().Done():
		}
		break
	}
	select {
	case <-ending:
	case <-cmd.Context().Done():
	}
	return errors.Join(err, endChildren(children))
}

func (c *child) start(founder string, stdout io.Writer, exited func()) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	flags := []string{"--" + rehearseFlag + "=" + c.name, "--" + founderFlag + "=" + founder}
	member := exec.Command(self, append(flags, os.Args[1:]...)...)
	member.Stdin, member.Stdout, member.Stderr, c.stop = theirs, stdout, c, ours
	if c.process, err = process.Start(member, process.Options{}); err != nil {
		return errors.Join(fmt.Errorf("cannot start the member %s: %w", c.name, err), ours.Close())
	}
	go func() {
		<-c.process.Exited()
		exited()
	}()
	return nil
}

// endChildren stops the rig, waits for every member, and returns their failures. The cause of the others comes last.
func endChildren(children []*child) error {
	for _, c := range children {
		c.stop.Close()
		defer time.AfterFunc(stopPatience, c.process.Terminate).Stop()
	}
	slices.SortStableFunc(children, func(a, b *child) int { return a.blame() - b.blame() })
	var failed rigError
	for _, c := range children {
		status := c.process.Wait()
		if status.Code == 0 {
			continue
		}
		c.mu.Lock()
		reason := strings.Join(c.reason, "\n")
		c.mu.Unlock()
		if reason == "" {
			reason = status.String()
		}
		failed.error = errors.Join(failed.error, fmt.Errorf("the member %s failed: %s", c.name, reason))
		failed.code = max(failed.code, status.Code)
	}
	if failed.error == nil {
		return nil
	}
	return failed
}

// blame waits for the member, and says how likely its failure is to have caused the others'.
// One that could not start counts most, since a member that it brings down may be quicker to exit.
func (c *child) blame() int {
	switch {
	case c.process.Wait().Code == exitUsage:
		return 2
	case c.endedRig.Load():
		return 1
	}
	return 0
}

// Write takes the member's stderr, and passes on each whole line.
func (c *child) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.partial = append(c.partial, text...)
	for {
		line, rest, whole := bytes.Cut(c.partial, []byte("\n"))
		if !whole {
			return len(text), nil
		}
		c.partial = rest
		c.takeLine(string(line))
	}
}

func (c *child) takeLine(line string) {
	switch {
	case strings.HasPrefix(line, startedPrefix):
		c.address <- strings.TrimPrefix(line, startedPrefix)
	case strings.HasPrefix(line, errorPrefix), len(c.reason) > 0:
		c.reason = append(c.reason, strings.TrimPrefix(line, errorPrefix))
	case strings.HasPrefix(line, `{"`):
		// A member's name has no character that JSON would escape.
		fmt.Fprintf(c.log, "{\"from\":\"%s\",%s\n", c.name, line[1:])
	default:
		fmt.Fprintln(c.log, c.label+line)
	}
}
