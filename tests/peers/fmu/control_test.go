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
		pace := map[int]string{2: "--late hold", 3: "--fast --prop /fmu/plant/nap_us=500"}[fmi]
		s := start(t, "%s --fmu-period pid=2 --telnet 0 %s", loopFlags(t, fmi), pace)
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
		s := start(t, "--fmu m=%s --late hold --telnet 0 --prop /sim/freeze/clock=true --model-hz 128",
			build(t, "Pid", fmi))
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

func TestAReloadTunesWhatItCanAndLeavesTheRestForARestart(t *testing.T) {
	config := rig.File(t, "rig.yaml", "fmu: {m: {gain: 1, body: {mass: 1}}}\n")
	s := start(t, "--fmu m=%s --telnet 0 --config %s", build(t, "Plant", 2), config)
	s.firstRun()
	if err := os.WriteFile(config, []byte("fmu: {m: {gain: 2.5, body: {mass: 3}}}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.AwaitLog("restart.*/fmu/m/body/mass")
	s.awaitValue("/fmu/m/gain", "2.5")
	s.awaitValue("/fmu/m/body/mass", "1")
	s.Signal(os.Interrupt)
	s.ends(0)
}

func TestALiveValueThatDoesNotFitIsRefused(t *testing.T) {
	s := start(t, "--fmu m=%s --telnet 0 --prop /fmu/m/small_in=5", build(t, "Kinds", 3))
	p := rig.Run(t, "", "set", "/fmu/m/small_in", "300", "--telnet", s.Address("telnet"))
	if p.Wait() == 0 || !strings.Contains(p.Stderr(), "out of the range") {
		t.Errorf("the write ended with %d: %s", p.Wait(), p.Stderr())
	}
	s.awaitValue("/fmu/m/small_in", "5")
	s.awaitValue("/fmu/m/small_out", "4")
}

func TestFMUsOnAMemberRunTheGroupFlatOut(t *testing.T) {
	want := wantLoop(t, 2, 600, 1)
	founder := start(t, "--group 0 --telnet 0 --prop /sim/freeze/clock=true")
	s := start(t, "--join %s --fast --steps 600 %s", founder.Address("group"), loopFlags(t, 2))
	s.AwaitLog("INF running")
	founder.tell("resume")
	checkLoop(t, s.ends(0).allRows(600), want)
}

func TestAMemberThatJoinsLateStartsItsFMUAtTheGroupsTime(t *testing.T) {
	founder := start(t, "--group 0")
	founder.awaitRun(founder.firstRun(), 10)
	s := start(t, "--join %s --fmu m=%s --late hold --steps 100 --record /fmu/m/time",
		founder.Address("group"), build(t, "Plant", 2))
	rows := s.ends(0).rows()
	if len(rows) != 101 || rows[0].number("step") <= 10 {
		t.Fatalf("there are %d records, from %v", len(rows), rows[0])
	}
	for _, r := range rows {
		if gap := r.number("/fmu/m/time") - r.number("sim_sec"); gap*gap > 1e-18 {
			t.Fatalf("the FMU's time is not the group's: %v", r)
		}
	}
}
