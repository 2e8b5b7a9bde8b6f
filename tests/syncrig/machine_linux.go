package syncrig

import (
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// NewMachine returns a network namespace that lasts as long as the test, and the id of a process in it. It needs root.
func NewMachine(t testing.TB) (Machine, string) {
	t.Helper()
	holder := rig.StartCommand(t,
		Machine(nil).Command("unshare", "--net", "sh", "-c", "echo ready >&2; exec sleep 3600"))
	holder.AwaitLog("ready")
	pid := strconv.Itoa(holder.PID())
	machine := Machine{"nsenter", "--net", "--target", pid}
	machine.Run(t, strings.Fields("ip link set lo up")...)
	return machine, pid
}

// Run returns the output of a program that must succeed on m.
func (m Machine) Run(t testing.TB, args ...string) string {
	t.Helper()
	out, err := m.Command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}
