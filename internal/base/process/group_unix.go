//go:build unix

package process

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Signals are those that the parent of a child in the foreground should catch and pass on.
var Signals = []os.Signal{
	unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP, unix.SIGCONT,
	unix.SIGWINCH,
}

// A group is a program in a process group of its own. So a signal reaches it once, whether it comes
// from the terminal or through this process, and all that it starts can be ended with it.
type group struct {
	cmd      *exec.Cmd
	pid      int
	terminal *terminal // nil unless the child is in the foreground of a controlling terminal
	guard    *guard    // nil if the child outlives this process

	mu      sync.Mutex
	adopted []int
}

func startGroup(cmd *exec.Cmd, options Options) (*group, error) {
	g := &group{cmd: cmd}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.ExtraFiles = options.Pipes
	for i := range options.Pipes {
		cmd.Args = append(cmd.Args, strconv.Itoa(3+i))
	}
	if !options.Outlives {
		g.guard = startGuard()
	}
	if options.Foreground {
		g.terminal = openTerminal()
		// A child must not inherit that SIGTTOU is ignored, as it is after an earlier one.
		signal.Notify(make(chan os.Signal, 1), unix.SIGTTOU)
	}
	// In a pipeline the terminal stays with the other commands, until the program asks for it.
	if g.terminal.heldBy(ownGroup()) && IsTerminal(cmd.Stdin) && IsTerminal(cmd.Stdout) {
		cmd.SysProcAttr.Foreground, cmd.SysProcAttr.Ctty = true, g.terminal.fd
		g.terminal.lent = true
	}
	err := cmd.Start()
	if options.Foreground {
		signal.Ignore(unix.SIGTTOU) // This process logs to the terminal, and takes it back, from the background.
	}
	if err != nil {
		g.terminal.close()
		g.guard.dismiss()
		return nil, err
	}
	g.pid = cmd.Process.Pid
	g.guard.watch([]int{g.pid})
	return g, nil
}

// Adopt names the other process groups that the program has made, which then end with the child. It replaces
// the groups of an earlier call.
func (c *Child) Adopt(groups []int) {
	g := c.group
	g.mu.Lock()
	defer g.mu.Unlock()
	g.adopted = slices.Clone(groups)
	g.guard.watch(append([]int{g.pid}, groups...))
}

// signal reports whether any process was there to get it.
func (g *group) signal(sig syscall.Signal) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	found := unix.Kill(-g.pid, sig) == nil
	for _, other := range g.adopted {
		found = unix.Kill(-other, sig) == nil || found
	}
	return found
}

func (g *group) forward(sig os.Signal) {
	switch sig := sig.(syscall.Signal); sig {
	case unix.SIGUSR1, unix.SIGUSR2:
		_ = unix.Kill(g.pid, sig) // The program may have just exited.
	case unix.SIGCONT:
		// With a terminal, followStop continues the program.
		if g.terminal == nil {
			g.signal(sig)
		}
	case unix.SIGTSTP, unix.SIGWINCH:
		g.signal(sig)
	default:
		g.signal(sig)
		g.signal(unix.SIGCONT) // A stopped process leaves a signal pending.
	}
}

func (g *group) terminate() { g.forward(unix.SIGTERM) }

func (g *group) kill() {
	g.signal(unix.SIGKILL)
	g.mu.Lock()
	defer g.mu.Unlock()
	_ = g.cmd.Process.Kill() // It may have left its group, or be gone already.
}

// wait calls wait4 itself, since package exec does not tell of a stop.
func (g *group) wait() Status {
	for {
		var status unix.WaitStatus
		_, err := unix.Wait4(g.pid, &status, unix.WUNTRACED, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return Status{Code: 1}
		case status.Stopped():
			g.followStop(status.StopSignal())
		case status.Signaled():
			return Status{Code: 128 + int(status.Signal()), Signal: status.Signal()}
		default:
			return Status{Code: status.ExitStatus()}
		}
	}
}

// followStop does a shell's job control for the program. SIGSTOP, as from a debugger, stops the program alone.
func (g *group) followStop(sig syscall.Signal) {
	if g.terminal == nil || sig == unix.SIGSTOP {
		return
	}
	wantsTerminal := sig != unix.SIGTSTP
	if !wantsTerminal || !g.terminal.heldBy(ownGroup()) {
		wantsTerminal = wantsTerminal || g.terminal.lent
		g.terminal.takeBack()
		stopOwnJob()
	}
	if wantsTerminal && g.terminal.heldBy(ownGroup()) {
		g.terminal.lend(g.pid)
	}
	g.signal(unix.SIGCONT)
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
func (g *group) close() {
	g.terminate()
	for deadline := time.Now().Add(leftoverTime); g.signal(0); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			g.signal(unix.SIGKILL)
			break
		}
	}
	g.guard.dismiss()
	g.terminal.close()
	// The status is taken already. This waits for the copying of any stream that is not a file.
	_ = g.cmd.Wait()
	// Wait has found no process, so it has kept its handle open. A kill must not see the release half done.
	g.mu.Lock()
	defer g.mu.Unlock()
	_ = g.cmd.Process.Release() // It fails only on Windows.
}
