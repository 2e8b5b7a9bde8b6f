//go:build peers && linux

// Package share_test splits the example models over network namespaces. It needs root, ip, nft, cc and python3.
package share_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

// lossyLAN returns three machines on a switch, each of which loses 5 % of what it receives.
func lossyLAN(t *testing.T) (machines []syncrig.Machine) {
	hub, _ := syncrig.NewMachine(t)
	ip := func(on syncrig.Machine, format string, args ...any) {
		on.Run(t, strings.Fields("ip "+fmt.Sprintf(format, args...))...)
	}
	ip(hub, "link add switch up type bridge")
	for i := range 3 {
		machine, pid := syncrig.NewMachine(t)
		ip(hub, "link add port%d up master switch type veth peer name eth0 index 100 netns %s", i, pid)
		ip(machine, "address add 10.77.0.%d/24 dev eth0", i+1)
		ip(machine, "link set eth0 up")
		machine.Run(t, "nft", "add table inet faults; add chain inet faults in { type filter hook input priority 0; }; "+
			"add rule inet faults in iifname eth0 numgen random mod 100 < 5 drop")
		machines = append(machines, machine)
	}
	return machines
}

// startModels runs the spring and its controller, each beside its session.
func startModels(t *testing.T, controller string, on []syncrig.Machine, sessions ...*syncrig.Session) {
	spring := filepath.Join(rig.Root(t), "examples", "participants", "spring.py")
	rig.StartCommand(t, on[0].Command("python3", spring, sessions[0].Address("participants")))
	host, port, _ := strings.Cut(sessions[1].Address("participants"), ":")
	rig.StartCommand(t, on[1].Command(controller, host, port))
}

func rowsAfter(t *testing.T, file string, sessions ...*syncrig.Session) string {
	for _, s := range sessions {
		if status := s.Wait(); status != 0 {
			t.Fatalf("exit status %d: %s", status, s.Stderr())
		}
	}
	rows, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(rows)
}

func TestThreeMachinesGiveALoneRunsDigitsUnderLoss(t *testing.T) {
	const steps = 240
	controller := filepath.Join(t.TempDir(), "controller")
	syncrig.Machine(nil).Run(t, "cc", "-o", controller, filepath.Join(rig.Root(t), "examples", "participants", "controller.c"))
	flags := func(format string, args ...any) []string {
		return strings.Fields(fmt.Sprintf(format, args...) + fmt.Sprint(" --steps ", steps))
	}
	const recording = " --record /demo/position --record /demo/force --out-steps %s"
	file := filepath.Join(t.TempDir(), "lone.jsonl")
	lone := syncrig.Start(t, flags("--participants 0 --wait-for 2 --fast"+recording, file)...)
	startModels(t, controller, make([]syncrig.Machine, 2), lone, lone)
	// The recorder has no participants, so only a row that is not exact would have the field.
	want := strings.ReplaceAll(rowsAfter(t, file, lone), `,"exact":true`, "")
	if strings.Count(want, "\n") != steps+1 {
		t.Fatal(want)
	}
	for _, pace := range []string{"--late=hold", "--fast"} {
		t.Run(pace, func(t *testing.T) {
			t.Parallel()
			lan, file := lossyLAN(t), filepath.Join(t.TempDir(), "rig.jsonl")
			member := "--group 0.0.0.0:7946 --key-file " + rig.File(t, "rig.key", rig.Run(t, "", "keygen").Stdout())
			joiner, model := member+" --join 10.77.0.1:7946", " --participants 0 --wait-for 1 "+pace
			const state = " --share /demo/position --share /demo/velocity"
			plant := lan[0].Start(t, flags("%s --member-name plant --wait-members 3"+state, member+model)...)
			pilot := lan[1].Start(t, flags("%s --member-name pilot --share /demo/force", joiner+model)...)
			recorder := lan[2].Start(t, flags(joiner+" --member-name recorder"+recording, file)...)
			startModels(t, controller, lan, plant, pilot)
			if got := rowsAfter(t, file, plant, pilot, recorder); got != want {
				t.Errorf("the rig has\n%s\nand a lone session\n%s", got, want)
			}
		})
	}
}
