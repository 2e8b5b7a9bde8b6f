//go:build unix

package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A child is the program in a process group of its own. So a signal reaches it once, whether it comes
// from the terminal or through this process, and all that it starts can be ended with it.
type child struct {
	cmd      *exec.Cmd
	pid      int
	terminal *terminal // nil without a controlling terminal
	signals  chan os.Signal
}

func startChild(cmd *exec.Cmd) (*child, error) {
	c := &child{cmd: cmd, terminal: openTerminal(), signals: make(chan os.Signal, 16)}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// In a pipeline the terminal stays with the other commands, until the program asks for it.
	if c.terminal.heldBy(ownGroup()) && isTerminal(cmd.Stdin) && isTerminal(cmd.Stdout) {
		cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = true, c.terminal.fd
		c.terminal.lent = true
	}
	for _, sig := range []os.Signal{
		unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP, unix.SIGWINCH,
	} {
		if !signal.Ignored(sig) {
			signal.Notify(c.signals, sig)
		}
	}
	if c.terminal == nil {
		// With a terminal, followStop continues the program.
		signal.Notify(c.signals, unix.SIGCONT)
	}
	err := cmd.Start()
	// This process logs to the terminal, and takes it back, from the background. The program must not inherit this.
	signal.Ignore(unix.SIGTTOU)
	if err != nil {
		signal.Stop(c.signals)
		c.terminal.close()
		return nil, err
	}
	c.pid = cmd.Process.Pid
	go c.forward()
	return c, nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (c *child) forward() {
	for sig := range c.signals {
		switch sig := sig.(syscall.Signal); sig {
		case unix.SIGUSR1, unix.SIGUSR2:
			_ = unix.Kill(c.pid, sig) // The program may have just exited.
		case unix.SIGTSTP, unix.SIGCONT, unix.SIGWINCH:
			c.signalGroup(sig)
		default:
			c.signalToEnd(sig)
		}
	}
}

// signalGroup reports whether the group still has a process.
func (c *child) signalGroup(sig syscall.Signal) bool { return unix.Kill(-c.pid, sig) == nil }

// signalToEnd also continues the group, because a stopped process leaves a signal pending.
func (c *child) signalToEnd(sig syscall.Signal) {
	c.signalGroup(sig)
	c.signalGroup(unix.SIGCONT)
}

func (c *child) hangUp()    { c.signalToEnd(unix.SIGHUP) }
func (c *child) terminate() { c.signalToEnd(unix.SIGTERM) }

func (c *child) kill() {
	c.signalGroup(unix.SIGKILL)
	_ = c.cmd.Process.Kill() // It may have left its group, or be gone already.
}

// wait returns the exit status. It calls wait4 itself, since package exec does not tell of a stop.
func (c *child) wait() int {
	for {
		var status unix.WaitStatus
		_, err := unix.Wait4(c.pid, &status, unix.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 1
		case status.Stopped():
			c.followStop(status.StopSignal())
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

// followStop does a shell's job control for the program. SIGSTOP, as from a debugger, stops the program alone.
func (c *child) followStop(sig syscall.Signal) {
	if c.terminal == nil || sig == unix.SIGSTOP {
		return
	}
	wantsTerminal := sig != unix.SIGTSTP
	if !wantsTerminal || !c.terminal.heldBy(ownGroup()) {
		wantsTerminal = wantsTerminal || c.terminal.lent
		c.terminal.takeBack()
		stopOwnJob()
	}
	if wantsTerminal && c.terminal.heldBy(ownGroup()) {
		c.terminal.lend(c.pid)
	}
	c.signalGroup(unix.SIGCONT)
}

// stopOwnJob returns when the shell continues the job. It uses SIGTTIN, because SIGTSTP is being forwarded.
// The kernel discards that signal if no shell is there to continue the job, and the wait then runs out.
func stopOwnJob() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	_ = unix.Kill(0, unix.SIGTTIN) // A process may always signal its own group.
	select {
	case <-continued:
	case <-time.After(time.Second):
	}
}

// close ends what the program has left running.
func (c *child) close() {
	c.terminate()
	for deadline := time.Now().Add(leftoverTime); c.signalGroup(0); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.signalGroup(unix.SIGKILL)
			break
		}
	}
	signal.Stop(c.signals)
	close(c.signals)
	c.terminal.close()
	// The status is taken already. This waits for the copying of any stream that is not a file.
	_ = c.cmd.Wait()
}
