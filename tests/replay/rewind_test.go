//go:build unix

package replay_test

import (
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// stallAt returns a model's before, which stops at a step of a run until release is called.
func stallAt(t *testing.T, atRun, atStep int) (before func(run, step int), release func()) {
	released := make(chan struct{})
	return func(run, step int) {
		if run == atRun && step == atStep {
			select {
			case <-released:
			case <-t.Context().Done():
			}
		}
	}, func() { close(released) }
}

// pair starts a member with the plant, and an instructor's that has no model.
func pair(t *testing.T, m model) (fdm, instructor *session) {
	fdm = start(t, stepping+paused+"--group 0 --member-name fdm --wait-members 2")
	instructor = start(t, "--member-name instructor --join", fdm.Address("group"))
	m.join(t, fdm)
	instructor.do("wait --ready")
	return fdm, instructor
}

func TestAnInstructorRewindsTheModelsOfAnotherMember(t *testing.T) {
	t.Parallel()
	slow := plant
	var release func()
	slow.before, release = stallAt(t, 1, 90)
	fdm, instructor := pair(t, slow)
	fdm.fly(2)
	shown := fdm.do("get /plant/y")

	rewind := instructor.try("rewind 0.5")
	rewind.AwaitLog(`rewinding to 1\.500 s: 50% after \d+ s, waiting for the rewind on fdm`)
	fdm.do("set /stick -3", "resume")
	if now := fdm.do("get /plant/y"); now != shown || instructor.do("get /sim/time/elapsed-sec") != "1.5" {
		t.Errorf("meanwhile the plant has gone from %s to %s, or sim time has moved", shown, now)
	}
	release()
	expect(t, rewind, 0)
	rows := fdm.awaitRows(1, 181)
	expectSame(t, rows[:181], fdm.rows(0)[:181])
	if !strings.Contains(rows[181], `"/stick":-3`) {
		t.Errorf("the first step after it is %s", rows[181])
	}
}

func TestTheInstructorHearsOfTroubleOnAnotherMember(t *testing.T) {
	t.Parallel()
	odd := plant
	odd.odd = func(run, step int) bool { return run == 1 && step == 30 }
	fdm, instructor := pair(t, odd)
	fdm.fly(1)
	expect(t, instructor.try("rewind 0.5"), 1,
		"the rig is at 0.500 s, but not as it was: the results first differ at step 31 (0.258 s): plant gave other outputs")
	fdm.AwaitLog("the rewind did not repeat the run")

	script := model{name: "script", reads: "/stick"}.join(t, fdm)
	fdm.fly(1)
	_, err := script.Write([]byte("leave\n"))
	check(t, err)
	rig.Eventually(t, "the news", func() bool {
		return strings.Contains(instructor.do("get /sim/time/control/rewind/obstacle"), "script")
	})
	expect(t, instructor.try("rewind 0.1"), 2, "script took part in this run, and is no longer there")
	instructor.do("rewind --to 0.25")
}

func TestARewindCanBeReplaced(t *testing.T) {
	t.Parallel()
	slow := plant
	var release func()
	slow.before, release = stallAt(t, 1, 30)
	s := start(t, stepping+paused)
	slow.join(t, s)
	s.fly(2)
	first := s.try("rewind 0.5")
	first.AwaitLog("rewinding to 1.500 s")
	second := s.try("rewind 0.5")
	expect(t, first, 1, "another reset or rewind has replaced this one")
	release()
	expect(t, second, 0)
	expectSame(t, s.awaitRows(2, 120), s.rows(0)[:121])
	expect(t, s.try("rewind"), 2, "give either")
	expect(t, s.try("rewind --to 5"), 2, "this run reaches from 0.000 s to 1.000 s")
}

func TestARewindAfterACrashCountsFromTheLastRow(t *testing.T) {
	t.Parallel()
	crashing := plant
	reached := make(chan struct{})
	crashing.before = func(_, step int) {
		if step == 60 {
			close(reached)
			<-t.Context().Done()
		}
	}
	s := start(t, stepping+"--prop /sim/speed-up=20")
	conn := crashing.join(t, s)
	<-reached
	conn.Close()
	s.AwaitLog("participant lost")
	plant.join(t, s)
	rig.Eventually(t, "the plant's return", func() bool {
		return strings.Count(s.Stderr(), "participant joined") == 2 && s.do("get /sim/time/control/rewind/obstacle") == ""
	})
	// The step in which the plant was lost has closed without it, so the run has 61.
	if got := s.do("rewind 0.25"); !strings.HasSuffix(got, "sim 0.258333 s") {
		t.Errorf("the rewind says %q", got)
	}
	expectSame(t, s.awaitRows(1, 31), s.rows(0)[:32])
	if rows := len(s.rows(0)); rows != 62 {
		t.Errorf("the first run has %d rows", rows)
	}
}
