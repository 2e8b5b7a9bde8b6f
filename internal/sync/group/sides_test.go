package group

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
)

func without(name string) simtime.Change { return simtime.Change{Kind: simtime.Without, Name: name} }

func (w *world) heal() {
	for _, s := range w.sessions {
		s.side = 0
	}
}

func (w *world) reference() *session {
	for _, s := range w.sessions {
		if !s.stopped {
			return w.sessions[s.reference().Address.Port()]
		}
	}
	return nil
}

// rig returns n members, of which those at the given places have models.
func (w *world) rig(n int, models ...int) []*session {
	m := w.group(n)
	for _, i := range models {
		model(m[i])
	}
	w.Run(time.Second)
	return m
}

func TestAViewThatWasCutOffTakesThePausedRigsTime(t *testing.T) {
	for _, models := range [][]int{nil, {0}, {1}} {
		for _, apart := range []time.Duration{time.Second, 10 * time.Second, 2 * time.Minute} {
			w := newWorld(t, 1, lan)
			m := w.rig(3, models...)
			cutOff(m[2])
			m[0].command(pause(true))
			w.Run(apart)
			paused := m[0].sim
			w.heal()
			w.Run(5 * time.Second)
			w.expectUnity(m[0])
			if m[0].sim != paused || m[2].sim != paused || m[2].rejoined != 1 || m[0].rejoined+m[1].rejoined > 0 {
				t.Errorf("models %v, %v apart: paused at %v, and now at %v and %v after %d jumps",
					models, apart, paused, m[0].sim, m[2].sim, m[2].rejoined)
			}
		}
	}
}

func TestASpareThatBootedFirstYieldsToTheRig(t *testing.T) {
	for _, size := range []int{1, 2} {
		w := newWorld(t, 1, lan)
		spare := w.add(3*time.Second, 0, founder, cutOff, func(s *session) { s.paused = true })
		w.Run(10 * time.Second)
		first := w.add(0, 0, founder)
		if size == 1 {
			model(first)
		} else {
			w.add(250*ms, 100)
		}
		w.Run(5 * time.Second)
		first.command(reset(0))
		w.Run(5 * time.Second)
		spare.command(speed(2))
		before, epoch := first.sim, first.epoch
		w.heal()
		w.Run(10 * time.Second)
		w.expectUnity(first)
		if ran := first.sim.Steps - before.Steps; first.sim.run != 1 || ran < 1198 || ran > 1202 || first.jumps+first.rejoined > 0 {
			t.Errorf("a rig of %d went from %v to %v", size, before, first.sim)
		}
		if spare.sim.run != 1 || spare.epoch != epoch || spare.jumps != 1 || spare.rejoined != 1 || w.spread() > 50*µs {
			t.Errorf("the spare is at %v after %d and %d jumps, %v away", spare.sim, spare.jumps, spare.rejoined, w.spread())
		}
	}
}

func TestWhichSideDecides(t *testing.T) {
	for name, c := range map[string]struct {
		size                   int
		models, cut, commanded []int
		decides                int
	}{
		"the models, against more members": {4, []int{3}, []int{3}, []int{3, 0}, 3},
		"the larger side":                  {3, nil, []int{0}, []int{1, 0}, 1},
		"the larger, with models on each":  {3, []int{0, 1}, []int{0}, []int{1, 0}, 1},
		"the last command":                 {4, nil, []int{2, 3}, []int{0, 3}, 3},
		"the only command":                 {2, nil, []int{1}, []int{1}, 1},
	} {
		w := newWorld(t, 1, lan)
		m := w.rig(c.size, c.models...)
		for _, i := range c.cut {
			cutOff(m[i])
		}
		for _, i := range c.commanded {
			w.Run(5 * time.Second)
			m[i].command(pause(true), reset(int64(1000+i)))
		}
		w.Run(5 * time.Second)
		w.heal()
		w.Run(10 * time.Second)
		w.modelsMayWait = true
		w.expectUnity(w.reference())
		if got := m[0].timeline.Last(); got.Run != 1 || got.At.Steps != int64(1000+c.decides) || m[c.decides].rejoined > 0 {
			t.Errorf("%s: the rig is at %v in run %d", name, got.At, got.Run)
		}
	}
}

func TestAPartitionInWhichNothingHappensHealsUnseen(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(4)
	w.exact = true
	cutOff(m[0])
	w.Run(time.Minute)
	w.heal()
	w.Run(5 * time.Second)
	w.expectUnity(m[0])
	if len(m[0].warnings) > 0 || m[0].follower.Progress().Convergences > 0 {
		t.Errorf("it warned of %q, and is at %+v", m[0].warnings, m[0].follower.Progress())
	}
}

func TestTheRigHoldsForLostModels(t *testing.T) {
	losses := map[string]func(*session){
		"killed":      func(*session) {},
		"interrupted": func(s *session) { s.leave(false, nil); s.flushOutbox(); s.w.Run(ms) },
		"failed":      func(s *session) { s.leave(false, errors.New("killed")); s.flushOutbox(); s.w.Run(ms) },
	}
	for name, lose := range losses {
		for _, cure := range []simtime.Change{reset(0), without("0")} {
			w := newWorld(t, 1, lan)
			m := w.rig(3, 0)
			w.exact = true
			before := m[1].sim
			lose(m[0])
			m[0].stopped = true
			w.Run(10 * time.Second)
			// Its machine reboots, and joins with a new model.
			w.add(0, 0, model, func(s *session) { s.info.Name, s.name = "0", "0" })
			w.Run(10 * time.Second)
			view := m[2].View()
			if ran := m[1].sim.Steps - before.Steps; ran > 200 || view.LostMember != "0" || view.Waiting != "the models of 0, which is lost" {
				t.Errorf("%s: it ran on for %d steps, waiting for %q", name, ran, view.Waiting)
			}
			m[2].command(cure)
			w.Run(time.Second)
			w.expectUnity(m[1])
			if m[1].paused || m[1].View().LostMember != "" {
				t.Errorf("%s: %+v did not end the hold", name, cure)
			}
		}
	}
}

func TestAPlannedEndIsNoLoss(t *testing.T) {
	for name, end := range map[string]func(*session){
		"as usual": func(s *session) { s.leave(true, nil) },
		"after a stall": func(s *session) {
			s.stopped = true
			s.w.Run(600 * ms)
			s.stopped = false
			s.leave(true, nil)
		},
		"with only its second goodbye heard": func(s *session) {
			s.leave(true, nil)
			s.outbox = nil
			s.sayGoodbye()
		},
	} {
		w := newWorld(t, 1, lan)
		m := w.rig(2, 1)
		end(m[1])
		before := m[0].sim
		m[1].flushOutbox()
		w.Run(ms)
		m[1].stopped = true
		w.Run(10 * time.Second)
		if ran := m[0].sim.Steps - before.Steps; ran < 1198 {
			t.Errorf("%s: the rig ran %d steps in 10 s", name, ran)
		}
	}
}

func TestEveryLostMemberAndModelIsNamed(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.rig(4, 1, 2, 3)
	m[1].limit.Ceiling, m[1].limit.Lost = simtime.Hold, []string{"engine"}
	w.Run(time.Second)
	if view := m[0].View(); !view.Missing || view.LostMember != "" || !slices.Equal(view.Lost, []string{"engine"}) {
		t.Errorf("with a lost model, missing is %v and the lost are %q", view.Missing, view.Lost)
	}
	m[2].stopped, m[3].stopped = true, true
	w.Run(10 * time.Second)
	if lost := slices.Sorted(slices.Values(m[0].View().Lost)); !slices.Equal(lost, []string{"2", "3", "engine"}) {
		t.Errorf("the lost are %q", lost)
	}
}

func TestModelsStartAfreshInARunThatOnlyHasTheSameNumber(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.rig(3, 0, 2)
	cutOff(m[2])
	w.Run(5 * time.Second)
	m[0].command(pause(true), reset(0))
	m[2].command(pause(true), reset(12_000))
	w.Run(time.Second)
	w.heal()
	w.Run(10 * time.Second)
	w.expectUnity(m[0])
	if m[2].sim != m[0].sim || m[2].rejoined != 1 {
		t.Errorf("it is at %v after %d jumps, and the rig at %v", m[2].sim, m[2].rejoined, m[0].sim)
	}
}

func TestARigThatIsStoppingStaysApartFromTheNext(t *testing.T) {
	for _, oldModels := range [][]int{nil, {0}} {
		w := newWorld(t, 1, lan)
		old := w.rig(2, oldModels...)[0]
		old.command(simtime.Change{Kind: simtime.End})
		next, joiner := w.add(0, 0, founder, model), w.add(0, 0)
		w.Run(5 * time.Second)
		if !old.timeline.Last().Ended || next.timeline.Last().Ended || joiner.info.Group != next.info.Group {
			t.Errorf("models %v: the groups are %x, %x and %x", oldModels, old.info.Group, next.info.Group, joiner.info.Group)
		}
	}
}

func TestAMemberWithNoRoomForItsLeaseKnowsIt(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(2)
	for holder := range uint64(simtime.MaxLeases) {
		id := simtime.ID{Tick: m[0].horizon(), Author: 2 * (holder + 1)}
		lease := simtime.Change{Kind: simtime.SetLease, Name: "other", Tick: id.Tick + 10_000}
		m[0].timeline, _ = m[0].timeline.With(simtime.Write{ID: id, Change: lease})
	}
	w.Run(2 * time.Second)
	model(m[1])
	w.Run(time.Second)
	if m[0].unleased() || !m[1].unleased() {
		t.Errorf("unleased is %v for the view and %v for the model", m[0].unleased(), m[1].unleased())
	}
}

func TestTheRigGoesOnWhenItsModelsAreBackWithTheirState(t *testing.T) {
	for _, suspended := range []bool{false, true} {
		for sleeper := range 2 {
			w := newWorld(t, 1, lan)
			m := w.rig(3, sleeper)
			fdm, before := m[sleeper], m[sleeper].sim
			fdm.stopped = true
			w.Run(3 * time.Minute)
			if suspended {
				fdm.host.Oversleep(3*time.Minute - time.Second)
			}
			fdm.stopped = false
			w.Run(5 * time.Second)
			w.expectUnity(w.reference())
			if ran := fdm.sim.Steps - before.Steps; fdm.paused || ran < 400 || ran > 900 || fdm.rejoined > 0 {
				t.Errorf("member %d, suspended %v: %d steps and %d jumps", sleeper, suspended, ran, fdm.rejoined)
			}
		}
	}
}

func TestARebootedFounderDoesNotReplaceTheRunThatItLost(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.rig(2, 0)
	m[0].stopped = true
	w.Run(10 * time.Second)
	held := m[1].sim
	rebooted := w.add(0, 0, founder, model)
	w.Every(10*ms, func() {
		if p := rebooted.follower.Progress(); p.Converging && !p.Rejoining {
			t.Fatalf("the rebooted member takes its jump for a stall: %+v", p)
		}
	})
	w.Run(10 * time.Second)
	w.expectUnity(m[1])
	if m[1].sim != held || m[1].View().LostMember != "0" {
		t.Errorf("the view went from %v to %v", held, m[1].sim)
	}
	if p := rebooted.follower.Progress(); rebooted.rejoined != 1 || p.Convergences != 0 {
		t.Errorf("after %d jumps the rebooted member is at %+v", rebooted.rejoined, p)
	}
}

func TestLateNewsOfAPauseMovesNoModel(t *testing.T) {
	for _, models := range [][]int{{1}, {0, 1}} {
		w := newWorld(t, 1, lan)
		m := w.rig(2, models...)
		cutOff(m[1])
		m[0].command(pause(true))
		w.Run(600 * ms)
		paused := m[0].sim
		w.heal()
		w.Run(5 * time.Second)
		want := paused
		if len(models) == 1 {
			want = m[1].sim
		}
		if m[0].sim != want || m[1].sim.Steps <= paused.Steps || m[1].rejoined > 0 {
			t.Errorf("models %v: paused at %v, and now at %v and %v", models, paused, m[0].sim, m[1].sim)
		}
	}
}

func TestAMemberThatFailsSaysWhy(t *testing.T) {
	w := newWorld(t, 1, lan)
	m := w.group(2)
	m[1].leave(false, errors.New("fgfs was killed"))
	m[1].flushOutbox()
	w.Run(ms)
	if row := m[0].rows()[1]; row.Presence != Failed || row.Failure != "fgfs was killed" {
		t.Errorf("the row is %+v", row)
	}
}
