package lockstep

import (
	"errors"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

func TestFourPlayersAgreeOn100000GameticsOverAHostileNetwork(t *testing.T) {
	m := newSim(1, testSettings(4, 6, 0), hostile)
	m.playFor(100_000)
	m.until(t, time.Hour, "the end", m.over)
	finished(t, m.players...)
	for _, p := range m.players {
		if p.status.Packets.Stale < 10_000 || p.status.Present != everyone(4) {
			t.Errorf("the network should reorder and duplicate, and nobody be dropped: %+v", p.status)
		}
	}
}

func TestDivergenceIsCaughtAtItsTicAndBlamedOnItsPlayer(t *testing.T) {
	const tics = 2000
	for seed, faultAt := range []int64{1, 777, tics - 7, tics - 1} {
		m := newSim(uint64(seed), testSettings(4, 6, 0), hostile)
		m.playFor(tics)
		m.players[2].world.faultAt = faultAt
		m.until(t, time.Hour, "the end", m.over)
		for _, p := range m.players {
			e, ok := errors.AsType[*MismatchError](p.err)
			if !ok || e.Gametic != faultAt || e.Players != only(2) ||
				e.Want != m.players[0].world.sums[faultAt] || e.Got != m.players[2].world.sums[faultAt] {
				t.Errorf("fault at %d: player %d reports %v", faultAt, p.status.Player, p.err)
			}
			if p.status.Verified != faultAt || p.status.Gametics > faultAt+int64(p.Lead) {
				t.Errorf("fault at %d: ran on to %+v", faultAt, p.status)
			}
		}
	}
}

func TestTwoPlayersWhoDifferBlameEachOther(t *testing.T) {
	m := newSim(1, testSettings(2, 2, 0), lan)
	m.players[1].world.faultAt = 50
	m.until(t, time.Minute, "the end", m.over)
	for i, p := range m.players {
		if e, ok := errors.AsType[*MismatchError](p.err); !ok || e.Gametic != 50 || e.Players != only(1-i) {
			t.Errorf("player %d reports %v", i+1, p.err)
		}
	}
}

func TestAnInputDelayThatCoversTheNetworkRunsOneGameticARealtic(t *testing.T) {
	m := newSim(1, testSettings(3, 2, 0), link{delay: 50 * time.Millisecond})
	m.pass(time.Minute)
	for _, p := range m.players {
		s := p.status
		if s.Gametics != s.Realtics-2 || p.even != s.Gametics || p.lag != 2*s.Gametics || s.Lost != 0 ||
			s.Slowdown != 0 || s.Waiting != 0 {
			t.Errorf("%d even realtics, lag %d, %+v", p.even, p.lag, s)
		}
	}
}

func TestTheLeadSlowsAGameOnASlowNetwork(t *testing.T) {
	// A command takes 10 realtics to arrive, so 5 gametics run in every 10.
	m := newSim(1, testSettings(2, 0, 5), link{delay: 280 * time.Millisecond})
	m.pass(time.Minute)
	agree(t, m.players...)
	for i, p := range m.players {
		s := p.status
		if speed := float64(s.Gametics) / float64(s.Realtics); speed < 0.49 || speed > 0.51 || s.Slowdown < 0.4 ||
			s.Slowdown > 0.6 {
			t.Errorf("speed %.3f, %+v", speed, s)
		}
		if s.Waiting != only(1-i) || s.Realtics-s.Lost != s.Gametics+5 {
			t.Errorf("should wait for the other at the full lead: %+v", s)
		}
	}
}

func TestFullSpeedWith50msDelayAnd5PercentLoss(t *testing.T) {
	if q := quality(t, 1,
		testSettings(4, 4, 0), link{delay: 50 * time.Millisecond, loss: 0.05}, 5000); q.speed < 0.99 || q.even < 0.99 {
		t.Errorf("%+v", q)
	}
}

func TestEightPlayersWithLargeCommandsAtAHighRate(t *testing.T) {
	// What is unacknowledged here fills several packets.
	s := Settings{
		Rate: steadyclock.Hz(240), Players: 8, CommandSize: MaxCommandSize, InputDelay: 20, Lead: 60,
	}.withDefaults()
	m := newSim(1, s, link{delay: 60 * time.Millisecond, loss: 0.02})
	m.playFor(600)
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players...)
	if lost := m.players[0].status.Lost; lost > 6 {
		t.Errorf("lost %d realtics", lost)
	}
}

func TestAFastClockDoesNotCreepUpToTheLead(t *testing.T) {
	m := newSim(1, testSettings(2, 3, 30), link{delay: 20 * time.Millisecond})
	fast, slow := m.players[0], m.players[1]
	fast.ppm = 2000 // 42 tics in ten minutes.
	m.pass(10 * time.Minute)
	if lag := float64(fast.lag) / float64(fast.status.Gametics); lag > 3.5 || slow.status.Lost != 0 ||
		fast.status.Lost < 38 {
		t.Errorf("input waits %.1f tics; fast %+v; slow %+v", lag, fast.status, slow.status)
	}
}

func TestAClockThatJumpsNeitherBurstsNorDropsAnyone(t *testing.T) {
	for _, jump := range []time.Duration{time.Hour, -time.Hour} {
		m := newSim(1, testSettings(3, 2, 0), lan)
		m.playFor(350)
		m.pass(3 * time.Second)
		m.players[1].offset = jump
		m.until(t, 9*time.Second, "the end", m.over)
		finished(t, m.players...)
	}
}
