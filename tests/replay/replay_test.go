//go:build unix

package replay_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

const (
	paused = "--prop /sim/freeze/clock=true --prop /sim/speed-up=5 "
	same   = "the replay has the same results"
)

// logFlight returns a session that has logged one second.
func logFlight(t *testing.T) (flown *session, log string) {
	log = logName(t)
	flown = start(t, stepping+paused, "--log-inputs", log)
	plant.join(t, flown)
	flown.fly(1)
	flown.end()
	return flown, log
}

func TestAFlightWithRewindsAndResetsReplaysToTheLastDigit(t *testing.T) {
	t.Parallel()
	log := logName(t)
	flown := start(t, stepping+paused+"--prop /sim/time/control/reset-to-sec=2", "--log-inputs", log)
	flown.do("set /stick 0.125") // Before the first step, that is a start value.
	plant.join(t, flown)
	flown.fly(3)
	if got := flown.do("rewind 0.25"); !strings.HasSuffix(got, "run 2  sim 2.750000 s") {
		t.Errorf("the rewind says %q", got)
	}
	expectSame(t, flown.awaitRows(2, 90), flown.rows(1)[:91])
	flown.fly(3.5)
	flown.do("rewind --to 3.25")
	expectSame(t, flown.awaitRows(3, 150), flown.rows(2)[:151])
	flown.do("rewind 100")
	reset := flown.try("reset --to 10")
	expect(t, reset, 0, "The models start afresh")
	flown.fly(10.5)
	flown.end()

	for _, pace := range []string{"--fast", "--prop /sim/speed-up=7.3 --throttle-hz 15"} {
		again := start(t, stepping+pace, "--replay", log)
		expect(t, again.try("set /stick 99"), 1, "/stick did not change")
		plant.join(t, again)
		expect(t, again.Process, 0, same)
		expectSame(t, strings.SplitAfter(again.Stdout(), "\n"), strings.SplitAfter(flown.Stdout(), "\n"))
	}
}

func TestAReplayNamesTheFirstStepThatDiffers(t *testing.T) {
	t.Parallel()
	_, log := logFlight(t)
	again := start(t, stepping+"--fast", "--replay", log)
	model{name: "plant", reads: "/stick", odd: func(_, step int) bool { return step == 76 }}.join(t, again)
	expect(t, again.Process, 1, "in run 0 the results first differ at step 77 (0.642 s): plant gave other outputs for the same inputs")
	if rows := len(again.rows(0)); rows != 121 {
		t.Errorf("it has run on for %d rows", rows)
	}
}

func TestAReplayNamesAChangedSetUp(t *testing.T) {
	t.Parallel()
	log, reader := logName(t), model{name: "plant", reads: "/gain"}
	flown := start(t, stepping+"--fast --steps 10 --prop /gain=2 --connect /gain=/copy", "--log-inputs", log)
	reader.join(t, flown)
	expect(t, flown.Process, 0)

	again := start(t, stepping+"--fast --prop /gain=3", "--replay", log)
	reader.join(t, again)
	expect(t, again.Process, 1, "at step 1 (0.008 s): plant was given other inputs",
		`the set-up has changed: /gain was "2", and is "3"; /sim/time/stepped/connect is missing`)
	expect(t, start(t, stepping+"--model-hz 100", "--replay", log).Process, 2, "the log has --model-hz 120")
	expect(t, start(t, "--out-steps - --prop /gain=2", "--replay", log).Process, 1, "at step 0 (0.000 s): plant gave no answer")
}

func TestAParticipantThatCameLateIsReplayedFromItsStep(t *testing.T) {
	t.Parallel()
	const flags = "--participants 0 --out-steps - --record /plant/y --prop /stick=0 "
	log := logName(t)
	flown := start(t, flags+paused, "--log-inputs", log)
	flown.fly(0.5)
	plant.join(t, flown)
	flown.fly(1)
	flown.end()
	for _, wait := range []string{"--wait-for 1", ""} {
		again := start(t, flags+"--prop /sim/speed-up=10 "+wait, "--replay", log)
		if wait == "" {
			again.AwaitLog("the replay waits for a participant")
		}
		plant.join(t, again)
		expect(t, again.Process, 0, same)
		expectSame(t, again.rows(0), flown.rows(0))
	}
}

func TestAParticipantThatCameAfterAResetSitsOutTheFirstRun(t *testing.T) {
	t.Parallel()
	const flags = "--participants 0 --out-steps - --record /plant/y --prop /stick=0 "
	log := logName(t)
	flown := start(t, flags+paused, "--log-inputs", log)
	flown.do("resume --wait --until 0.25", "reset", "resume --wait --until 0.25")
	plant.join(t, flown)
	flown.fly(0.5)
	flown.end()
	again := start(t, flags+"--prop /sim/speed-up=10 --wait-for 1", "--replay", log)
	plant.join(t, again)
	expect(t, again.Process, 0, same)
	expectSame(t, again.rows(0), flown.rows(0))
	expectSame(t, again.rows(1), flown.rows(1))
}

func TestAKilledSessionLeavesItsLog(t *testing.T) {
	t.Parallel()
	log := logName(t)
	flown := start(t, stepping+paused, "--log-inputs", log)
	plant.join(t, flown)
	flown.fly(1)
	want := flown.awaitRows(0, 120)
	rig.Eventually(t, "the log to reach step 120", func() bool {
		saved, _ := os.ReadFile(log) // It is empty at first.
		return bytes.Contains(saved, []byte("\x64done\x18\x78"))
	})
	flown.Kill()
	again := start(t, stepping+"--fast", "--replay", log)
	plant.join(t, again)
	expect(t, again.Process, 0, "the log was not closed", same)
	expectSame(t, again.rows(0), want)
}

func TestARewindTakesOverFromAReplay(t *testing.T) {
	t.Parallel()
	flown, log := logFlight(t)
	relog := logName(t)
	again := start(t, stepping+paused, "--replay", log, "--log-inputs", relog)
	plant.join(t, again)
	again.do("resume --wait --until 0.75")
	expectSame(t, again.awaitRows(0, 90), flown.rows(0)[:91])
	expect(t, again.try("set --at 0.9 /stick 1"), 2, "a replay takes no inputs from outside")
	again.do("rewind 0.25", "set /stick -3", "resume --wait --until 2")
	expectSame(t, again.awaitRows(1, 240)[:61], flown.rows(0)[:61])
	again.end()
	if row := again.rows(1)[61]; !strings.Contains(row, `"/stick":-3`) {
		t.Errorf("the first step after it is %s", row)
	}

	third := start(t, stepping+"--fast", "--replay", relog)
	plant.join(t, third)
	expect(t, third.Process, 0, same)
	expectSame(t, third.rows(1), again.rows(1))
}

func TestAModelThatIsLostEndsAReplay(t *testing.T) {
	t.Parallel()
	_, log := logFlight(t)
	again := start(t, stepping+paused, "--replay", log)
	conn := plant.join(t, again)
	again.do("resume --wait --until 0.5")
	conn.Close()
	expect(t, again.Process, 1, "plant was lost")
}

func TestNoFileIsLostAndBadOnesAreNamed(t *testing.T) {
	t.Parallel()
	_, log := logFlight(t)
	before, err := os.ReadFile(log)
	check(t, err)
	config := rig.File(t, "rig.yaml", "gain: 1\n")
	for want, args := range map[string][]string{
		"give --overwrite":              {"--log-inputs", log},
		"the file of --replay":          {"--replay", log, "--log-inputs", log, "--overwrite"},
		"both an output and the file":   {"--replay", log, "--out", log, "--overwrite"},
		"both an input and an output":   {"--config", config, "--log-inputs", config, "--overwrite"},
		"rig.yaml: it is no input log":  {"--replay", config},
		"nowhere: no such file":         {"--replay", log + "nowhere"},
		"another output, of this":       {"--log-inputs", log + "2", "--out", log + "2"},
		"--wait-for needs --participan": {"--log-inputs", log, "--overwrite", "--wait-for", "1"},
	} {
		expect(t, start(t, "--steps 5", args...).Process, 2, want)
	}
	expect(t, start(t, "", "--replay", log).Process, 2, "need something that is stepped")
	if after, err := os.ReadFile(log); err != nil || !bytes.Equal(after, before) {
		t.Errorf("the log has changed: %v", err)
	}
}
