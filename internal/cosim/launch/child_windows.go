package launch

import (
	"os"
	"os/exec"
	"os/signal"

	"golang.org/x/sys/windows"
)

// A child is the program in a job object, so that all that it starts can be ended with it.
// It shares this process's console, and gets Ctrl-C from there.
type child struct {
	cmd        *exec.Cmd
	job        windows.Handle
	interrupts chan os.Signal
}

func startChild(cmd *exec.Cmd) (*child, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		_ = windows.CloseHandle(job) // The first error matters.
		return nil, err
	}
	// Outside the job, the program itself can still be ended.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	c := &child{cmd: cmd, job: job, interrupts: make(chan os.Signal, 1)}
	signal.Notify(c.interrupts, os.Interrupt)
	return c, nil
}

func (c *child) wait() int {
	_ = c.cmd.Wait() // The status is read from ProcessState.
	return c.cmd.ProcessState.ExitCode()
}

// Windows has no gentle way to end any program.
func (c *child) hangUp()    { c.kill() }
func (c *child) terminate() { c.kill() }

// kill ignores errors, which mean that the processes are gone already.
func (c *child) kill() {
	_ = windows.TerminateJobObject(c.job, 1)
	_ = c.cmd.Process.Kill()
}

func (c *child) close() {
	c.kill()
	_ = windows.CloseHandle(c.job) // The handle is valid.
	signal.Stop(c.interrupts)
}
