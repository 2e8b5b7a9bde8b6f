//go:build peers

package fmu_test

import (
	"math"
	"os/exec"
	"reflect"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// flyJSBSim has the controller hold the example rocket's rate of climb, and returns the step records.
func flyJSBSim(t *testing.T, steps int, pace ...string) []row {
	t.Helper()
	rig.FMUHelper(t)
	// JSBSim listens on every interface, so it gets a network namespace with only loopback.
	cmd := exec.Command("unshare", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", rig.Binary(t), "run",
		"--jsbsim", "15137", "--jsbsim-command",
		"/usr/games/JSBSim --root=examples/jsbsim --aircraft=rocket --initfile=start --suspend",
		"--jsbsim-get", "/climb=velocities/h-dot-fps", "--jsbsim-set", "rocket/throttle=/throttle",
		"--jsbsim-get", "/seen=rocket/throttle", "--fmu", "pid="+build(t, "Pid", 2), "--prop", "/fmu/pid/gain=0.5",
		"--connect", "/climb=/fmu/pid/u", "--connect", "/fmu/pid/y=/throttle",
		"--record", "/climb", "--record", "/throttle", "--record", "/seen", "--out-steps", "-", "--sim-sec", "2")
	cmd.Args, cmd.Dir = append(cmd.Args, pace...), rig.Root(t)
	s := &session{Process: rig.StartCommand(t, cmd), t: t, temp: t.TempDir()}
	return s.ends(0).allRows(steps)
}

func TestAConnectedFMUFliesJSBSim(t *testing.T) {
	rows := flyJSBSim(t, 240, "--fast")
	if held := flyJSBSim(t, 240, "--late", "hold"); !reflect.DeepEqual(rows, held) {
		t.Error("the flight in real time differs from the fast one")
	}
	// JSBSim's first record is its initial state, which the controller has from the start.
	climb := rows[0].number("/climb")
	var throttle, integral float64
	for i, r := range rows {
		integral += (1 - climb) / 120
		if want := 0.5*(1-climb) + integral; math.Abs(r.number("/throttle")-want) > 1e-12 {
			t.Fatalf("step %d gives %v, but the last step's climb asks for a throttle of %v", i+1, r, want)
		}
		// JSBSim prints 6 digits.
		if i > 0 && math.Abs(r.number("/seen")-throttle) > 1e-5 {
			t.Fatalf("step %d gives %v, but JSBSim should have had a throttle of %v", i+1, r, throttle)
		}
		climb, throttle = r.number("/climb"), r.number("/throttle")
	}
	if climb == rows[0].number("/climb") {
		t.Error("the rocket has not moved")
	}
}
