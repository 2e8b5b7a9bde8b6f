//go:build unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// The test starts itself again, to run main beside a goroutine that panics at SIGUSR1.
func TestAPanicIsNotTakenForBadUsage(t *testing.T) {
	const marker = "PANIC_TEST_CHILD"
	if os.Getenv(marker) != "" {
		trigger := make(chan os.Signal, 1)
		signal.Notify(trigger, syscall.SIGUSR1)
		go func() { panic(<-trigger) }()
		os.Args = []string{"fgtime", "run"}
		main()
	}
	if testing.Short() {
		t.Skip("it runs a session in real time")
	}
	cmd := exec.Command(os.Args[0], "-test.run", t.Name())
	cmd.Env = append(os.Environ(), marker+"=1")
	cmd.Dir = t.TempDir() // A core file may be written.
	p := rig.StartCommand(t, cmd)
	p.AwaitLog("running")
	p.Signal(syscall.SIGUSR1)
	p.Wait()
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signal() != syscall.SIGABRT || !strings.Contains(p.Stderr(), "panic: ") {
		t.Errorf("%v: %s", cmd.ProcessState, p.Stderr())
	}
}
