//go:build peers && linux && amd64

package platforms_test

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestWindowsUnderWine(t *testing.T) { check(t, startWine(t)) }

func TestArm64UnderQemu(t *testing.T) {
	// Emulation is some 20 times slower, so it leaves out the tests that take seconds natively.
	// A -skip flag also replaces the one by which -short leaves out the examples.
	const skip = "-skip=^Example|^Test(Accuracy|NewSourceDoesNotShake|FiveHundredMembers|AnyTroubleEndsInUnity|" +
		"AThousandSingleSteps|FourPlayersAgreeOn100000|Size$|YAMLAliasesCannotMultiply|MemoryDoesNotGrow)"
	t.Setenv("RAPID_CHECKS", "25")
	t.Setenv("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu") // fgtime-fmu links to the C library.
	check(t, platform{
		goos: "linux", goarch: "arm64", cc: "aarch64-linux-gnu-gcc", runner: "qemu-aarch64", testFlags: []string{skip},
	})
}

func check(t *testing.T, p platform) {
	binary := filepath.Join(t.TempDir(), "fgtime.exe")
	run(t, p.goCommand(t, "build", "-o", binary, "./cmd/fgtime"))
	machine := syncrig.Machine{p.runner}

	t.Run("ShortTests", func(t *testing.T) {
		flags := []string{"-short", "-vet=off", "-ldflags=-s", "-exec", p.runner}
		t.Log(run(t, p.goCommand(t, "test", slices.Concat(flags, p.testFlags, unitPackages(t, p))...)))
	})
	t.Run("ClosedPipe", func(t *testing.T) { closePipe(t, machine, binary) })
	t.Run("ClockPage", func(t *testing.T) { readClockPage(t, p, binary) })
	if p.goos == "windows" {
		t.Run("FMU", func(t *testing.T) { stepOurFMU(t, p, binary) })
	}
	t.Run("JoinsLinux", func(t *testing.T) {
		founder := syncrig.Start(t, "--group", "0", "--member-name", "a")
		shareTime(t, founder, machine.StartBinary(t, binary, joining(founder)...))
	})
	t.Run("LinuxJoins", func(t *testing.T) {
		founder := machine.StartBinary(t, binary, "--group", "0", "--member-name", "a")
		shareTime(t, founder, syncrig.Start(t, joining(founder)...))
	})
}

// unitPackages leaves out the end-to-end packages, which need the go command and have little to run under -short.
func unitPackages(t *testing.T, p platform) []string {
	list, err := p.goCommand(t, "list", "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Fields(string(list)), func(path string) bool {
		name, endToEnd := strings.CutPrefix(path, rig.Module+"/tests/")
		return endToEnd && name != "released"
	})
}

// closePipe does what "fgtime run --out - | head -1" does.
func closePipe(t *testing.T, machine syncrig.Machine, binary string) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := machine.Command(binary, "run", "--out", "-")
	cmd.Stdout = w
	p := rig.StartCommand(t, cmd)
	w.Close()
	if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
		t.Fatalf("no record came: %v", err)
	}
	r.Close()
	if status := p.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

// joining returns the flags for a member whose own clock is wrong.
func joining(founder *syncrig.Session) []string {
	return syncrig.Wrong("--join", founder.Address("group"), "--member-name", "b")
}

func shareTime(t *testing.T, founder, joiner *syncrig.Session) {
	syncrig.AwaitGroup(2, "a", founder, joiner)
	joiner.AwaitError(0)
	joiner.Do("set", "/sim/speed-up", "2")
	rig.Eventually(t, "the speed-up", func() bool { return founder.Do("get", "/sim/speed-up") == "2" })
	syncrig.AwaitAgreement(founder, joiner)
	founder.Do("set", "/sim/freeze/clock", "true")
	joiner.Await("the pause", func(f syncrig.Frame) bool { return f.Paused })
	syncrig.AwaitAgreement(founder, joiner)
}
