// Package process is the one way to start, watch and end another program.
//
// A child is a program together with all that it starts: a process group, or on Windows a job. When the program
// exits, the rest is ended. If this process is killed, all of it is ended too.
package process

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/term"
)

const (
	// stopTime is how long a program has between SIGTERM and SIGKILL.
	stopTime = 5 * time.Second
	// leftoverTime is the same for what a program leaves running, and for a child whose parent was killed.
	leftoverTime = 2 * time.Second
	// outputTime is how long a process that has left the group may keep the child's output open.
	outputTime = time.Second
	// maxLine is where a longer line of output is split.
	maxLine = 64 << 10
)

// Options say how a child is joined to this process.
type Options struct {
	// Lines, if set, gets each line of the child's standard output and error. It must not keep the bytes.
	Lines func([]byte)
	// Pipes are inherited by the child, and their numbers are added to its arguments.
	Pipes []*os.File
	// Foreground gives the child this process's terminal, with a shell's job control.
	Foreground bool
	// Outlives leaves the child running if this process is killed.
	Outlives bool
}

// A Status says how a program ended.
type Status struct {
	// Code is the exit status as a shell gives it: 128 plus the number of a signal that ended the program.
	Code int
	// Signal is that signal, or 0.
	Signal syscall.Signal
}

func (s Status) String() string {
	if s.Signal != 0 {
		return "signal: " + s.Signal.String()
	}
	return fmt.Sprint("exit status ", s.Code)
}

// A Child is a program that was started. Any goroutine may call its methods.
type Child struct {
	// Pid is the program's process ID.
	Pid int

	group        *group
	status       Status
	exited, done chan struct{}
}

// Start starts cmd, which the child then owns.
func Start(cmd *exec.Cmd, options Options) (*Child, error) {
	finishReading := func() {}
	if options.Lines != nil {
		output, theirs, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer theirs.Close()
		cmd.Stdout, cmd.Stderr = theirs, theirs
		finishReading = readLines(output, options.Lines)
	}
	cmd.WaitDelay = outputTime
	g, err := startGroup(cmd, options)
	if err != nil {
		return nil, rootCause(err)
	}
	c := &Child{Pid: cmd.Process.Pid, group: g, exited: make(chan struct{}), done: make(chan struct{})}
	go func() {
		c.status = g.wait()
		close(c.exited)
		g.close()
		finishReading()
		close(c.done)
	}()
	return c, nil
}

// Find returns the file that a command names. Its error is the bare cause, as that of [Start] is.
func Find(command string) (string, error) {
	path, err := exec.LookPath(command)
	return path, rootCause(err)
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// readLines reads output on a goroutine, and returns a function that waits for the last line.
func readLines(output *os.File, each func([]byte)) (finish func()) {
	read := make(chan struct{})
	go func() {
		defer close(read)
		defer output.Close()
		for lines := bufio.NewReaderSize(output, maxLine); ; {
			line, _, err := lines.ReadLine()
			if err != nil {
				return
			}
			each(line)
		}
	}()
	return func() {
		defer time.AfterFunc(outputTime, func() { output.Close() }).Stop()
		<-read
	}
}

// Exited is closed when the program has exited.
func (c *Child) Exited() <-chan struct{} { return c.exited }

// Status waits for the program to exit.
func (c *Child) Status() Status {
	<-c.exited
	return c.status
}

// Wait waits until all of the child has ended, and its output has been read.
func (c *Child) Wait() Status {
	<-c.done
	return c.status
}

// ExitsWithin waits at most that long for the program to exit, and reports whether it has.
func (c *Child) ExitsWithin(limit time.Duration) bool {
	select {
	case <-c.exited:
	case <-time.After(limit):
	}
	return c.hasExited()
}

func (c *Child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// Signal passes a signal on to the child. Windows has only Ctrl-C, which the child gets from the console.
func (c *Child) Signal(sig os.Signal) {
	if !c.hasExited() {
		c.group.forward(sig)
	}
}

// Terminate asks the child to end, and kills it 5 s later. It does not wait. Windows kills it at once.
func (c *Child) Terminate() {
	if c.hasExited() {
		return
	}
	c.group.terminate()
	go func() {
		if !c.ExitsWithin(stopTime) {
			c.Kill()
		}
	}()
}

// Kill ends the child at once. It does not wait.
func (c *Child) Kill() {
	if !c.hasExited() {
		c.group.kill()
	}
}

// IsTerminal reports whether a command's input or output is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
