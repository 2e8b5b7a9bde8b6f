//go:build unix

package launch_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func programs(t *testing.T, lines ...string) string {
	t.Helper()
	return rig.File(t, "programs.yaml", "sim/time/programs:\n  "+strings.Join(lines, "\n  ")+"\n")
}

// awaitFile returns the words of a file, once a program has written a line to it.
func awaitFile(t *testing.T, path string) (words []string) {
	t.Helper()
	rig.Eventually(t, "a line in "+path, func() bool {
		text, _ := os.ReadFile(path)
		words = strings.Fields(string(text))
		return strings.HasSuffix(string(text), "\n")
	})
	return words
}

func TestTheEndWaitsForAProgramsStatusOrSaysThatItWasCutShort(t *testing.T) {
	t.Parallel()
	p := rig.Run(t, "", launching("sleep 2; exit 9", "--duration", "1s", "--prop", endWait+"=60")...)
	if p.Wait() != 9 || strings.Contains(p.Stderr(), "cut short") {
		t.Errorf("status %d: %s", p.Wait(), p.Stderr())
	}
	p = rig.Run(t, "", launching("sleep 1000", "--duration", "1s", "--prop", endWait+"=0.1")...)
	if p.Wait() != 0 || !strings.Contains(p.Stderr(), "cut short") {
		t.Errorf("status %d: %s", p.Wait(), p.Stderr())
	}
}

func TestNamedProgramsGetTheirArgumentsAsTypedAndAFailureEndsTheSession(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	script := `#!/bin/sh` + "\n" + `printf '<%s>' "$@"; echo; touch said`
	if err := os.WriteFile(filepath.Join(folder, "say"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	p := rig.Run(t, "", "run", "--prop", endWait+"=0.1", "--config", programs(t,
		`Talker: {command: [./say, 0.10, 010, "", " a b ", true], clock: machine, folder: `+folder+`}`,
		`failer: {command: [sh, -c, 'until [ -e said ]; do sleep 0.1; done; sleep 0.5; exit 6'], clock: Machine,`+
			` folder: `+folder+`}`,
		`idler: {command: [sleep, 1000], clock: machine}`))
	for _, want := range []string{
		`<0.10><010><>< a b ><true> .*program=Talker`, `has finished .*program=Talker`, `cut short.* program=idler`,
		`fgtime: .*the program failer exited with status 6`,
	} {
		p.AwaitLog(want)
	}
	if p.Wait() != 6 {
		t.Errorf("status %d", p.Wait())
	}
}

func TestAMistakeInANamedProgramIsRefused(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		`a: {comand: [sh]}`:                    "a/comand is not a setting",
		`a: {clock: rig}`:                      "a needs a command",
		`a: [sh, -c]`:                          "a needs a command",
		`a: {command: [sh], clock: wall}`:      "programs.yaml:2: /sim/time/programs/a/clock: refused",
		`a: {command: sh -c true}`:             "a command is a list",
		`a: {command: [sh], folder: /no/such}`: "there is no folder /no/such",
	} {
		if p := rig.Run(t, "", "run", "--config", programs(t, line)); p.Wait() != 2 || !strings.Contains(p.Stderr(), want) {
			t.Errorf("%s: status %d: %s", line, p.Wait(), p.Stderr())
		}
	}
}

func TestNothingBehindAScriptOutlivesAKilledSession(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	script := rig.File(t, "wrapper", `trap '' TERM; sleep 1000 & echo $! $$ > "$1"; wait`)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	p := rig.Start(t, "run", "--jsbsim", silent.Addr().String(), "--jsbsim-command", "sh "+script+" "+folder+"/jsbsim",
		"--config", programs(t, `a: {command: [sh, `+script+`, `+folder+`/named], clock: machine}`))
	pids := append(awaitFile(t, folder+"/jsbsim"), awaitFile(t, folder+"/named")...)
	p.Kill()
	for _, pid := range pids {
		rig.Eventually(t, "the end of process "+pid, func() bool { return !running(pid) })
	}
}

func TestAKilledSessionsFolderIsRemovedOnceNobodyReadsIt(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells who reads a page")
	}
	binary, runtimeDir, said := rig.Binary(t), t.TempDir(), filepath.Join(t.TempDir(), "said")
	t.Setenv("XDG_RUNTIME_DIR", runtimeDir)
	killed := exec.Command(binary, launching(`echo $$ "$FGTIME_PAGE" > `+said+`; read -r line`)...)
	input, keepReading, _ := os.Pipe()
	defer keepReading.Close()
	killed.Stdin = input
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	words := awaitFile(t, said)
	pageStays := func() bool {
		rig.Run(t, "", launching(":")...)
		_, err := os.Stat(words[1])
		return err == nil
	}
	_ = killed.Process.Signal(syscall.SIGKILL) // Wait tells if it failed.
	_ = killed.Wait()
	if !pageStays() || !running(words[0]) {
		t.Error("the program or its page did not outlive the session")
	}
	keepReading.Close()
	rig.Eventually(t, "the program's end", func() bool { return !running(words[0]) })
	if pageStays() {
		t.Error("the page stays after its last reader")
	}
}

func TestACheckerThatFailsASecondAfterTheEndGivesItsStatus(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("the checker needs bash for its socket")
	}
	address := filepath.Join(t.TempDir(), "address")
	const checker = `until [ -s "$0" ]; do sleep 0.05; done; exec 3<>"/dev/tcp/$(cat "$0")"
		echo "join 1 name=checker" >&3
		while read -r word step _ <&3; do
			case $word in step) echo done "$step" >&3;; end) sleep 1; exit 1;; esac
		done; exit 2`
	p := rig.Start(t, "run", "--no-preload", "--participants", "127.0.0.1:0", "--wait-for", "1", "--steps", "3",
		"--prop", endWait+"=60", "--", "bash", "-c", checker, address)
	if err := os.WriteFile(address, []byte(strings.Replace(p.Address("participants"), ":", "/", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if p.Wait() != 1 || !strings.Contains(p.Stderr(), "bash exited with status 1") ||
		strings.Contains(p.Stderr(), "cut short") {
		t.Errorf("status %d: %s", p.Wait(), p.Stderr())
	}
}

func TestSimClockNeedsAProgramAndTheLibrary(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"--sim-clock needs a program after --": {"run", "--sim-clock"},
		"--sim-clock or --no-preload":          launching(":", "--sim-clock"),
		"cannot be on sim time":                {"run", "--sim-clock", "--", rig.Binary(t), "version"},
	} {
		if p := rig.Run(t, "", args...); p.Wait() != 2 || !strings.Contains(p.Stderr(), want) {
			t.Errorf("%s: status %d: %s", args, p.Wait(), p.Stderr())
		}
	}
}
