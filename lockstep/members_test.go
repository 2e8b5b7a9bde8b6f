package lockstep

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
)

// midGame returns a game of 1000 gametics that has run for some seconds.
func midGame(players int, l link) *sim {
	m := newSim(1, testSettings(players, 2, 0), l)
	m.playFor(1000)
	m.pass(3 * time.Second)
	return m
}

func TestAPlayerWhoseInputEndsLeavesAtThatGametic(t *testing.T) {
	m := newSim(1, testSettings(4, 6, 0), hostile)
	// The host goes first, and the last player plays on alone.
	for i, tics := range []int64{100, 300, 300, 500} {
		m.players[i].tics = tics
	}
	m.until(t, 20*time.Second, "the end, with no timeout", m.over)
	finished(t, m.players...)
	last := m.players[3]
	if w := last.world; w.goneAt(1) != 100 || w.goneAt(2) != 300 || w.goneAt(3) != 300 || last.status.TimedOut != 0 {
		t.Errorf("gone at %d, %d and %d; %+v", w.goneAt(1), w.goneAt(2), w.goneAt(3), last.status)
	}
}

func TestLeavingInMidGameVerifiesAllAndHoldsNobodyUp(t *testing.T) {
	m := midGame(3, lan)
	leaver := m.players[1]
	leaver.leave()
	leaver.tics = leaver.status.Gametics
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players...)
	if s := m.players[0].status; s.Lost != 0 || s.Present.Has(2) || s.TimedOut != 0 {
		t.Errorf("%+v", s)
	}
}

func TestLastCommandsThatReachedOnePlayerReachAll(t *testing.T) {
	m := midGame(4, lan)
	m.cut = func(from, to int) bool { return from == 3 && to != 0 }
	m.pass(90 * time.Millisecond) // Too short for anyone to ask for relaying.
	m.players[3].stopped = true
	m.step()
	m.pass(30 * time.Millisecond)
	most, least := m.players[0].streams[3].have, m.players[1].streams[3].have
	if most <= least {
		t.Fatalf("player 1 should be ahead: %d, %d", most, least)
	}
	m.pass(time.Second)
	if s := m.players[1].status; s.Waiting != only(3) {
		t.Errorf("should wait for player 4: %+v", s)
	}
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players[:3]...)
	for _, p := range m.players[:3] {
		if got := p.world.goneAt(4); int64(got) != most || p.status.TimedOut != only(3) {
			t.Errorf("gone at %d, want %d; %+v", got, most, p.status)
		}
	}
}

func TestTwoPlayersVanishAtOnce(t *testing.T) {
	m := midGame(4, hostile)
	m.players[0].stopped, m.players[2].stopped = true, true
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players[1], m.players[3])
	if s := m.players[1].status; s.TimedOut.String() != "1,3" || s.Present.String() != "2,4" {
		t.Errorf("%+v", s)
	}
}

func TestEitherOfTwoPlayersOutlivesTheOther(t *testing.T) {
	for victim := range 2 {
		m := midGame(2, lan)
		m.players[victim].stopped = true
		m.until(t, time.Minute, "the end", m.over)
		finished(t, m.players[1-victim])
	}
}

func TestAPlayerWhoIsCutOffStopsAndTheRestGoOn(t *testing.T) {
	for name, c := range map[string]struct {
		cut  func(from, to int) bool
		want error
	}{
		"both ways": {func(from, to int) bool { return from == 1 || to == 1 }, ErrCutOff},
		"deaf":      {func(_, to int) bool { return to == 1 }, ErrCutOff},
		"mute":      {func(from, _ int) bool { return from == 1 }, ErrDropped},
	} {
		t.Run(name, func(t *testing.T) {
			m := midGame(3, lan)
			m.cut = c.cut
			m.until(t, time.Minute, "the end", m.over)
			finished(t, m.players[0], m.players[2])
			if err := m.players[1].err; !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestAPlayerWhoWasSuspendedLearnsThatItWasDropped(t *testing.T) {
	m := midGame(2, lan)
	m.players[0].stopped = true
	m.pass(15 * time.Second)
	m.players[0].stopped, m.players[0].inbox = false, nil
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players[1])
	if err := m.players[0].err; !errors.Is(err, ErrDropped) {
		t.Errorf("got %v", err)
	}
}

func TestAnOutageShorterThanTheTimeoutDropsNobody(t *testing.T) {
	m := midGame(3, lan)
	m.cut = func(int, int) bool { return true }
	m.pass(4 * time.Second)
	m.cut = nil
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players...)
	if s := m.players[0].status; s.Present != everyone(3) || s.Lost < 100 {
		t.Errorf("%+v", s)
	}
}

func TestPlayersWhoReachOnlyTheHostPlayThroughIt(t *testing.T) {
	m := newSim(1, testSettings(4, 2, 0), lan)
	m.cut = func(from, to int) bool { return from != 0 && to != 0 }
	m.playFor(1000)
	m.pass(15 * time.Second)
	if s := m.players[1].status; s.Present != everyone(4) || s.Lost != 0 {
		t.Errorf("%+v", s)
	}
	m.players[3].stopped = true
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players[:3]...)
}

// Players crash at any moment, also while the rest are settling an earlier crash, and
// their last packets reach only some.
func TestSurvivorsAgreeWhateverCrashes(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		s := testSettings(rapid.IntRange(2, MaxPlayers).Draw(t, "players"), rapid.IntRange(0, 4).Draw(t, "delay"), 0)
		s.Timeout = time.Second
		m := newSim(rapid.Uint64().Draw(t, "seed"), s, link{
			delay: 20 * time.Millisecond, jitter: 60 * time.Millisecond, loss: 0.2, duplicate: 0.1,
		})
		m.playFor(150)
		m.until(t, time.Minute, "the start", func() bool { return m.players[0].status.Gametics > 0 })
		order := rapid.Permutation(m.players).Draw(t, "order")
		victims := rapid.IntRange(1, s.Players/2).Draw(t, "victims")
		for _, victim := range order[:victims] {
			m.pass(time.Duration(rapid.SampledFrom([]int{0, 200, 800, 950, 1050}).Draw(t, "ms")) * time.Millisecond)
			deaf := Set(rapid.Byte().Draw(t, "deaf"))
			m.cut = func(from, to int) bool { return from == victim.self && deaf.holds(to) }
			m.pass(time.Duration(rapid.IntRange(0, 200).Draw(t, "fading")) * time.Millisecond)
			victim.stopped = true
		}
		m.until(t, time.Minute, "the end", m.over)
		finished(t, order[victims:]...)
	})
}

// Whatever links fail, the game ends, and players who finish together never differ.
func TestNoBrokenLinksCauseAMismatchOrAHang(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		s := testSettings(rapid.IntRange(2, 5).Draw(t, "players"), 2, 0)
		s.Timeout = time.Second
		m := newSim(rapid.Uint64().Draw(t, "seed"), s,
			link{delay: 10 * time.Millisecond, jitter: 40 * time.Millisecond, loss: 0.1})
		m.playFor(200)
		m.until(t, time.Minute, "the start", func() bool { return m.players[0].status.Gametics > 0 })
		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			broken, share := map[[2]int]bool{}, m.random.Float64()
			for i := range s.Players * s.Players {
				broken[[2]int{i / s.Players, i % s.Players}] = m.random.Float64() < share
			}
			m.cut = func(from, to int) bool { return broken[[2]int{from, to}] }
			m.pass(time.Duration(m.random.Int64N(int64(2 * time.Second))))
		}
		m.until(t, 2*time.Minute, "the end", m.over)
		for _, p := range m.players {
			if p.err != nil && !errors.Is(p.err, ErrCutOff) && !errors.Is(p.err, ErrDropped) {
				t.Fatalf("player %d: %v", p.status.Player, p.err)
			}
			for _, q := range m.players {
				if p.err == nil && q.err == nil && p.status.Present.holds(q.self) && q.status.Present.holds(p.self) {
					agree(t, p, q)
				}
			}
		}
	})
}
