//go:build unix

package scenario_test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// With flight the tank's level is 10 at step 20 and 40 at step 50, and then rises by 3 a step.
const flight = `
- {at: 0.1, set: {/tank/in: 1}}
- {at: 0.2, do: pause}
- {when: 'getprop("/tank/level") >= 40', set: {/tank/in: 3}}
- {when: 'getprop("/tank/level") >= 70', do: pause}
- {at: 0.9, expect: 'getprop("/tank/level") == 160', do: pause}
`

var speeds = map[string][]string{"real time": nil, "speed 50": {"--prop", "/sim/speed-up=50"}, "flat out": {"--fast"}}

// fly takes a rig through flight. The commands go to desk.
func fly(model, desk *bench, run int) {
	desk.t.Helper()
	at := func(step, level int) string { return fmt.Sprintf("run %d step %d level %d", run, step, level) }
	model.stands(at(20, 10))
	desk.await("/sim/time/elapsed-sec", "0.2")
	desk.Do("resume")
	model.stands(at(60, 70))
	desk.Do("step", "2")
	model.stands(at(62, 76))
	desk.Do("resume")
	model.stands(at(90, 160))
}

func TestEventsActOnTheSameStepsAtAnySpeedAndAfterAReset(t *testing.T) {
	for name, flags := range speeds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := withTank(t, append(flags, "--scenario", rig.File(t, "s.yaml", flight))...)
			fly(b, b, 0)
			b.await("/sim/time/scenario/check/state", "passed")
			b.Do("reset")
			b.await("/sim/time/scenario/check/state", "waiting")
			b.Do("resume")
			fly(b, b, 1)
			b.Do("stop")
			b.ends(0)
		})
	}
}

func TestARewindRepeatsTheEventsAndGivesNoCommands(t *testing.T) {
	t.Parallel()
	b := withTank(t, "--fast", "--scenario", rig.File(t, "s.yaml", flight))
	fly(b, b, 0)
	b.Do("set", "--at", "0.95", "/tank/extra", "100")
	b.Do("step", "10")
	b.stands("run 0 step 100 level 690")
	b.Do("rewind", "--to", "0.98")
	b.stands("run 1 step 98 level 484")
	b.await("/sim/time/scenario/event[3]/sim-sec", "0.6")
	// The pause of step 90 is ahead again, and the scheduled input was part of the future that is gone.
	b.Do("rewind", "--to", "0.7")
	b.stands("run 2 step 70 level 100")
	b.Do("resume")
	b.stands("run 2 step 90 level 160")
	b.Do("step", "10")
	b.stands("run 2 step 100 level 190")
}

func TestALongTableIsFedStepByStepInEachRun(t *testing.T) {
	t.Parallel()
	// Five rows to a step make a table of many chunks, whose value at step n is n.
	var table strings.Builder
	table.WriteString("time,/tank/in\n")
	for i := range 40_000 {
		fmt.Fprintf(&table, "%de-3,%de-1\n", 2*i, 2*i)
	}
	b := withTank(t, "--fast", "--inputs", rig.File(t, "in.csv", table.String()),
		"--scenario", rig.File(t, "s.yaml", "- {at: 70, do: pause}"))
	b.stands(fmt.Sprint("run 0 step 7000 level ", float64(6999*7000/2)))
	b.Do("reset", "--to", "69")
	b.Do("resume")
	b.stands(fmt.Sprint("run 1 step 100 level ", float64((6900+6999)*50)))
}

func TestSetAtSchedulesOneInputForThisRun(t *testing.T) {
	t.Parallel()
	b := withTank(t, "--prop", "/sim/freeze/clock=true")
	b.Next()
	rig.Eventually(t, "the tank's input", func() bool { return b.Try("set", "--at", "0.25", "/tank/in", "-2").Wait() == 0 })
	b.Do("set", "--at", "0.4", "/tank/in=5")
	b.await("/sim/time/scenario/event[1]/text", "at 0.4 s, set /tank/in = 5")
	b.Do("resume", "--until", "0.3")
	b.stands("run 0 step 30 level -10")
	for args, want := range map[string]string{
		"0.29 /tank/in 1": "sim time is at 0.300 s", "1 /tank/inn 1": "no signal", "1 /tank/level 1": "a model works it out",
		"1 /tank/in full": `refused "full"`, "soon /tank/in 1": "--at", "1 /tank/in=1 /tank/extra=1": "one PATH",
	} {
		p := b.Try("set", append([]string{"--at"}, strings.Fields(args)...)...)
		if p.Wait() != 2 || !strings.Contains(p.Stderr(), want) {
			t.Errorf("%s gave %d: %s", args, p.Wait(), p.Stderr())
		}
	}
	b.Do("reset")
	b.Do("resume", "--until", "0.5")
	b.stands("run 1 step 50 level 0")
}

type report struct {
	Suite struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Skipped  int `xml:"skipped,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Line    int    `xml:"line,attr"`
			Failure string `xml:"failure"`
		} `xml:"testcase"`
	} `xml:"testsuite"`
}

func readReport(t *testing.T, path string) (r report) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = xml.Unmarshal(text, &r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const checks = `- {at: 0, set: {/tank/in: 2}}
- {always: 'getprop("/tank/level") < 25', name: '<no overflow>'}
- {at: 0.5, expect: 'getprop("/tank/level") == 100'}
- {at: 5000, expect: 'true'}
`

func TestFailedChecksAreNamedAndSetTheExitStatus(t *testing.T) {
	t.Parallel()
	junit := filepath.Join(t.TempDir(), "results.xml")
	const overflow = `s.yaml:2: <no overflow> (always getprop("/tank/level") < 25) failed at step 13 (0.13 s) of run 0: /tank/level is 26`
	flags := []string{"--scenario", rig.File(t, "s.yaml", checks), "--junit", junit}

	withTank(t, append(flags, "--fast", "--sim-sec", "0.5")...).
		ends(1, "2 of 3 checks failed", overflow, "s.yaml:4: at 5000 s, expect true was never reached")
	suite := readReport(t, junit).Suite
	if first := suite.Cases[0]; suite.Tests != 3 || suite.Failures != 2 || suite.Cases[1].Failure != "" ||
		first.Name != "<no overflow>" || first.Line != 2 || !strings.HasSuffix(first.Failure, overflow) {
		t.Errorf("the report is %+v", suite)
	}

	// A reset clears the verdict and not the exit status. Without a set length, the late check is only skipped.
	b := withTank(t, flags...)
	b.await("/sim/time/scenario/check[1]/state", "passed")
	if status := b.Try("status").Stdout(); !strings.Contains(status, "s.yaml:2 failed at step 13: /tank/level is 26") {
		t.Errorf("the status is %s", status)
	}
	b.Do("pause")
	b.Do("reset")
	b.await("/sim/time/scenario/failed-checks", "0")
	b.Signal(os.Interrupt)
	b.ends(1, "1 of 3 checks failed")
	if suite := readReport(t, junit).Suite; suite.Failures != 1 || suite.Skipped != 1 {
		t.Errorf("the report is %+v", suite)
	}
}

func TestAScenarioStopsTheRigOnItsStep(t *testing.T) {
	t.Parallel()
	b := withTank(t, "--fast", "--scenario", rig.File(t, "s.yaml", `
- {at: 0, set: {/tank/in: 1}}
- {when: 'getprop("/tank/level") >= 777', expect: 'time == 7.77', do: stop}`))
	b.ends(0, "no check has failed")
	if got := b.tank.state(); got != "run 0 step 777 level 777" {
		t.Error(got)
	}
}

func TestAWrongPathIsAnErrorBeforeTheFirstStep(t *testing.T) {
	for event, want := range map[string]string{
		`{always: 'getprop("/tank/levell") < 1'}`:          "/tank/levell is unknown; did you mean /tank/level?",
		`{at: 9, set: {/something/quite/else: 1}}`:         "/something/quite/else is unknown: no model reads or writes it",
		`{at: 9, set: {/tank/level: 1}}`:                   "/tank/level cannot be set",
		`{at: 9, set: {/sim/speed-up: 2}}`:                 "/sim/speed-up belongs to the session",
		`{at: 9, set: {/tank/extra: 1}}`:                   "/tank/extra is also a column",
		`{always: 'getprop("/sim/time/elapsed-sec") < 1'}`: "/sim/time/elapsed-sec moves by frames",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			b := member(t, "--participants", "0", "--wait-for", "1", "--scenario", rig.File(t, "s.yaml", "\n- "+event),
				"--inputs", rig.File(t, "in.csv", "time,/tank/extra\n0,1"))
			k := &tank{runs: [][]float64{{0}}}
			if !strings.Contains(event, "elapsed") {
				k = join(t, b.Address("participants"))
			}
			b.ends(2, "s.yaml:2: "+want)
			if got := k.state(); got != "run 0 step 0 level 0" {
				t.Error(got)
			}
		})
	}
}

func TestJUnitReplacesNoOtherFile(t *testing.T) {
	t.Parallel()
	notes := rig.File(t, "notes.txt", "mine")
	member(t, "--scenario", rig.File(t, "s.yaml", "- {always: 'true'}"), "--junit", notes).ends(2, "--junit")
	if text, _ := os.ReadFile(notes); string(text) != "mine" {
		t.Errorf("the file has %q", text)
	}
}

func TestARunThatStartsLateGetsTheLatestSetWhateverTheOrderOfTheFile(t *testing.T) {
	t.Parallel()
	b := withTank(t, "--prop", "/sim/freeze/clock=true", "--scenario", rig.File(t, "s.yaml", `
- {when: 'time >= 3', set: {/tank/extra: 100}}
- {at: 2, set: {/tank/in: 2, /tank/extra: 20}}
- {at: 1, set: {/tank/in: 1}}`))
	b.Do("wait", "--ready")
	b.Do("reset", "--to", "3")
	b.Do("step", "10")
	b.stands("run 1 step 10 level 1020")
}

func TestATableHoldsASwitchThatStartsAsFalse(t *testing.T) {
	t.Parallel()
	b := withTank(t, "--fast", "--steps", "12", "--prop", "/tank/in=false", "--inputs", rig.File(t, "in.csv", "time,/tank/in\n0,0\n0.1,1"))
	b.ends(0)
	if got := b.tank.state(); got != "run 0 step 12 level 2" {
		t.Error(got)
	}
}
