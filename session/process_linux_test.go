package session_test

import (
	"fmt"
	"iter"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

func TestAPinnedCPULeavesTheCallersOfPullAndNextFree(t *testing.T) {
	var before, after unix.CPUSet
	must(t, unix.SchedGetaffinity(0, &before))
	cpu := 0
	for !before.IsSet(cpu) {
		cpu++
	}
	s := started(t, fmt.Sprint("sim/time/process/cpu: ", cpu), session.Options{})
	// The runtime ends the process if a coroutine yields with its thread still locked.
	pull, stop := iter.Pull(s.Frames(t.Context()))
	defer stop()
	pull()
	second, _ := pull()
	third := next(t, s).Number
	must(t, unix.SchedGetaffinity(0, &after))
	if second.Number != 1 || third != 2 || after != before {
		t.Errorf("frames %d and %d, and %d CPUs of %d", second.Number, third, after.Count(), before.Count())
	}
}

func TestAProgramMayKeepSIGHUP(t *testing.T) {
	short.Skip(t)
	file := filepath.Join(t.TempDir(), "rig.yaml")
	must(t, os.WriteFile(file, []byte("sim: {speed-up: 1}\n"), 0o600))
	own := make(chan os.Signal, 1)
	signal.Notify(own, syscall.SIGHUP)
	defer signal.Stop(own)
	start := func(opts session.Options) *session.Session {
		s := session.New()
		must(t, s.Load(load.Sources{File: file}))
		must(t, s.Start(t.Context(), opts))
		t.Cleanup(func() { s.Close() })
		return s
	}
	declines, takes := start(session.Options{NoSIGHUP: true}), start(session.Options{})
	for reloads := range int64(2) {
		must(t, syscall.Kill(os.Getpid(), syscall.SIGHUP))
		<-own
		for takes.Tree().Get("/sim/time/reload/count").Int() == reloads {
			time.Sleep(10 * time.Millisecond)
		}
	}
	shows(t, declines, "/sim/time/reload/count=0")
}
