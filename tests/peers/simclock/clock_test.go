//go:build peers && linux

package simclock_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

const midsummer = "/sim/time/gmt=2026-06-21T05:00:00"

// onSimTime returns the arguments that run a command on sim time. The flags are split at spaces.
func onSimTime(flags string, command ...string) []string {
	return slices.Concat(strings.Fields("run --sim-clock --http 127.0.0.1:0 --prop "+midsummer+" "+flags+" --"), command)
}

func TestEveryKindOfWaitLastsExactlyItsSimTime(t *testing.T) {
	program := compile(t, "cc", "testdata/waits.c")
	rig.Binary(t) // Go's own cache is in the same place.
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("CC", "cc -Wall -Wextra -Wshadow -Werror -fsanitize=undefined -fno-sanitize-recover=all")
	p := rig.Run(t, "", onSimTime("--fast --model-hz 59.94", program)...)
	for line := range strings.Lines(p.Stdout()) {
		if !strings.HasSuffix(line, " 7000000000\n") {
			t.Error(line)
		}
	}
	if p.Wait() != 0 || !strings.Contains(p.Stdout(), "\nspin ") {
		t.Errorf("status %d: %s%s", p.Wait(), p.Stdout(), p.Stderr())
	}
}

func TestAShellsSleepEndsTheSessionAfterExactlyThatSimTime(t *testing.T) {
	rows := t.TempDir() + "/rows.csv"
	p := rig.Run(t, "", onSimTime("--fast --model-hz 10 --format csv --record /a --prop /a=1 --out-steps "+rows,
		"sh", "-c", "sleep 3600; date -u +%FT%T.%N; exit 3")...)
	text, _ := os.ReadFile(rows)
	lines := strings.Fields(string(text))
	if p.Wait() != 3 || p.Stdout() != "2026-06-21T06:00:00.000000000\n" || len(lines) != 36002 {
		t.Errorf("status %d after %d lines of rows: %s%s", p.Wait(), len(lines), p.Stdout(), p.Stderr())
	}
}

func TestWaitsWithinOneStepEndInOrderEachAtItsOwnTime(t *testing.T) {
	p := rig.Run(t, "", onSimTime("--fast --model-hz 1", "sh", "-c",
		`for ms in 300 001 200 002; do (sleep 0.$ms; date +%N) & done; wait`)...)
	if p.Stdout() != "001000000\n002000000\n200000000\n300000000\n" {
		t.Errorf("%s%s", p.Stdout(), p.Stderr())
	}
}

func TestSingleStepsAndAResetMoveTheProgram(t *testing.T) {
	p := rig.Start(t, onSimTime("--model-hz 10 --prop /sim/freeze/clock=true", "sh", "-c",
		`trap 'sleep 0.01; echo bye; exit' TERM; while :; do date +%S.%1N; sleep 0.2 & wait; done`)...)
	awaitOutput(t, p, "00.0\n")
	command(t, p, "step", "5")
	awaitStep(t, p, 5)
	command(t, p, "reset", "--to", "30")
	awaitOutput(t, p, "30.0\n")
	p.Signal(syscall.SIGTERM)
	if p.Wait(); p.Stdout() != "00.0\n00.2\n00.4\nbye\n30.0\nbye\n" {
		t.Errorf("%s%s", p.Stdout(), p.Stderr())
	}
}

func TestAProgramThatIsStoppedOrNeverWaitsHoldsSimTimeAndIsNamed(t *testing.T) {
	for _, hang := range []string{"kill -STOP $$", "while :; do :; done"} {
		p := rig.Start(t, onSimTime("--model-hz 10", script(t, "#!/bin/sh\nsleep 0.25; "+hang))...)
		rig.Eventually(t, "the program's name in the status", func() bool {
			status := rig.Run(t, "", "status", p.Address("http"))
			return strings.Contains(status.Stdout(), "script has not answered") &&
				command(t, p, "get", "/sim/time/stepped/step") == "2"
		})
		p.Signal(syscall.SIGTERM)
		p.Wait()
	}
}

func TestASlowReaderOfItsOutputCostsTheProgramNoSimTime(t *testing.T) {
	cmd := exec.Command(rig.Binary(t), onSimTime("--fast", "sh", "-c", "head -c 1000000 /dev/zero; date +%T.%N")...)
	output, stdout, _ := os.Pipe()
	cmd.Stdout = stdout
	p := rig.StartCommand(t, cmd)
	stdout.Close()
	rig.Eventually(t, "a hold", func() bool {
		return strings.Contains(rig.Run(t, "", "status", p.Address("http")).Stdout(), "sh has not answered")
	})
	if said, _ := io.ReadAll(output); strings.Trim(string(said), "\x00") != "05:00:00.000000000\n" {
		t.Errorf("it ended at %s", strings.Trim(string(said), "\x00"))
	}
}

func TestTheEndOfSimTimeEndsTheProgramAndPassesItsOwnStatusOn(t *testing.T) {
	for text, want := range map[string]struct {
		status int
		log    string
	}{
		"sleep 9": {0, "gets SIGTERM"},
		"trap 'sleep 0.1; exit 4' TERM; sleep 9 & wait": {4, "exited with status 4"},
		"trap '' TERM; sleep 999":                       {0, "cut short"},
	} {
		if p := rig.Run(t, "", onSimTime("--fast --sim-sec 1", "sh", "-c", text)...); p.Wait() != want.status ||
			!strings.Contains(p.Stderr(), want.log) {
			t.Errorf("%s: status %d: %s", text, p.Wait(), p.Stderr())
		}
	}
}

func TestNothingOfTheProgramOutlivesAKilledSession(t *testing.T) {
	p := rig.Start(t, onSimTime("", "sh", "-c", "setsid sleep 999 & sleep 0.1; echo $! $$; sleep 999")...)
	awaitOutput(t, p, "\n")
	pids := strings.Fields(p.Stdout())
	p.Kill()
	for _, pid := range pids {
		rig.Eventually(t, "the end of process "+pid, func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

func TestAProgramThatCannotBeOnSimTimeIsAnError(t *testing.T) {
	static := compile(t, "cc", "-static", rig.File(t, "static.c", "int main(void) { return 0; }"))
	for _, program := range [][]string{
		{static}, {rig.Binary(t), "version"}, {"env", static}, {"env", "-i", rig.Binary(t), "version"},
		{script(t, "#!/bin/sh\n"+static+"; sleep 5")}, {script(t, "#!"+static)},
		{"python3", "-c", "import subprocess; subprocess.run([" + strconv.Quote(static) + "])"},
	} {
		p := rig.Run(t, "", onSimTime("--fast", program...)...)
		if p.Wait() != 2 || strings.Count(p.Stderr(), "cannot be on sim time") != 1 {
			t.Errorf("%s: status %d: %s", program, p.Wait(), p.Stderr())
		}
	}
}

func TestNamedProgramsEachHaveTheirOwnClock(t *testing.T) {
	const program = "  %s: {command: [sh, -c, 'sleep %d; echo year $(date +%%Y)'], clock: %[1]s}\n"
	config := rig.File(t, "rig.yaml", "sim/time/programs:\n"+
		fmt.Sprintf(program, "machine", 0)+fmt.Sprintf(program, "rig", 0)+fmt.Sprintf(program, "sim", 120))
	p := rig.Start(t, "run", "--config", config, "--fast", "--http", "127.0.0.1:0",
		"--prop", "/sim/time/gmt=1999-12-31T23:59:00")
	p.AwaitLog(`year 2000 .*program=sim`)
	if p.AwaitLog(`year (\d+) .*program=rig`) != p.AwaitLog(`year (\d+) .*program=machine`) {
		t.Error(p.Stderr())
	}
	// One that has finished starts again too.
	command(t, p, "reset")
	p.AwaitLog(`(?s)year 2000.*year 2000`)
}

func TestARealTimeChannelThatFeedsAModelIsNamedOnceAtAnotherSpeed(t *testing.T) {
	p := rig.Start(t, "run", "--fmu", "p="+tank(t), "--http", "127.0.0.1:0",
		"--generic", "socket,in,60,,0,udp,testdata/loop")
	warnings := func() int { return strings.Count(p.Stderr(), "use --sim-generic") }
	command(t, p, "pause")
	if warnings() != 0 {
		t.Error("a warning at speed 1")
	}
	command(t, p, "speed", "4")
	p.AwaitLog("feeds /fmu/p/u")
	p.Signal(syscall.SIGTERM)
	if p.Wait(); warnings() != 1 {
		t.Error(p.Stderr())
	}
}
