package rig

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Process is a program that a test started. It is killed when the test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr transcript
	exited         chan struct{}
}

// Start runs fgtime in the background.
func Start(t testing.TB, args ...string) *Process {
	t.Helper()
	return StartCommand(t, exec.Command(Binary(t), args...))
}

// Run runs fgtime to its end, with stdin as its input.
func Run(t testing.TB, stdin string, args ...string) *Process {
	t.Helper()
	cmd := exec.Command(Binary(t), args...)
	cmd.Stdin = strings.NewReader(stdin)
	p := StartCommand(t, cmd)
	p.Wait()
	return p
}

// StartCommand runs any program in the background, and records whichever of its
// outputs are not set.
func StartCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	cmd.WaitDelay = time.Second
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // The status is read from ProcessState.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if log := p.Stderr(); t.Failed() && log != "" {
			t.Logf("%s wrote:\n%s", cmd, log[max(0, len(log)-4000):])
		}
	})
	return p
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stdout returns the output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the log so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Signal sends a signal.
func (p *Process) Signal(sig os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(sig); err != nil {
		p.t.Fatal(err)
	}
}

// Kill ends the process at once, if it is still running, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end and returns its exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%s did not end", p.cmd)
	}
	return p.cmd.ProcessState.ExitCode()
}

// CPUTime waits for the process to end and returns what it used.
func (p *Process) CPUTime() time.Duration {
	p.t.Helper()
	p.Wait()
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// AwaitLog waits until the log matches pattern, and returns the last group of the match.
func (p *Process) AwaitLog(pattern string) string {
	p.t.Helper()
	re := regexp.MustCompile(pattern)
	var match []string
	Eventually(p.t, "a log line like "+pattern, func() bool {
		exited := p.Exited()
		if match = re.FindStringSubmatch(p.Stderr()); match == nil && exited {
			p.t.Fatalf("%s ended without logging %s", p.cmd, pattern)
		}
		return match != nil
	})
	return match[len(match)-1]
}

// Address returns where a service such as "telnet" listens. Give fgtime port 0
// and ask here, so that tests never race for a port.
func (p *Process) Address(service string) string {
	p.t.Helper()
	return p.AwaitLog(`listening address=(\S+) service=` + service + `\s`)
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *transcript) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *transcript) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
