//go:build peers

package fmu_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func (s *session) awaitRun(run float64, steps int) (rows []row) {
	s.t.Helper()
	rig.Eventually(s.t, "the steps of a run", func() bool {
		rows = slices.DeleteFunc(s.rows(), func(r row) bool { return r.number("run") != run })
		return len(rows) >= steps
	})
	return rows[:steps]
}

func (s *session) firstRun() float64 {
	s.t.Helper()
	rig.Eventually(s.t, "a step", func() bool { return len(s.rows()) > 0 })
	return s.rows()[0].number("run")
}

func TestAResetRepeatsTheRun(t *testing.T) {
	bothVersions(t, func(t *testing.T, fmi int) {
		want := wantLoop(t, fmi, 60, 2)
		s := start(t, "%s --fmu-period pid=2 --late hold --telnet 0", loopFlags(t, fmi))
		first := s.firstRun()
		for run := first; run < first+3; run++ {
			rows := s.awaitRun(run, 60)
			checkLoop(t, rows, want)
			if rows[0].number("step") != 1 {
				t.Errorf("a run starts with %v", rows[0])
			}
			s.tell("reset")
		}
		s.Signal(os.Interrupt)
		s.ends(0)
	})
}

func TestParametersAreLiveOnlyIfTunable(t *testing.T) {
	bothVersions(t, func(t *testing.T, fmi int) {
		s := start(t, "--fmu m=%s --late hold --telnet 0 --prop /sim/freeze/clock=true --model-hz 128", build(t, "Pid", fmi))
		s.awaitValue("/sim/time/stepped/participant/state", "in-step")
		s.tell("set", "/fmu/m/gain", "10")
		s.tell("step", "2")
		s.awaitValue("/fmu/m/y", "10.015625")
		for _, path := range []string{"/fmu/m/body/mass", "/fmu/m/y"} {
			if p := rig.Run(t, "", "set", path, "2", "--telnet", s.Address("telnet")); p.Wait() == 0 {
				t.Errorf("%s was written", path)
			}
		}
		s.tell("reset", "--to", "1")
		s.awaitValue("/fmu/m/time", "1")
		s.tell("step", "1")
		s.awaitValue("/fmu/m/y", "10.0078125")
		s.Signal(os.Interrupt)
		s.ends(0)
	})
}

func TestALiveValueThatDoesNotFitIsUndone(t *testing.T) {
	s := start(t, "--fmu m=%s --telnet 0 --prop /fmu/m/small_in=5", build(t, "Kinds", 3))
	rig.Run(t, "", "set", "/fmu/m/small_in", "300", "--telnet", s.Address("telnet"))
	s.AwaitLog("an FMU's variable refused a value.*small_in.*out of the range")
	s.awaitValue("/fmu/m/small_in", "5")
	s.awaitValue("/fmu/m/small_out", "4")
}

func TestAMemberThatJoinsLateStartsItsFMUAtTheGroupsTime(t *testing.T) {
	key := rig.File(t, "rig.key", strings.TrimSpace(rig.Run(t, "", "keygen").Stdout()))
	founder := start(t, "--group 127.0.0.1:0 --key-file %s --telnet 0", key)
	founder.awaitRun(founder.firstRun(), 10)
	s := start(t, "--group 127.0.0.1:0 --join %s --key-file %s --fmu m=%s --late hold --steps 100 --record /fmu/m/time",
		founder.Address("group"), key, build(t, "Plant", 2))
	rows := s.ends(0).rows()
	if len(rows) != 100 || rows[0].number("step") <= 10 {
		t.Fatalf("there are %d records, from %v", len(rows), rows[0])
	}
	for _, r := range rows {
		if gap := r.number("/fmu/m/time") - r.number("sim_sec"); gap*gap > 1e-18 {
			t.Fatalf("the FMU's time is not the group's: %v", r)
		}
	}
}
