package group

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/internal/testkit/simnet"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

func anyChange() *rapid.Generator[simtime.Change] {
	return rapid.OneOf(rapid.Map(rapid.Bool(), pause), rapid.Map(rapid.Int64Range(1, 500), step),
		rapid.Map(rapid.Float64Range(0, 8), speed), rapid.Map(rapid.Int64Range(0, 500), reset))
}

func TestJoinerTakesClockAndSimTimeAndDisturbsNobody(t *testing.T) {
	w := newWorld(t, 1, lan)
	w.exact = true
	a := w.add(0, 0, founder)
	w.Run(time.Second)
	a.command(speed(2.5))
	w.Run(time.Minute)
	b := w.add(-time.Hour, 100)
	w.Run(time.Second)
	w.expectUnity(a)
	if b.frames == 0 || w.spread() > 50*µs || a.clock.Now() != w.Now() {
		t.Errorf("%d frames, clocks %v apart, the founder's moved by %v", b.frames, w.spread(), a.clock.Now().Sub(w.Now()))
	}
	w.Run(time.Second)
	if rows := a.rows(); len(rows) != 2 || rows[1].State != servo.Locked || rows[1].ErrorBound < w.spread() {
		t.Errorf("the founder sees %+v", rows)
	}
}

func TestConflictingModelRateIsRefusedByName(t *testing.T) {
	w := newWorld(t, 1, lan)
	a := w.add(0, 0, founder)
	b := w.add(0, 0, func(s *session) { s.options.rate = steadyclock.Hz(240) })
	w.Run(time.Second)
	if text := fmt.Sprint(b.refusal); !strings.Contains(text, "model-hz is set to 240") || !strings.Contains(text, "120") || len(a.rows()) != 1 {
		t.Errorf("got %q, and the founder sees %d members", text, len(a.rows()))
	}
}

func TestSimTimeAtATickIsTheSameEverywhere(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom([]simnet.Path{lan, jittery}).Draw(t, "path"))
		w.exact = true
		w.add(0, 0, founder)
		w.Run(time.Second)
		for range 2 {
			offset := time.Duration(rapid.IntRange(-400, 400).Draw(t, "frame offset")) * ms
			w.add(250*ms, 100, func(s *session) { s.grid.Offset = offset })
		}
		w.Run(2 * time.Second)
		for range rapid.IntRange(1, 12).Draw(t, "writes") {
			rapid.SampledFrom(w.sessions).Draw(t, "writer").command(anyChange().Draw(t, "change"))
			w.Run(time.Duration(rapid.SampledFrom([]int{0, 0, 1, 10, 100, 400}).Draw(t, "gap")) * ms)
		}
		w.Run(3 * time.Second)
		w.expectUnity(w.sessions[0])
	})
}

func TestConcurrentWritesAllCount(t *testing.T) {
	for seed := range uint64(10) {
		w := newWorld(t, seed, jittery)
		m := w.group(3)
		w.exact = true
		m[1].command(pause(true))
		m[2].command(speed(4))
		w.Run(time.Second)
		before := m[0].sim
		m[0].command(step(1))
		m[1].command(step(10))
		m[2].command(step(100))
		w.Run(time.Second)
		w.expectUnity(m[0])
		if last := m[0].timeline.Last(); !last.Paused || last.Speed != 4*timemanager.RealTime || m[0].sim.Steps != before.Steps+111 {
			t.Errorf("seed %d: %d steps, and %+v", seed, m[0].sim.Steps-before.Steps, last)
		}
	}
}

func TestFloodOfWritesEndsOnTheLast(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(2)
	w.exact = true
	for i := range 100 {
		m[1].command(pause(i%2 == 0), speed(float64(i)))
	}
	w.Run(10 * time.Second)
	w.expectUnity(m[0])
	if last := m[0].timeline.Last(); last.Paused || last.Speed != 99*timemanager.RealTime {
		t.Errorf("ended on %+v", last)
	}
}

func TestStalledMemberDoesNotRunPastAPauseThatItMissed(t *testing.T) {
	for stalled := range 2 {
		w := newWorld(t, 1, lan)
		m := w.group(2)
		sleeper, other := m[stalled], m[1-stalled]
		sleeper.stopped = true
		w.Run(5 * time.Second)
		other.command(pause(true))
		w.Run(5 * time.Second)
		held := other.sim
		sleeper.stopped = false
		w.Run(2 * time.Second)
		w.expectUnity(m[0])
		if p := sleeper.follower.Progress(); sleeper.sim != held || other.sim != held || p.Convergences != 1 {
			t.Errorf("member %d stalled: at %v and %v, not %v; %+v", stalled, sleeper.sim, other.sim, held, p)
		}
	}
}

func TestMemberThatHearsLateConvergesAndSaysSo(t *testing.T) {
	for _, change := range []simtime.Change{pause(true), speed(0.5), speed(2)} {
		w := newWorld(t, 1, lan)
		m := w.group(2)
		m[1].side = 1
		m[0].command(change)
		w.Run(600 * ms)
		m[1].side = 0
		w.Run(3 * time.Second)
		w.expectUnity(m[0])
		if p := m[1].follower.Progress(); p.Convergences != 1 {
			t.Errorf("%+v: %+v", change, p)
		}
	}
}

func TestAnotherTakesOverWithoutAJump(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(3)
	w.exact, m[0].stopped = true, true
	w.Run(time.Minute)
	w.expectUnity(m[1])
	if off := m[1].clock.Now().Sub(w.Now()); off.Abs() > 100*µs || w.spread() > 20*µs || m[2].follower.Progress().Convergences != 0 {
		t.Errorf("a minute later the group is %v from the old reference, and %v apart", off, w.spread())
	}
}

func TestPreferredMemberLearnsTheClockBeforeItLeads(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(2)
	w.exact = true
	p := w.add(250*ms, 100, preferred)
	w.Run(3 * time.Second)
	w.expectUnity(m[0])
	w.Run(20 * time.Second)
	w.expectUnity(p)
	if off := m[0].clock.Now().Sub(w.Now()); off.Abs() > 100*µs {
		t.Errorf("the group's time moved by %v", off)
	}
}

func TestYoungerGroupGivesWayToTheOlder(t *testing.T) {
	for _, wrong := range []time.Duration{5 * ms, time.Hour, -time.Hour} {
		w := newWorld(t, 1, lan)
		m := w.group(2)
		late := w.add(wrong, 100, founder, func(s *session) { s.side = 1 })
		w.Run(2 * time.Second)
		before := m[0].timeline.Last().History
		late.side = 0
		w.Run(15 * time.Second)
		w.expectUnity(m[0])
		if m[0].timeline.Last().History != before || len(late.warnings) != 1 {
			t.Errorf("%v wrong: the older group has %+v; warnings: %q", wrong, m[0].timeline.Last(), late.warnings)
		}
		jumps := 0
		if wrong.Abs() > mergeSlew {
			jumps = 1
		}
		if w.spread() > 20*µs || late.jumps != jumps || m[0].jumps+m[1].jumps != 0 {
			t.Errorf("%v wrong: %v apart after %d jumps", wrong, w.spread(), late.jumps)
		}
	}
}

func TestResyncOnTheReferenceMovesEveryClockAndNoSimTime(t *testing.T) {
	for _, by := range []time.Duration{time.Hour, -time.Hour, 300 * ms, -300 * ms} {
		for _, deaf := range []time.Duration{0, 2 * time.Second} {
			w := newWorld(t, 1, lan)
			m := w.group(3)
			before := m[2].sim
			m[0].host.StepWall(by)
			m[2].side = 1
			m[0].commandResync()
			w.Run(deaf)
			m[2].side = 0
			w.Run(10*time.Second - deaf)
			w.expectUnity(m[0])
			if off, ran := m[2].clock.Now().Sub(w.Now()), m[2].sim.Steps-before.Steps; (off-by).Abs() > 20*µs || ran < 1197 || ran > 1203 {
				t.Errorf("by %v, deaf for %v: the clock moved by %v, and sim time by %d steps in 10 s", by, deaf, off, ran)
			}
		}
	}
}

func TestReferenceThatWasSuspendedComesBackAsAFollower(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(3)
	before := m[1].sim
	m[0].stopped = true
	w.Run(30 * time.Second)
	m[0].host.Oversleep(30 * time.Second)
	m[0].stopped = false
	w.Run(10 * time.Second)
	w.expectUnity(m[1])
	if off, ran := m[2].clock.Now().Sub(w.Now()), m[1].sim.Steps-before.Steps; off.Abs() > 200*µs || ran < 4797 || ran > 4803 || m[0].Status().State != servo.TooFar {
		t.Errorf("the group moved by %v and ran %d steps in 40 s; the sleeper is %v", off, ran, m[0].Status().State)
	}
}

func TestJoinersFoundAGroupOnlyWhenNoneHasAnybodyLeftToTry(t *testing.T) {
	willing := func(id uint64) *node {
		address := netip.AddrPortFrom(netip.IPv6Loopback(), uint16(id))
		return newNode(Info{ID: id, Edition: 1, Address: address, Willing: true}, options{}, nil, nil)
	}
	low, high := willing(1), willing(2)
	low.learn(Info{ID: 2, Address: high.info.Address})
	if low.mayFound() {
		t.Error("it did not wait for a joiner that is still trying")
	}
	low.learn(high.info)
	high.learn(low.info)
	if !low.mayFound() || high.mayFound() {
		t.Errorf("the two decided %v and %v", low.mayFound(), high.mayFound())
	}
}

// crowd runs a group of n, and returns its spread and the packets a second that its reference takes.
func crowd(t testing.TB, n int) (spread time.Duration, load float64) {
	w := newWorld(t, 1, lan)
	w.exact = true
	reference := w.add(0, 0, founder)
	w.Run(time.Second)
	for range n - 1 {
		w.add(time.Duration(w.Rand.NormFloat64()*float64(250*ms)), w.Rand.NormFloat64()*100)
	}
	w.Run(2 * time.Second)
	before := reference.packets
	w.Run(2 * time.Second)
	load = float64(reference.packets-before) / 2
	w.sessions[n/2].command(pause(true))
	w.Run(500 * ms)
	w.expectUnity(reference)
	return w.spread(), load
}

func TestFiveHundredMembers(t *testing.T) {
	if spread, load := crowd(t, 500); spread > 50*µs || load > 6*500 {
		t.Errorf("clocks are %v apart, and the reference takes %v packets a second", spread, load)
	}
}

func BenchmarkSimulatedGroup(b *testing.B) {
	for _, n := range []int{2, 32, 125, 500} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				spread, load := crowd(b, n)
				b.ReportMetric(float64(spread)/1e3, "spread-µs")
				b.ReportMetric(load, "reference-packets/s")
			}
		})
	}
}
