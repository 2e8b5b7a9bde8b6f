package group

import (
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
)

func TestTheStartWaitsForEachListedName(t *testing.T) {
	w := newWorld(t, 1, lan)
	listed := func(s *session) {
		s.info.Quorum, s.options.roster, s.holdsStart = 3, []string{"0", "1", "3"}, true
	}
	a := w.add(0, 0, founder, listed)
	w.add(0, 0, listed)
	w.add(0, 0) // A guest does not stand in for a listed member.
	w.Run(10 * time.Second)
	if waiting := a.follower.View().Waiting; a.sim.Steps != 0 || waiting != "the absent member 3" {
		t.Errorf("it is at %v, waiting for %q", a.sim, waiting)
	}
	w.add(0, 0, listed)
	w.Run(5 * time.Second)
	if a.paused || a.sim.Steps == 0 {
		t.Errorf("with everyone there it is at %v", a.sim)
	}
}

func TestAGoodbyeTellsOfAStop(t *testing.T) {
	m := newWorld(t, 1, lan).group(2)
	m[0].write(simtime.Change{Kind: simtime.End}, m[0].horizon())
	m[0].news, m[0].outbox = nil, nil // Every sending was lost.
	m[0].sayGoodbye()
	m[1].receive(m[0].outbox[0].message)
	if !m[1].timeline.Last().Ended {
		t.Error("the other member runs on")
	}
}

func TestMembersThatLeaveTogetherDoNotTakeEachOtherForLost(t *testing.T) {
	m := newWorld(t, 1, lan).group(2)
	m[1].leave(true, nil)
	m[1].forget(m[0].info.ID)
	if row := m[1].rows()[1]; row.Presence != Left {
		t.Errorf("the row is %+v", row)
	}
}
