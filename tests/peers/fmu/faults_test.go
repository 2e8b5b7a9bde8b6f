//go:build peers

package fmu_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func faulty(t *testing.T, fmi, fault, step int) string {
	t.Helper()
	return fmt.Sprintf("--fmu m=%s --prop /fmu/m/fault=%d --prop /fmu/m/fault_at=%d --record /fmu/m/time",
		build(t, "Plant", fmi), fault, step)
}

func TestAFailureIsReportedWithItsStepAndEveryEarlierRowIsKept(t *testing.T) {
	bothVersions(t, func(t *testing.T, fmi int) {
		for fault, cause := range map[int]string{
			crash: "it crashed (signal: segmentation fault",
			exit:  "it crashed (exit status 3)",
			fail:  fmt.Sprintf(`fmi%dDoStep failed: "the solver diverged`, fmi),
		} {
			s := start(t, "%s --fast", faulty(t, fmi, fault, 6001))
			s.ends(1, "fgtime: the FMU m failed in step 6001, from 50 s: "+cause).allRows(6000)
		}
		start(t, "%s --steps 100", faulty(t, fmi, crash, 13)).ends(1, "the FMU m failed in step 13").allRows(12)
		start(t, "%s", faulty(t, fmi, crash, 0)).ends(2, "before the first step: it crashed").allRows(0)
		start(t, "%s", faulty(t, fmi, fail, 0)).ends(2, "ExitInitializationMode failed: ", "diverged").allRows(0)
	})
}

func TestTheClockGoesOnAfterACrashUnlessItHolds(t *testing.T) {
	s := start(t, "%s --late go", faulty(t, 2, crash, 5))
	s.AwaitLog("link down.*segmentation fault")
	s.awaitRun(s.firstRun(), len(s.rows())+20)
	s.Signal(os.Interrupt)
	s.ends(1, "fgtime: the FMU m failed in step 5")
}

func TestACrashHoldsSimTimeUntilAReset(t *testing.T) {
	s := start(t, "%s --telnet 0", faulty(t, 2, crash, 5))
	s.AwaitLog("sim time waits for a lost model: reset, or resume --without m")
	s.awaitValue("/sim/time/stepped/participant/state", "lost")
	s.allRows(4)
	s.tell("reset")
	s.awaitRun(s.firstRun()+1, 4)
	s.Signal(os.Interrupt)
	s.ends(1, "fgtime: the FMU m failed in step 5")
}

func TestAnFMUEndsTheRunInOrder(t *testing.T) {
	bothVersions(t, func(t *testing.T, fmi int) {
		other := "--fmu other=" + build(t, "Pid", fmi) + fmt.Sprintf(" --prop /fmu/other/fault=%d", chatter)
		for flags, steps := range map[string]int{
			"--fast": 5000, "--fast --steps 9000 " + other: 500, "--late hold " + other: 12,
			"--fast --fmu-period m=4": 20,
		} {
			period := 1 + 3*strings.Count(flags, "period")
			s := start(t, "%s --model-hz 128 %s", faulty(t, fmi, end, steps), flags).ends(0, "asks to end")
			if last := s.allRows(steps * period)[steps*period-1]; last["/fmu/m/time"] != last["sim_sec"] {
				t.Errorf("%s: the last record is %v", flags, last)
			}
			if strings.Contains(flags, other) {
				s.ends(0, "terminated")
			}
		}
	})
}

func TestTheFMUsLogGoesToOurs(t *testing.T) {
	start(t, "%s --fast --steps 5 --model-hz 100", faulty(t, 2, chatter, 3)).
		ends(0, `"a warning: step 3 of 1073741824 at 0.03, -2.5e-01%"`, `"plain \x1b[2J output"`, "fmu=m")
	start(t, "%s --fast --steps 5", faulty(t, 3, chatter, 3)).ends(0, `WRN the FMU logs`, `"a warning"`, "terminated")
}

func TestAStuckFMULeavesNothingBehind(t *testing.T) {
	s := start(t, "%s --fast --hold-timeout-sec 2 --prop /sim/time/stepped/end-wait-sec=0.1", faulty(t, 2, hang, 1))
	s.ends(1, "m did not answer")

	s = start(t, "%s", faulty(t, 2, hang, 0))
	s.AwaitLog("hanging")
	s.Signal(os.Interrupt)
	s.ends(s.Wait())

	s = start(t, "%s", faulty(t, 3, hang, 1))
	s.AwaitLog("hanging")
	s.Kill()
	rig.Eventually(t, "the helper to clean up", func() bool {
		left, _ := os.ReadDir(s.temp)
		return len(left) == 0
	})
}

func TestMistakesAreNamedBeforeAnyStep(t *testing.T) {
	plant, kinds := "--fmu m="+build(t, "Plant", 2), "--fmu m="+build(t, "Kinds", 3)
	with := func(library, content string) string {
		return "--fmu " + pack(t, filepath.Join(t.TempDir(), "m.fmu"),
			map[string]string{"modelDescription.xml": describe("Plant", 2), "binaries/" + library: content})
	}
	for flags, want := range map[string]string{
		"--fmu testdata/model.c":                             "model.c: not an FMU",
		"--fmu none.fmu":                                     "none.fmu: no such file",
		with("win64/Plant.dll", ""):                          "it has libraries for win64",
		with("linux64/Plant.so", "text"):                     "its library cannot be loaded",
		with("linux64/Plant.so", compile(t, "cc", "Pid", 3)): "its library has no function fmi2",
		plant + " " + plant:                                  "two FMUs are named m",
		plant + " --prop /fmu/m/gian=1":                      "no such variable; did you mean /fmu/m/gain?",
		plant + " --prop /fmu/m/body.mass=1":                 "did you mean /fmu/m/body/mass?",
		plant + " --record /fmu/m/height":                    "/fmu/m/height: the FMU m has no such variable",
		plant + " --connect /fmu/n/y=/fmu/m/u":               "/fmu/n: no FMU has that name",
		plant + " --connect /a=/fmu/m/y":                     "/fmu/m/y: write-protected",
		plant + " --prop /fmu/m/gain=high":                   `/fmu/m/gain: refused "high"`,
		plant + " --prop /fmu/m/y=1":                         "/fmu/m/y cannot be given a value",
		plant + " --fmu-period n=2":                          "with a name from --fmu",
		plant + " --fmu-period m=10ms":                       "the nearest period is 1",
		plant + " --overwrite --out " + build(t, "Plant", 2): "both an input and an output",
		kinds + " --connect /fmu/m/text_out=/fmu/m/u":        "type string cannot be copied",
		kinds + " --connect /fmu/m/y=/fmu/m/count_in":        "type double cannot be copied",
		kinds + " --prop /fmu/m/vector_in[3]=1":              "/fmu/m/vector_in[3]: the FMU m has no such variable",
	} {
		t.Run(want, func(t *testing.T) { start(t, "--steps 1 %s", flags).ends(2, want).allRows(0) })
	}
}

func TestAMissingHelperIsNamed(t *testing.T) {
	alone := filepath.Join(t.TempDir(), "fgtime")
	if out, err := exec.Command("cp", rig.Binary(t), alone).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cmd := exec.Command(alone, "run", "--fmu", build(t, "Plant", 2))
	cmd.Env = []string{}
	if p := rig.StartCommand(t, cmd); p.Wait() != 2 || !strings.Contains(p.Stderr(), "needs the program fgtime-fmu") {
		t.Errorf("status %d", p.Wait())
	}
}
