//go:build unix

// Package launch_test runs shell scripts under "fgtime run --". tests/peers/launch has the preloaded library.
package launch_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const endWait = "/sim/time/stepped/end-wait-sec"

func launching(script string, flags ...string) []string {
	return append(append([]string{"run", "--no-preload"}, flags...), "--", "sh", "-c", script)
}

func awaitOutput(t *testing.T, p *rig.Process, text string) {
	t.Helper()
	rig.Eventually(t, "the output "+text, func() bool { return strings.Contains(p.Stdout(), text) })
}

// running reports whether a process exists. A zombie, which waits for an init that may never reap it, does not count.
func running(pid string) bool {
	if runtime.GOOS != "linux" {
		return exec.Command("kill", "-0", pid).Run() == nil
	}
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestTheProgramGetsALivePageItsStreamsAndArguments(t *testing.T) {
	script := `head -c 8 "$FGTIME_PAGE"; echo; echo "$FGTIME_PAGE"; cat
		echo "$0|$1|$LD_PRELOAD"; echo oops >&2; exit 7`
	t.Setenv("LD_PRELOAD", "")
	p := rig.Run(t, "typed\n", append(launching(script), "two words", "--frames=$HOME")...)
	lines := strings.Split(p.Stdout(), "\n")
	if p.Wait() != 7 || len(lines) != 5 || lines[0] != "FGTIMEPG" || lines[2] != "typed" ||
		lines[3] != "two words|--frames=$HOME|" || !strings.Contains(p.Stderr(), "oops") {
		t.Fatalf("status %d, output %q", p.Wait(), lines)
	}
	if _, err := os.Stat(filepath.Dir(lines[1])); !os.IsNotExist(err) {
		t.Errorf("the page's folder is left: %v", err)
	}
}

func TestANamedPageIsFoundFromAnyFolderAndStays(t *testing.T) {
	binary := rig.Binary(t)
	t.Chdir(t.TempDir())
	// The inner fgtime must not take FGTIME_PAGE for a misspelt setting.
	script := `cd / && test -s "$FGTIME_PAGE" && '` + binary + `' run --frames 1`
	p := rig.Run(t, "", launching(script, "--clock-page", "page")...)
	if _, err := os.Stat("page"); p.Wait() != 0 || err != nil || strings.Contains(p.Stderr(), "WRN") {
		t.Errorf("status %d; %v", p.Wait(), err)
	}
}

func TestEachSignalReachesTheProgramOnceAndTheSessionGoesOn(t *testing.T) {
	p := rig.Start(t, launching(`for s in INT TERM HUP QUIT USR1 USR2; do trap "echo $s" $s; done; trap 'exit 5' WINCH
		echo ready; while :; do sleep 1 & wait; done`)...)
	want := "ready\n"
	for name, sig := range map[string]syscall.Signal{
		"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "QUIT": syscall.SIGQUIT,
		"USR1": syscall.SIGUSR1, "USR2": syscall.SIGUSR2,
	} {
		for range 2 {
			awaitOutput(t, p, want)
			p.Signal(sig)
			want += name + "\n"
		}
	}
	awaitOutput(t, p, want)
	if strings.Contains(p.Stderr(), "summary") {
		t.Error("the session ended before the program")
	}
	p.Signal(syscall.SIGWINCH)
	if p.Wait() != 5 || p.Stdout() != want {
		t.Errorf("status %d, output %q, want %q", p.Wait(), p.Stdout(), want)
	}
}

func TestDeathByASignalGives128PlusItsNumber(t *testing.T) {
	// fgtime itself survives SIGPIPE, and the program must not inherit that.
	if p := rig.Run(t, "", launching("kill -PIPE $$")...); p.Wait() != 128+int(syscall.SIGPIPE) {
		t.Errorf("status %d", p.Wait())
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	for name, script := range map[string]string{
		"by a program that exits":       `sleep 1000 & echo $!`,
		"when the session ends first":   `sleep 1000 & echo $! $$; wait`,
		"by one that ignores SIGTERM":   `trap '' TERM; sleep 1000 & echo $! $$; wait`,
		"by one whose child ignores it": `trap '' TERM; sleep 1000 & echo $!`,
		"by one that is stopped":        `echo $$; kill -STOP $$`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := rig.Run(t, "", launching(script, "--duration", "2s", "--prop", endWait+"=0.1")...)
			pids := strings.Fields(p.Stdout())
			if p.Wait() != 0 || len(pids) == 0 {
				t.Fatalf("status %d, output %q", p.Wait(), p.Stdout())
			}
			for _, pid := range pids {
				rig.Eventually(t, "the end of process "+pid, func() bool { return !running(pid) })
			}
		})
	}
}

func TestAFailedStartLaunchesNothingAndLeavesNoFile(t *testing.T) {
	rig.Binary(t)
	scratch := t.TempDir()
	t.Setenv("XDG_RUNTIME_DIR", scratch)
	notes, noProgram := rig.File(t, "notes", "text"), rig.File(t, "data", "\x00\x01")
	if err := os.Chmod(noProgram, 0o700); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		`cannot launch "no-such-program"`: {"run", "--", "no-such-program"},
		"permission denied":               {"run", "--", notes},
		"exec format error":               {"run", "--no-preload", "--", noProgram},
		"goes after --":                   {"run", "sh"},
		"no program":                      {"run", "--"},
		"not a clock page":                launching("echo ran", "--clock-page", notes),
		"--overwrite":                     launching("echo ran", "--out", notes),
	} {
		if p := rig.Run(t, "", args...); p.Wait() != 2 || p.Stdout() != "" || !strings.Contains(p.Stderr(), want) {
			t.Errorf("%v: status %d, %s", args, p.Wait(), p.Stderr())
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAProgramThatKeepsTheHostsClocksIsNamed(t *testing.T) {
	binary := rig.Binary(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("CC", "no-such-compiler")
	reasons := map[string][]string{"no C compiler": {"sh", "-c", ":"}, "statically|a Go program": {binary, "version"}}
	for reason, command := range reasons {
		p := rig.Run(t, "", append([]string{"run", "--"}, command...)...)
		p.AwaitLog("gets only the clock page: .*(" + reason + "|only on Linux)")
		if p.Wait() != 0 {
			t.Errorf("%s: status %d", command[0], p.Wait())
		}
	}
}
