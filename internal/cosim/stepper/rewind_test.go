package stepper

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
)

const frozen = "/sim/freeze/clock=true"

func (b *bench) give(command string) { b.Set(conductor.CommandPath, command) }

func (b *bench) refusal(command string) string {
	return fmt.Sprint(b.Tree.Set(conductor.CommandPath, props.Of(command)))
}

func (b *bench) rewindShows(name string) string {
	return b.Tree.Get(conductor.RewindPath + "/" + name).String()
}

// finish runs frames until the models have done all that is due, and the rig knows it.
func (b *bench) finish() {
	for range 3 {
		b.Frame()
		settle(b.actors...)
	}
}

func (b *bench) fly(steps int) {
	b.give(fmt.Sprint("step ", steps))
	b.finish()
}

func (b *bench) rewindTo(step int64) {
	b.give(fmt.Sprint("rewind --to ", b.stepper.rate.Seconds(step)))
}

// A loop is a plant and a controller that feed each other, with two inputs from outside.
type loop struct {
	*bench
	// rows are those of the present run, if the loop is tapped.
	rows []string
}

func newLoop(t *testing.T, plantPeriod, pilotPeriod int64, tapped bool) *loop {
	l := &loop{bench: newBench(t, frozen, Root+"wait-for=2", Root+"connect=/lever=/trim", "/lever=0")}
	if tapped {
		l.stepper.Tap(Tap{Row: func(m Moment) bool {
			if m.Starting {
				l.rows = nil
			}
			row := fmt.Sprint(m.Step)
			for _, s := range l.stepper.Table().All() {
				row += " " + s.Value().String()
			}
			l.rows = append(l.rows, row)
			return true
		}})
	}
	l.join(Role{Name: "plant", Period: plantPeriod}, "pilot", "stick")
	l.join(Role{Name: "pilot", Period: pilotPeriod}, "plant", "trim")
	l.finish()
	return l
}

// state is all that the models have read in this run, and what the tree shows of them.
func (l *loop) state() string {
	return fmt.Sprint(l.actors[0].inputs, l.actors[1].inputs, l.Tree.Get("/plant"), l.Tree.Get("/pilot"), l.rows)
}

func TestARewindToAStepThatNoFrameHasShownRepeatsOnlyStepsThatWereTaken(t *testing.T) {
	l := newLoop(t, 1, 1, true)
	last := map[int64]int64{}
	l.stepper.Tap(Tap{Row: func(m Moment) bool {
		last[m.Run] = m.Step
		return true
	}})
	l.give("resume")
	l.finish()
	target := last[0] + 5
	l.host.Sleep(50 * time.Millisecond)
	l.rewindTo(target)
	l.finish()
	want(t, "the last rows of both runs", fmt.Sprint(last[0], last[1]), fmt.Sprint(target, target))
}

func TestAnyRewindsAndResetsGiveTheStraightRun(t *testing.T) {
	type write struct {
		step        int64
		path, value string
	}
	proptest.Check(t, func(r *rapid.T) {
		periods, tapped := rapid.Int64Range(1, 4), rapid.Bool().Draw(r, "tapped")
		plant, pilot := periods.Draw(r, "plant"), periods.Draw(r, "pilot")
		l := newLoop(t, plant, pilot, tapped)
		defer l.leave()
		var writes []write
		var start, at int64
		forget := func() { writes = slices.DeleteFunc(writes, func(w write) bool { return w.step >= at }) }
		for range rapid.IntRange(1, 30).Draw(r, "actions") {
			switch action := rapid.IntRange(0, 9).Draw(r, "action"); {
			case action < 4:
				path := rapid.SampledFrom([]string{"/stick", "/lever", "/plant"}).Draw(r, "path")
				w := write{at, path, fmt.Sprint(rapid.IntRange(1, 99).Draw(r, "value"), ".5")}
				writes = append(writes, w)
				l.Set(w.path, w.value)
			case action < 7:
				steps := rapid.IntRange(1, 20).Draw(r, "steps")
				l.fly(steps)
				at += int64(steps)
			case action < 9:
				at = rapid.Int64Range(start, at).Draw(r, "target")
				forget()
				l.rewindTo(at)
				// The next action may find the rewind under way.
				l.Frame()
				for range rapid.IntRange(0, 20).Draw(r, "answers") {
					l.actors[0].act()
					l.actors[1].act()
				}
			default:
				start = rapid.SampledFrom([]int64{0, 7}).Draw(r, "start")
				at, writes = start, nil
				l.give(fmt.Sprint("reset --to ", l.stepper.rate.Seconds(start)))
				l.finish()
			}
		}
		l.fly(12)
		if fault := l.rewindShows("fault"); fault != "" {
			r.Fatal(fault)
		}

		straight := newLoop(t, plant, pilot, tapped)
		defer straight.leave()
		straight.give(fmt.Sprint("reset --to ", l.stepper.rate.Seconds(start)))
		straight.finish()
		for _, w := range writes {
			if w.step > start {
				straight.fly(int(w.step - start))
			}
			start = w.step
			straight.Set(w.path, w.value)
		}
		straight.fly(int(at + 12 - start))
		if got, want := l.state(), straight.state(); got != want {
			r.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func TestARewindHoldsSimTimeAndTheTreeUntilTheModelsAreThere(t *testing.T) {
	l := newLoop(t, 1, 1, false)
	var replayed []int64
	l.stepper.Tap(Tap{Row: func(m Moment) bool {
		if m.Replayed {
			replayed = append(replayed, m.Step)
		}
		return true
	}})
	l.fly(4)
	then := l.Tree.Get("/plant")
	l.give("speed 2")
	l.fly(116)
	last, epoch := l.Tree.Get("/plant"), l.Frame().Epoch
	l.give("rewind 0.96666")
	l.give("resume")
	for range 2 {
		l.Frame()
		l.actors[0].act()
		l.actors[1].act()
	}
	f := l.Frame()
	l.Poll()
	if f.Run != 1 || float64(f.Sim) != 4.0/120 || f.Epoch != epoch || l.Tree.Get("/plant") != last {
		t.Errorf("run %d is at %v s, and the tree shows %v", f.Run, f.Sim, l.Tree.Get("/plant"))
	}
	got := l.rewindShows("active") + " " + l.rewindShows("progress") + " " + l.Tree.Get(conductor.WaitingPath).String()
	if got != "true 0.5 the rewind" {
		t.Errorf("it shows %q", got)
	}
	settle(l.actors...)
	if l.Tree.Get("/plant") != then || !slices.Equal(replayed, []int64{0, 1, 2, 3, 4}) {
		t.Errorf("the plant is at %v and was at %v, after the steps %v", l.Tree.Get("/plant"), then, replayed)
	}
	if l.frames(2); l.frames(1) != 4 || l.rewindShows("active") != "false" {
		t.Error("sim time does not go on at twice the speed")
	}
}

func TestARewindNamesTheModelThatDoesNotRepeatItself(t *testing.T) {
	l := newLoop(t, 1, 1, false)
	l.fly(50)
	// The pilot's error reaches the plant a step later, and comes back.
	pilot := l.actors[1]
	pilot.during = func() {
		if pilot.last.Step == 20 {
			pilot.state += 1e-15
		}
	}
	l.rewindTo(40)
	l.finish()
	want := "the results first differ at step 21 (0.175 s): pilot gave other outputs for the same inputs"
	if got := l.rewindShows("fault"); got != want {
		t.Errorf("got %q", got)
	}
	l.rewindTo(20)
	l.finish()
	if got := l.rewindShows("fault"); got != "" {
		t.Errorf("a rewind to before that says %q", got)
	}
}

func TestAModelThatJoinedLateComesAtTheSameStepAgain(t *testing.T) {
	b := newBench(t, frozen)
	early := b.join(Role{Name: "early"}, "late")
	b.finish()
	b.fly(10)
	late := b.join(Role{Name: "late", Period: 3}, "early")
	b.fly(20)
	want := fmt.Sprint(early.inputs, late.steps, late.inputs)
	b.rewindTo(30)
	b.finish()
	if got := fmt.Sprint(early.inputs, late.steps, late.inputs); got != want || b.rewindShows("fault") != "" {
		t.Errorf("got %s\nwant %s\n%s", got, want, b.rewindShows("fault"))
	}
}

func TestARewindThatMustFailIsRefused(t *testing.T) {
	b := newBench(t, frozen)
	b.give("reset --to 1")
	b.finish()
	b.fly(120)
	gone := b.join(Role{Name: "script"})
	b.fly(120)
	gone.Leave()
	b.finish()
	for command, want := range map[string]string{
		"rewind --to 0.5": "this run reaches from 1.000 s to 3.000 s",
		"rewind --to 3.1": "this run reaches from 1.000 s to 3.000 s",
		"rewind 0.5":      "script took part in this run, and is no longer there",
		"rewind":          "it needs a number",
		"rewind -1":       "-1",
	} {
		if got := b.refusal(command); !strings.Contains(got, want) {
			t.Errorf("%s: %s", command, got)
		}
	}
	b.give("rewind 1")
	b.finish()
	b.join(Role{Name: "fdm", Once: true})
	b.fly(1)
	if got := b.refusal("rewind 100"); !strings.Contains(got, "cannot restart fdm") || b.Frame().Run != 2 {
		t.Errorf("in run %d: %s", b.Frame().Run, got)
	}
}

func TestARewindBringsBackALostModel(t *testing.T) {
	b := newBench(t, frozen)
	a := b.reserve(Role{Name: "fdm"}, "stick")
	a.come()
	b.finish()
	b.Set("/stick", "3")
	b.fly(30)
	want := a.inputs[:25]
	a.crash()
	b.finish()
	b.rewindTo(25)
	b.finish()
	a.come()
	b.finish()
	if !slices.Equal(a.inputs, want) || b.rewindShows("active") != "false" {
		t.Errorf("it has read %v", a.inputs)
	}
}

func TestARunOfSetLengthEndsAtTheSameStepAfterARewind(t *testing.T) {
	b := newBench(t, frozen, Root+"end-after-steps=100", Root+"wait-for=1")
	a := b.join(Role{Name: "a"})
	b.finish()
	b.fly(90)
	b.rewindTo(60)
	b.finish()
	b.fly(39)
	if b.Stopped().Err() != nil {
		t.Fatal("it has ended early")
	}
	b.fly(5)
	if len(a.steps) != 100 || b.Stopped().Err() == nil {
		t.Errorf("it has taken %d steps", len(a.steps))
	}
}

func TestAReplayedAnswerGivesNoCommand(t *testing.T) {
	b := newBench(t, frozen, Root+"wait-for=1")
	a := b.join(Role{Name: "a", Outputs: plainPorts(b.node("/sim/speed-up"))})
	b.finish()
	b.fly(3)
	b.give("speed 7")
	b.rewindTo(3)
	b.finish()
	if got := b.Tree.Get("/sim/speed-up").Float(); got != 7 || len(a.steps) != 3 {
		t.Errorf("the speed-up is %v after %d steps", got, len(a.steps))
	}
}

func TestAFullLogRefusesARewindPastItsEnd(t *testing.T) {
	b := newBench(t, frozen, Root+"wait-for=1")
	b.join(Role{Name: "a"}, "stick")
	page := b.node("/page")
	s, err := b.stepper.Signal(page)
	if err != nil {
		t.Fatal(err)
	}
	const mebibyte = 1 << 20
	pages := []props.Value{props.Of(strings.Repeat("a", mebibyte-64)), props.Of(strings.Repeat("b", mebibyte-64))}
	b.stepper.Tap(Tap{Inputs: func(m Moment) bool {
		if !m.Starting {
			b.stepper.check(b.stepper.table.Put(s, pages[m.Step%2]))
		}
		return true
	}})
	b.finish()
	const room = signals.MaxLogBytes / mebibyte
	b.fly(room + 10)
	want := fmt.Sprintf("the input log is full, and ends at %.3f s", room/120.0)
	if got := b.refusal(fmt.Sprint("rewind --to ", (room+1)/120.0)); !strings.Contains(got, want) {
		t.Fatal(got)
	}
	b.rewindTo(room)
	b.finish()
	b.rewindTo(2)
	b.finish()
	b.fly(5)
	b.rewindTo(6)
	b.finish()
	if f := b.Frame(); f.Run != 3 || b.rewindShows("fault") != "" || page.Value() != pages[1] {
		t.Errorf("in run %d: %s", f.Run, b.rewindShows("fault"))
	}
}

func TestDigestsStayWithinTheirBoundAndStillTell(t *testing.T) {
	h := &history{period: 1, blocks: map[int64][]Digest{}, number: -1}
	used := denseBytes - 1
	run := func(odd int64) (first int64, kind simtime.TroubleKind) {
		h.restart()
		for step := range int64(4 * blockAnswers) {
			output := props.Of(step)
			if step == odd {
				output = props.Of(-1)
			}
			if k := h.keep(Answer{Step: step, Digest: digestOf(nil, []props.Value{output})}, &used); k != 0 && kind == 0 {
				first, kind = step, k
			}
		}
		return first, kind
	}
	run(-1)
	if _, kind := run(-1); kind != 0 || used > denseBytes+9*blockAnswers {
		t.Errorf("the same run differs (%d), with %d bytes", kind, used)
	}
	if step, kind := run(2*blockAnswers + 5); step != 3*blockAnswers-1 || kind != simtime.Differs {
		t.Errorf("a late difference is at %d, of kind %d", step, kind)
	}
	if step, kind := run(5); step != 5 || kind != simtime.Unrepeatable {
		t.Errorf("an early difference is at %d, of kind %d", step, kind)
	}
}

// Saved logs hold digests.
func TestDigestsNeverChange(t *testing.T) {
	got := digestOf([]props.Value{props.Of(0.1), {}, props.Of(true)}, []props.Value{props.Of("up"), props.Of(-7)})
	if got != 0x9cddf37c5013d446 {
		t.Errorf("got %#x", got)
	}
}

func BenchmarkDigest(b *testing.B) {
	values := slices.Repeat([]props.Value{props.Of(0.1)}, 8)
	h, used := &history{period: 1, blocks: map[int64][]Digest{}, number: -1}, 0
	for step := int64(0); b.Loop(); step++ {
		h.keep(Answer{Step: step, Digest: digestOf(values, values)}, &used)
	}
}

func TestARewindsStepsAreNoOverruns(t *testing.T) {
	l := newLoop(t, 1, 4, false)
	l.fly(50)
	before := l.stepper.overruns.Load()
	// The target is within the pilot's period, so the rewind ends before the pilot has answered.
	l.rewindTo(42)
	l.Frame()
	plant, pilot := l.actors[0], l.actors[1]
	for acted := true; acted; {
		acted = plant.act() || pilot.next < 40 && pilot.act()
	}
	want(t, "the step", l.stepper.cursor, 42)
	for range 4 {
		l.give("step 1")
		l.Frame()
		settle(plant)
	}
	want(t, "the overruns", l.stepper.overruns.Load(), before)
}

func TestAHoldForARewindDoesNotBringUpOldOverruns(t *testing.T) {
	b := newBench(t)
	seat := b.join(Role{Name: "plant"}).Seat
	var log strings.Builder
	env := feature.NewEnv(nil)
	env.Clock, env.Log = b.Clock, zerolog.New(&log)
	var last complaint
	see := func(state string, overruns int64, held float64) int {
		last = complain(env, &report{seat: seat, state: state, late: Hold, overruns: overruns, held: held}, last)
		return strings.Count(log.String(), "is late")
	}
	want(t, "warnings for the start", see("holding", 0, 0.2), 0)
	want(t, "warnings for an overrun that held nobody", see("in-step", 1, 0.2), 0)
	want(t, "warnings for the rewind", see("holding", 1, 0.2), 0)
	want(t, "warnings for an overrun that held sim time", see("in-step", 2, 0.3), 1)
}
