package group

import (
	"flag"
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/testkit/simnet"
	"github.com/fgtime/fgtime/steadyclock"
)

var seeds = flag.Uint64("seeds", 60, "how many worlds TestAnyTroubleEndsInUnity runs")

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

func TestHealingJumpsOnlyTheSmallerSideOfAResync(t *testing.T) {
	for _, c := range []struct {
		size, resyncer int
		cutOff, jumps  []int
	}{
		{3, 2, []int{2}, []int{0, 0, 2}},
		{3, 0, []int{0}, []int{2, 0, 0}},
		{2, 0, []int{0}, []int{2, 0}},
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

func TestAMemberThatIsAheadAfterAMergeSaysSoUntilAReset(t *testing.T) {
	w := newWorld(t, 1, lan)
	older := w.add(0, 0, founder)
	w.Run(time.Second)
	older.command(pause(true))
	younger := w.add(0, 0, founder, func(s *session) { s.side = 1 })
	w.Run(5 * time.Second)
	held := older.sim
	younger.side = 0
	w.Run(5 * time.Second)
	if !younger.follower.Progress().Ahead || !older.rows()[1].Adrift || older.sim != held {
		t.Errorf("the younger is at %+v, and the older sees %+v", younger.follower.Progress(), older.rows())
	}
	older.command(reset(0))
	w.Run(time.Second)
	w.expectUnity(older)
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
	m[1].leave()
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
	a := w.add(0, 0, founder, func(s *session) { s.options.waitMembers, s.holdsStart = 3, true })
	w.add(250*ms, 0)
	w.Run(10 * time.Second)
	if waiting := a.follower.View().Waiting; a.sim.Steps != 0 || waiting != "1 more member on 0" {
		t.Errorf("it is at %v, waiting for %q", a.sim, waiting)
	}
	last := w.add(-250*ms, 0)
	w.Run(2 * time.Second)
	last.leave()
	last.flushOutbox()
	w.Run(ms)
	last.stopped = true
	w.Run(time.Second)
	if rows := a.rows(); a.paused || rows[2].Presence != Left {
		t.Errorf("paused is %v, and the members are %+v", a.paused, rows)
	}

	w.sessions[1].stopped = true
	w.add(0, 0, func(s *session) { s.options.waitMembers, s.holdsStart = 3, true })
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

// seeded names the seed in a failure.
type seeded struct {
	*testing.T
	seed uint64
}

func (s seeded) Fatalf(format string, args ...any) {
	s.Helper()
	s.T.Fatalf("seed %d: %s", s.seed, fmt.Sprintf(format, args...))
}

// TestAnyTroubleEndsInUnity gives a group one-way and partial links, loss, partitions, stalls,
// restarts and concurrent commands. The members must converge, with each write once and no jump.
func TestAnyTroubleEndsInUnity(t *testing.T) {
	for seed := range *seeds {
		w := newWorld(seeded{t, seed}, seed, []simnet.Path{lan, jittery}[seed%2])
		trouble := troubler{world: w, members: slices.Clone(w.group(3 + int(seed%3)))}
		w.path.Loss = 0.4 * w.Rand.Float64()
		for range 1 + w.Rand.IntN(16) {
			trouble.strike()
			w.Run([]time.Duration{0, 0, 100 * ms, time.Second, 4 * time.Second}[w.Rand.IntN(5)])
		}
		trouble.heal()
		trouble.check()
	}
}

type troubler struct {
	*world
	members []*session
	tickets []ticket
}

// A ticket is a date that only one request has asked for.
type ticket struct {
	date   simtime.Change
	author *session
}

func (t *troubler) strike() {
	i := t.Rand.IntN(len(t.members))
	s, other := t.members[i], t.members[t.Rand.IntN(len(t.members))]
	switch t.Rand.IntN(12) {
	case 0:
		s.stopped = !s.stopped
	case 1:
		s.side = 1 - s.side
	case 2:
		t.cut[[2]*session{s, other}] = s != other
	case 3:
		t.cut[[2]*session{s, other}], t.cut[[2]*session{other, s}] = s != other, s != other
	case 4:
		s.host.StepWall(time.Hour)
		s.host.Hasten(t.Rand.NormFloat64())
	case 5:
		// Somebody must be left to join.
		if i > 0 {
			s.stopped = true
			t.members[i] = t.add(time.Duration(t.Rand.NormFloat64()*float64(time.Second)), 50)
		}
	case 6:
		s.limit = []simtime.Limit{{}, {Ceiling: simtime.Hold}}[t.Rand.IntN(2)]
	default:
		t.write(s)
		t.write(other)
	}
}

func (t *troubler) write(s *session) {
	if s.stopped || !s.opened {
		return
	}
	number := 1 + t.Rand.Int64N(500)
	date := simtime.Change{Kind: simtime.SetDate, Date: 1 + t.Now() + steadyclock.Instant(len(t.tickets))}
	t.tickets = append(t.tickets, ticket{date, s})
	changes := []simtime.Change{
		pause(true), pause(false), step(number), speed(float64(number) / 100), reset(number),
		{Kind: simtime.PauseAt, Steps: s.sim.Steps + number},
	}
	s.command(date, changes[t.Rand.IntN(len(changes))])
}

func (t *troubler) heal() {
	t.path.Loss = 0
	clear(t.cut)
	for _, s := range t.members {
		s.stopped, s.side, s.limit = false, 0, simtime.Limit{}
	}
	t.Run(10 * time.Second)
	// A slow rig may need long to reach a member that ran on, and a fast one to be caught up with.
	t.members[0].command(pause(true))
	t.Run(5 * time.Second)
}

func (t *troubler) check() {
	t.expectUnity(t.sessions[t.members[0].reference().Address.Port()])
	for _, s := range t.members {
		if s.jumps > 0 {
			t.t.Fatalf("member %s jumped its clock", s.info.Name)
		}
	}
	for _, ticket := range t.tickets {
		count := 0
		for _, w := range t.members[0].timeline.Writes() {
			if w.Change == ticket.date {
				count++
			}
		}
		// A member may die before anyone has heard it.
		if count > 1 || count == 0 && slices.Contains(t.members, ticket.author) {
			t.t.Fatalf("a write of member %s counts %d times", ticket.author.info.Name, count)
		}
	}
}
