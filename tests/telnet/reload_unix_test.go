//go:build unix

package telnet_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestARunningSessionFollowsItsConfig(t *testing.T) {
	config := rig.File(t, "rig.yaml", "sim: {speed-up: 1, model-hz: 60}\n")
	session := rig.Start(t, "run", "--wait", "eco", "--config", config, "--model-hz", "240", "--telnet", "0")
	watch := rig.Start(t, "watch", "--telnet", session.Address("telnet"), "/sim/model-hz", "/sim/speed-up")
	await := func(want string) {
		t.Helper()
		rig.Eventually(t, want, func() bool { return strings.HasSuffix(watch.Stdout(), want+"\n") })
	}
	save := func(text string) {
		t.Helper()
		if err := os.Rename(rig.File(t, "draft", text), config); err != nil {
			t.Fatal(err)
		}
	}
	await("/sim/speed-up=1")
	session.AwaitLog("running")
	save("sim: {speed-up: 2, model-hz: 30, time: {reload: {on-save: false}}}\n")
	await("/sim/speed-up=2")

	save("sim: {speed-up: 3,\n  model-hz: fast}\n")
	session.Signal(syscall.SIGHUP)
	session.AwaitLog(`nothing changed: .*rig.yaml:2`)

	save("sim: {speed-up: 4}\n")
	session.Signal(syscall.SIGHUP)
	await("/sim/speed-up=4")

	watch.Signal(os.Interrupt)
	const want = "/sim/model-hz=240\n/sim/speed-up=1\n/sim/speed-up=2\n/sim/speed-up=4\n"
	if status := watch.Wait(); status != 0 || watch.Stdout() != want {
		t.Errorf("status %d after %q", status, watch.Stdout())
	}
	if session.Signal(syscall.SIGTERM); session.Wait() != 0 {
		t.Error("the session failed")
	}
}
