package group

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/testkit/simnet"
	"github.com/fgtime/fgtime/steadyclock"
)

var (
	seeds     = flag.Uint64("seeds", 60, "how many worlds TestAnyTroubleEndsInUnity runs")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first of those worlds")
)

// seeded names the seed in a failure.
type seeded struct {
	*testing.T
	seed uint64
}

func (s seeded) Fatalf(format string, args ...any) {
	s.Helper()
	s.T.Fatalf("seed %d: %s", s.seed, fmt.Sprintf(format, args...))
}

// TestAnyTroubleEndsInUnity gives a group one-way and partial links, loss, partitions, stalls, restarts
// and concurrent commands, with models on none, one or two members. The members must converge. No
// write may count twice, no clock may jump, and sim time may neither run on without a model nor move one.
func TestAnyTroubleEndsInUnity(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		w := newWorld(seeded{t, seed}, seed, []simnet.Path{lan, jittery}[seed%2])
		size := 3 + int(seed%3)
		models := w.Rand.Perm(size)[:w.Rand.IntN(3)]
		trouble := troubler{world: w, members: slices.Clone(w.rig(size, models...)), stoppedAt: map[*session]steadyclock.Instant{}}
		w.modelsMayWait = len(models) > 1
		w.path.Loss = 0.4 * w.Rand.Float64()
		w.Every(100*ms, trouble.watch)
		for range 1 + w.Rand.IntN(16) {
			trouble.strike()
			w.Run([]time.Duration{0, 0, 100 * ms, time.Second, 4 * time.Second}[w.Rand.IntN(5)])
		}
		trouble.heal()
		trouble.check(len(models))
	}
}

type troubler struct {
	*world
	members []*session
	tickets []ticket
	// stoppedAt has the members that are stalled or dead.
	stoppedAt map[*session]steadyclock.Instant
	// resets says that a reset was asked for, which frees the rig of its lost models.
	resets bool
}

// A ticket is a date that only one request has asked for.
type ticket struct {
	date   simtime.Change
	author *session
}

func (t *troubler) stop(s *session, stopped bool) {
	if !s.stopped {
		t.stoppedAt[s] = t.Now()
	}
	if s.stopped = stopped; !stopped {
		delete(t.stoppedAt, s)
	}
}

func (t *troubler) strike() {
	i := t.Rand.IntN(len(t.members))
	s, other := t.members[i], t.members[t.Rand.IntN(len(t.members))]
	switch t.Rand.IntN(12) {
	case 0:
		t.stop(s, !s.stopped)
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
			t.stop(s, true)
			t.members[i] = t.add(time.Duration(t.Rand.NormFloat64()*float64(time.Second)), 50)
		}
	case 6:
		s.limit.Ceiling = []simtime.Ceiling{{}, simtime.Hold}[t.Rand.IntN(2)]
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
	change := []simtime.Change{
		pause(true), pause(false), step(number), speed(float64(number) / 100), reset(number),
		{Kind: simtime.PauseAt, Steps: s.sim.Steps + number},
	}[t.Rand.IntN(6)]
	t.resets = t.resets || change.Kind == simtime.Reset
	s.command(date, change)
}

// watch fails if any member's sim time runs 2 s after a member with models has stopped.
func (t *troubler) watch() {
	for gone, since := range t.stoppedAt {
		if t.resets || !gone.limit.Models || t.Now().Sub(since) < 2*time.Second {
			continue
		}
		for _, s := range t.members {
			if !s.stopped && s.frames > 0 && s.phase == following && s.last.Steady.Sub(s.clock.Now()).Abs() < 20*ms && !s.paused {
				t.t.Fatalf("member %s runs on without the models of %s", s.info.Name, gone.info.Name)
			}
		}
	}
}

func (t *troubler) heal() {
	t.path.Loss = 0
	clear(t.cut)
	for _, s := range t.members {
		t.stop(s, false)
		s.side, s.limit.Ceiling = 0, simtime.Ceiling{}
	}
	t.Run(10 * time.Second)
	// A slow rig may need long to reach a member that ran on, and a fast one to be caught up with.
	t.members[0].command(pause(true))
	t.Run(5 * time.Second)
}

func (t *troubler) check(models int) {
	t.expectUnity(t.sessions[t.members[0].reference().Address.Port()])
	gaveWay := slices.ContainsFunc(t.sessions, func(s *session) bool { return len(s.warnings) > 0 })
	for _, s := range t.members {
		if s.jumps > 0 && len(s.warnings) == 0 {
			t.t.Fatalf("member %s jumped its clock", s.info.Name)
		}
		if s.limit.Models && s.rejoined > 0 && (models == 1 || !t.resets) {
			t.t.Fatalf("the models of member %s were moved", s.info.Name)
		}
	}
	for _, ticket := range t.tickets {
		count := 0
		for _, w := range t.members[0].timeline.Writes() {
			if w.Change == ticket.date {
				count++
			}
		}
		// A member may die before anyone has heard it, and a side that gives way loses its writes.
		if count > 1 || count == 0 && slices.Contains(t.members, ticket.author) && !gaveWay && len(t.members[0].timeline.Anchors) < 256 {
			t.t.Fatalf("a write of member %s counts %d times", ticket.author.info.Name, count)
		}
	}
}
