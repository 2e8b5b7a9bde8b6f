//go:build peers && linux

package simclock_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

var pythonAutopilot = []string{"python3", "testdata/threads.py"}

// unbrokenLevels returns the levels of one session that nobody disturbs.
func unbrokenLevels(t *testing.T, fmu string) []string {
	t.Helper()
	return levels(t, "alone", closeLoop(t, fmu, pythonAutopilot, recorded+"--sim-sec 2 --fast"), 0)
}

func expectLevels(t *testing.T, session *rig.Process, run int, want []string) {
	t.Helper()
	if got := levels(t, fmt.Sprint("run ", run), session, run); !slices.Equal(got, want) {
		t.Errorf("run %d has other levels:\n%s\n%s", run, got, want)
	}
}

// The autopilot's integral is in no log, so the levels after the target show whether it has been built up again.
func TestARewindBringsBackTheProgramsOwnState(t *testing.T) {
	fmu := tank(t)
	want := unbrokenLevels(t, fmu)
	// The autopilot answers at the very end of step 49, and not in step 50.
	for _, target := range []string{"0.5", "0.51"} {
		session := closeLoop(t, fmu, pythonAutopilot, recorded+pausing+"--sim-sec 2 --fast")
		awaitStep(t, session, steps/2)
		command(t, session, "rewind", "--to", target)
		command(t, session, "resume")
		expectLevels(t, session, 1, want)
	}
}

func TestARewoundProgramSeesTheSameDateAgain(t *testing.T) {
	p := rig.Start(t, onSimTime("--model-hz 10 --fast "+pausing, "sh", "-c",
		"while :; do date -u +%T.%N; sleep 0.4; done")...)
	awaitStep(t, p, 10)
	command(t, p, "rewind", "--to", "0.5")
	p.Signal(syscall.SIGTERM)
	const toTheTarget = "05:00:00.000000000\n05:00:00.400000000\n"
	if p.Wait(); p.Stdout() != toTheTarget+"05:00:00.800000000\n"+toTheTarget {
		t.Errorf("%s%s", p.Stdout(), p.Stderr())
	}
}

func TestAReplayGivesTheLoggedLevels(t *testing.T) {
	fmu, log := tank(t), t.TempDir()+"/flight.cbor"
	flown := levels(t, "flown", closeLoop(t, fmu, pythonAutopilot, recorded+"--sim-sec 2 --fast --log-inputs "+log), 0)
	expectLevels(t, closeLoop(t, fmu, pythonAutopilot, recorded+"--fast --replay "+log), 0, flown)
}

// splitLoop starts the tank on one member, and the autopilot on another whose clock is wrong.
func splitLoop(t *testing.T, fmu, flags string) (plant, pilot *rig.Process) {
	t.Helper()
	plant = rig.Start(t, strings.Fields("run --model-hz 100 --http 127.0.0.1:0 --group 0 --member-name plant "+
		"--wait-members 2 --share /fmu/p/level --fmu p="+fmu+" "+recorded+flags)...)
	pilot = startAutopilot(t, pythonAutopilot, "--member-name pilot --clock-error-ms 250 --sync-wait-sec 100 "+
		"--share /fmu/p/u --join "+plant.Address("group"))
	return plant, pilot
}

func TestAProgramOnAnotherMemberClosesTheLoopWithTheSameDigits(t *testing.T) {
	fmu := tank(t)
	want := unbrokenLevels(t, fmu)
	for name, act := range map[string]struct {
		command []string
		run     int
	}{"pause": {[]string{"pause"}, 0}, "rewind": {[]string{"rewind", "--to", "0.5"}, 1}} {
		t.Run(name, func(t *testing.T) {
			plant, pilot := splitLoop(t, fmu, pausing+"--sim-sec 2")
			awaitStep(t, plant, steps/2)
			command(t, pilot, act.command[0], act.command[1:]...)
			command(t, pilot, "resume")
			expectLevels(t, plant, act.run, want)
			if strings.Contains(pilot.Stderr(), "WATCHDOG") {
				t.Error(pilot.Stderr())
			}
		})
	}
}

func TestTheRigHoldsForAMemberWhoseProgramWasKilled(t *testing.T) {
	plant, pilot := splitLoop(t, tank(t), "")
	rig.Eventually(t, "some steps", func() bool { return strings.Count(plant.Stdout(), "\n") > 20 })
	var pid int
	if _, err := fmt.Sscan(pilot.AwaitLog(`launched .*pid=(\d+)`), &pid); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if pilot.Wait() != 137 {
		t.Errorf("status %d", pilot.Wait())
	}
	rig.Eventually(t, "a hold for the pilot", func() bool {
		status := rig.Run(t, "", "status", plant.Address("http")).Stdout()
		return strings.Contains(status, "--without pilot") && strings.Contains(status, "python3 was ended by a signal")
	})
}

// changedAutopilot returns a copy of the autopilot, which has another gain once change is called.
func changedAutopilot(t *testing.T) (autopilot []string, change func()) {
	t.Helper()
	text, err := os.ReadFile("testdata/threads.py")
	if err != nil {
		t.Fatal(err)
	}
	file := rig.File(t, "autopilot.py", string(text))
	return []string{"python3", file}, func() {
		if err := os.WriteFile(file, bytes.Replace(text, []byte("4 * error"), []byte("5 * error"), 1), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

const firstAnswerDiffers = "the outputs of python3 differ by step 2 (0.020 s)"

func TestAReplayNamesAProgramThatHasChanged(t *testing.T) {
	fmu, log := tank(t), t.TempDir()+"/flight.cbor"
	autopilot, change := changedAutopilot(t)
	levels(t, "flown", closeLoop(t, fmu, autopilot, recorded+"--sim-sec 2 --fast --log-inputs "+log), 0)
	change()
	p := closeLoop(t, fmu, autopilot, "--fast --replay "+log)
	if p.Wait() != 1 || !strings.Contains(p.Stderr(), firstAnswerDiffers) {
		t.Errorf("status %d: %s", p.Wait(), p.Stderr())
	}
}

func TestARewindNamesAProgramThatDoesNotRepeatItself(t *testing.T) {
	autopilot, change := changedAutopilot(t)
	session := closeLoop(t, tank(t), autopilot, pausing+"--fast")
	awaitStep(t, session, steps/2)
	change()
	p := rig.Run(t, "", "rewind", "--to", "0.5", "--http", session.Address("http"))
	if p.Wait() != 1 || !strings.Contains(p.Stderr(), firstAnswerDiffers) {
		t.Errorf("status %d: %s", p.Wait(), p.Stderr())
	}
}

func TestARewindRepeatsWhatAProgramWritesToAnotherMembersSignal(t *testing.T) {
	fmu := tank(t)
	plant := rig.Start(t, strings.Fields("run --model-hz 100 --http 127.0.0.1:0 --group 0 --wait-members 2 "+
		"--share /fmu/p --sim-sec 2 --fmu p="+fmu+" "+recorded+pausing)...)
	pilot := startAutopilot(t, pythonAutopilot, "--join "+plant.Address("group"))
	awaitStep(t, plant, steps/2)
	command(t, pilot, "rewind", "--to", "0.5")
	command(t, pilot, "resume")
	expectLevels(t, plant, 1, unbrokenLevels(t, fmu))
}
