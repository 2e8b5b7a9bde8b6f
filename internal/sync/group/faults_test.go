package group

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
)

func (w *world) sever(a, b *session) {
	w.cut[[2]*session{a, b}], w.cut[[2]*session{b, a}] = true, true
}

func TestNewsPassesThroughAMemberThatReachesBoth(t *testing.T) {
	for writer := range 3 {
		w := newWorld(t, 1, lan)
		m := w.group(3)
		w.exact = true
		w.sever(m[0], m[2])
		m[writer].command(pause(true))
		w.Run(10 * time.Second)
		w.expectUnity(m[0])
		if !m[0].paused || !m[2].paused {
			t.Errorf("member %d's pause did not land", writer)
		}
	}
}

func TestHealingJumpsOnlyTheSideThatGivesWay(t *testing.T) {
	for _, c := range []struct {
		size, resyncer int
		cutOff, jumps  []int
	}{
		{3, 2, []int{2}, []int{0, 0, 2}},
		{3, 0, []int{0}, []int{2, 0, 0}},
		{2, 0, []int{0}, []int{1, 1}},
		{3, 0, []int{2}, []int{1, 1, 1}},
		{5, 2, []int{0, 1}, []int{1, 1, 1, 1, 1}},
	} {
		w := newWorld(t, 1, lan)
		m := w.group(c.size)
		before := m[0].sim.Steps
		for _, i := range c.cutOff {
			m[i].side = 1
		}
		w.Run(5 * time.Second)
		m[c.resyncer].host.StepWall(-5 * time.Second)
		m[c.resyncer].commandResync()
		w.Run(2 * time.Second)
		m[c.cutOff[0]].command(speed(1.000001))
		for _, s := range m {
			s.side = 0
		}
		w.Run(13 * time.Second)
		var jumps []int
		for _, s := range m {
			jumps = append(jumps, s.jumps)
		}
		w.expectUnity(w.sessions[m[0].reference().Address.Port()])
		if ran := m[0].sim.Steps - before; !slices.Equal(jumps, c.jumps) || w.spread() > 50*µs || ran < 2397 || ran > 2403 {
			t.Errorf("%+v: the clocks jumped %v times and are %v apart; %d steps in 20 s", c, jumps, w.spread(), ran)
		}
	}
}

func TestAThousandSingleStepsUnderLossCountOnceEach(t *testing.T) {
	w := newWorld(t, 1, jittery)
	m := w.group(4)
	m[0].command(pause(true))
	w.Run(time.Second)
	before := m[0].sim.Steps
	w.path.Loss = 0.1
	for range 250 {
		for _, s := range m {
			s.command(step(1))
		}
		w.Run(10 * ms)
	}
	w.Run(3 * time.Second)
	w.expectUnity(m[0])
	if ran := m[3].sim.Steps - before; ran != 1000 {
		t.Errorf("%d steps ran", ran)
	}
}

func TestAHoldStopsEveryMemberSoonAndEndsWithItsHolder(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(3)
	w.exact = true
	m[2].limit = simtime.Limit{Ceiling: simtime.Hold, Waiting: "autopilot"}
	w.Run(210 * ms)
	held := m[0].sim
	w.Run(20 * time.Second)
	if waiting := m[1].follower.View().Waiting; m[0].sim != held || !m[0].paused || waiting != "autopilot on 2" {
		t.Errorf("it went from %v to %v, waiting for %q", held, m[0].sim, waiting)
	}
	m[2].stopped = true
	w.Run(leaseLasts + 200*ms)
	if m[0].paused {
		t.Error("a dead member holds sim time")
	}
	w.Run(time.Second)
	if rows := m[0].rows(); len(rows) != 3 || rows[2].Presence != Lost {
		t.Errorf("the members are %+v", rows)
	}
}

func TestAGoodbyeCountsAfterTheNewsThatItsSenderHasGone(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(2)
	m[1].leave(true, nil)
	m[0].forget(m[1].info.ID)
	if rows := m[0].rows(); rows[1].Presence != Lost {
		t.Errorf("before the goodbye, the members are %+v", rows)
	}
	for _, e := range m[1].outbox {
		m[0].receive(e.message)
	}
	if rows := m[0].rows(); len(rows) != 2 || rows[1].Presence != Left {
		t.Errorf("after the goodbye, the members are %+v", rows)
	}
}

func TestTheStartWaitsForMembers(t *testing.T) {
	w := newWorld(t, 1, lan)
	w.exact = true
	a := w.add(0, 0, founder, func(s *session) { s.info.Quorum, s.holdsStart = 3, true })
	w.add(250*ms, 0)
	w.Run(10 * time.Second)
	if waiting := a.follower.View().Waiting; a.sim.Steps != 0 || waiting != "1 more member on 0" {
		t.Errorf("it is at %v, waiting for %q", a.sim, waiting)
	}
	if !w.sessions[1].View().Missing {
		t.Error("single steps could pass the hold")
	}
	last := w.add(-250*ms, 0)
	w.Run(2 * time.Second)
	last.leave(true, nil)
	last.flushOutbox()
	w.Run(ms)
	last.stopped = true
	w.Run(time.Second)
	if rows := a.rows(); a.paused || rows[2].Presence != Left {
		t.Errorf("paused is %v, and the members are %+v", a.paused, rows)
	}

	w.sessions[1].stopped = true
	w.add(0, 0, func(s *session) { s.info.Quorum, s.holdsStart = 3, true })
	before := a.sim.Steps
	w.Run(10 * time.Second)
	if ran := a.sim.Steps - before; ran < 1198 {
		t.Errorf("after a restart the rig ran %d steps in 10 s", ran)
	}
}

func TestFlatOutWithNobodyToSetThePaceSaysSo(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(2)
	m[1].limit.Fast = true
	w.Run(time.Second)
	if waiting := m[0].follower.View().Waiting; !m[0].paused || waiting != "a participant to join" {
		t.Errorf("paused is %v, waiting for %q", m[0].paused, waiting)
	}
}

func TestOnlyItsOwnMachineReplacesALostMemberWithADefaultName(t *testing.T) {
	lost := departure{Info{ID: 1, Name: "cockpit-view:4000", Address: netip.MustParseAddrPort("10.0.0.1:4000")}, time.Second}
	for address, want := range map[string]bool{"10.0.0.1:4001": true, "10.0.0.2:4001": false} {
		joiner := Info{ID: 2, Name: "cockpit-view:4001", Address: netip.MustParseAddrPort(address), Joined: time.Minute}
		if got := replaces(joiner, lost); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}
