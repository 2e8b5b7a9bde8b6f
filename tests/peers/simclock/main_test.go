//go:build peers && linux

// Package simclock_test runs programs that do not know fgtime on sim time.
// It needs root, cc, c++, python3, node, javac, rustc and zip.
package simclock_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

func do(t testing.TB, command ...string) {
	t.Helper()
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func compile(t testing.TB, compiler string, args ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "program")
	do(t, append([]string{compiler, "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", binary}, args...)...)
	return binary
}

// tank builds the plant's FMU.
func tank(t testing.TB) string {
	t.Helper()
	rig.FMUHelper(t)
	folder := t.TempDir()
	do(t, "mkdir", "-p", folder+"/binaries/linux64")
	do(t, "cp", compile(t, "cc", "-shared", "-fPIC", "testdata/tank.c"), folder+"/binaries/linux64/Tank.so")
	do(t, "cp", "testdata/modelDescription.xml", folder)
	do(t, "sh", "-c", `cd "$0" && zip -qr Tank.fmu .`, folder)
	return filepath.Join(folder, "Tank.fmu")
}

// lastPort counts up from below the ephemeral ports. The tests have a network of their own.
var lastPort atomic.Int64

// closeLoop starts a session in which an autopilot holds the tank's level. The flags are split at spaces.
func closeLoop(t testing.TB, fmu string, autopilot []string, flags string) *rig.Process {
	t.Helper()
	return startAutopilot(t, autopilot, "--fmu p="+fmu+" "+flags)
}

// startAutopilot starts a session with an autopilot and its two channels.
func startAutopilot(t testing.TB, autopilot []string, flags string) *rig.Process {
	t.Helper()
	port := 6000 + lastPort.Add(2)
	args := strings.Fields(fmt.Sprintf("run --model-hz 100 --sim-clock --http 127.0.0.1:0 "+
		"--sim-generic socket,out,100,127.0.0.1,%d,udp,testdata/loop "+
		"--sim-generic socket,in,100,127.0.0.1,%d,udp,testdata/loop "+
		"--prop /sim/time/stepped/end-wait-sec=60 %s --", port, port+1, flags))
	return rig.Start(t, append(append(args, autopilot...), fmt.Sprint(port), fmt.Sprint(port+1))...)
}

func command(t testing.TB, session *rig.Process, verb string, operands ...string) string {
	t.Helper()
	p := rig.Run(t, "", append([]string{verb, "--http", session.Address("http")}, operands...)...)
	if p.Wait() != 0 {
		t.Fatalf("%s: %s", verb, p.Stderr())
	}
	return strings.TrimSpace(p.Stdout())
}

func awaitStep(t testing.TB, session *rig.Process, step int) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint("step ", step), func() bool {
		time.Sleep(50 * time.Millisecond) // Each try is a process.
		return command(t, session, "get", "/sim/time/stepped/step") == fmt.Sprint(step)
	})
}

func awaitOutput(t testing.TB, p *rig.Process, text string) {
	t.Helper()
	rig.Eventually(t, "the output "+text, func() bool { return strings.Contains(p.Stdout(), text) })
}

func script(t testing.TB, text string) string {
	t.Helper()
	path := rig.File(t, "script", text)
	if err := os.Chmod(path, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}
