package stepper

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// A block is like an FMU with no state: /NAME/y is a function of /NAME/u, from its initialization on.
type block struct {
	*actor
	fn func(u float64) float64
	// initial is the input with which its initialization ended.
	initial props.Value
}

func (k *block) Initialize(_ context.Context, g *Grant) ([]props.Value, error) {
	k.initial = g.Inputs[0]
	return []props.Value{props.Of(k.fn(k.initial.Float()))}, nil
}

func (k *block) Step(_ context.Context, g *Grant) ([]props.Value, error) {
	k.inputs = append(k.inputs, g.Inputs[0].Float())
	return []props.Value{props.Of(k.fn(g.Inputs[0].Float()))}, nil
}

// block adds one, with what the ports given say of its input and its output.
func (b *bench) block(name string, period int64, in, out signals.Port, fn func(float64) float64) *block {
	in.Node, out.Node, in.Type, out.Type = b.node("/"+name+"/u"), b.node("/"+name+"/y"), props.Double, props.Double
	a := b.reserve(Role{Name: name, Period: period, Inputs: []signals.Port{in}, Outputs: []signals.Port{out}})
	a.come()
	k := &block{actor: a, fn: fn}
	a.worker.model = k
	return k
}

func (b *bench) gain(name string, gain float64) *block {
	return b.block(name, 1, signals.Port{}, signals.Port{}, func(u float64) float64 { return gain * u })
}

func (b *bench) run(frames int) {
	for range frames {
		b.Frame()
		settle(b.actors...)
	}
}

func (b *bench) reset() {
	b.Set(conductor.CommandPath, "reset")
	b.run(1)
}

// answering adds a program that gives these outputs in every step.
func (b *bench) answering(path string, v props.Value) *actor {
	a := b.join(Role{Name: "source", Outputs: plainPorts(b.node(path))})
	a.worker.model = &fixed{outputs: []props.Value{v}}
	return a
}

func TestAConnectionDeliversZeroAndTextInEveryRun(t *testing.T) {
	for _, v := range []props.Value{props.Of(0.0), props.Of(false), props.Of("cut"), props.Of("")} {
		b := newBench(t, connections("/lever=/in")...)
		b.answering("/lever", v)
		reader := b.join(Role{Name: "reader"}, "in")
		for run := range 2 {
			b.run(3)
			want(t, fmt.Sprint("the input in run ", run), reader.last.Inputs[0], v)
			b.reset()
			want(t, "the input after a reset", b.Tree.Get("/in"), props.Value{})
		}
	}
}

func TestASourceWithNoValueLeavesAStartValueAloneInEveryRun(t *testing.T) {
	b := newBench(t, connections("/lever=/k/u double:/k/u=4")...)
	k := b.gain("k", 1)
	b.answering("/lever", props.Of(9.0))
	b.run(2)
	wantAll(t, "the inputs of run 0", k.inputs, 4, 9)
	b.reset()
	b.run(1)
	wantAll(t, "the inputs of run 1", k.inputs, 4, 9)
}

func TestAResetRestoresEverySignalButATunedParameter(t *testing.T) {
	b := newBench(t, "double:/slow/u=1", "double:/tuned/u=2")
	b.block("slow", 4, signals.Port{}, signals.Port{}, func(u float64) float64 { return 10 * u })
	b.block("tuned", 1, signals.Port{Tunable: true}, signals.Port{}, func(u float64) float64 { return 10 * u })
	b.run(1)
	b.Set("/slow/u", "5")
	b.Set("/tuned/u", "7")
	b.run(3)
	want(t, "the slow output in run 0", b.Tree.Get("/slow/y").Float(), 50)
	b.reset()
	b.run(1)
	want(t, "the input that was set by hand", b.Tree.Get("/slow/u").Float(), 1)
	want(t, "the slow output, within its first period", b.Tree.Get("/slow/y").Float(), 10)
	want(t, "the tuned output", b.Tree.Get("/tuned/y").Float(), 70)
}

func TestAWholeStartValueDoesNotNarrowASignal(t *testing.T) {
	b := newBench(t, connections("/throttle=/copy int:/throttle=0 int:/copy=0 int:/flaps=0")...)
	b.answering("/throttle", props.Of(0.7))
	reader := b.join(Role{Name: "reader"}, "copy", "flaps")
	b.run(1)
	b.Set("/flaps", "0.25")
	b.run(1)
	wantAll(t, "the inputs", reader.inputs, 0, 0.25, 0.7, 0.25)
}

func TestTextInASignalOfNumbersIsRefused(t *testing.T) {
	b := newBench(t, "int:/throttle=0")
	a := b.answering("/throttle", props.Of("full"))
	b.frames(2)
	a.worker.work()
	err := a.worker.err
	const reason = `/throttle: refused "full": it does not fit a signal of type double`
	want(t, "the model's error", fmt.Sprint(err), reason)
	want(t, "a user's error", fmt.Sprint(b.Tree.Set("/throttle", props.Untyped("full"))), reason)
}

func TestACopyThatDoesNotFitEndsARunOfSetLength(t *testing.T) {
	b := newBench(t, append(connections("/lever=/gear bool:/gear=false"), Root+"end-after-steps=100")...)
	b.answering("/lever", props.Of(0.5))
	b.run(3)
	want(t, "the session has stopped", b.Stopped().Err() != nil, true)
	finished, _ := b.Ending()
	want(t, "the end was planned", finished, false)
	want(t, "the error", fmt.Sprint(b.close()),
		`in step 1 of run 0: --connect /lever=/gear: refused "0.5": it does not fit a signal of type bool`)
}

func TestAMisspeltSourceIsAnErrorOnceEveryoneIsThere(t *testing.T) {
	for source, advice := range map[string]string{
		"/demo/posittion": "did you mean /demo/position?",
		"/stick":          "if it is set by hand, give it one: --prop /stick=0",
	} {
		b := newBench(t, Root+"connect="+source+"=/in", Root+"wait-for=1")
		b.run(2)
		want(t, "stopped while a writer may still come", b.Stopped().Err() != nil, false)
		a := b.answering("/demo/position", props.Of(1.0))
		b.run(2)
		err := b.close()
		want(t, "the error", fmt.Sprint(err), "--connect: nothing writes "+source+", and it has no start value; "+advice)
		want(t, "it is bad input", errors.Is(err, feature.ErrInput), true)
		want(t, "steps", a.Seat.steps, 0)
	}
}

func TestStartValuesPassThroughAChainOfModels(t *testing.T) {
	b := newBench(t, connections("/level=/c/u /c/y=/b/u /b/y=/a/u double:/level=5 double:/a/u=0.5")...)
	last := b.gain("a", 1)
	b.gain("b", 5)
	b.gain("c", 2)
	for range 2 {
		b.run(1)
		want(t, "the input at the end of the chain", last.initial.Float(), 50)
		want(t, "its output at step 0", b.Tree.Get("/a/y").Float(), 50)
		b.Set(conductor.CommandPath, "reset")
	}
	b.Poll()
	want(t, "a loop is logged", strings.Contains(b.Logged(), "start values"), false)
}

func TestALoopIsInitializedWithItsStartValuesAndNamed(t *testing.T) {
	b := newBench(t, connections("/a/y=/b/u /b/y=/a/u double:/a/u=1 double:/b/u=10")...)
	one, other := b.gain("a", 2), b.gain("b", 3)
	b.run(2)
	wantAll(t, "the initial inputs", []float64{one.initial.Float(), other.initial.Float()}, 1, 10)
	wantAll(t, "the first step's", []float64{one.inputs[0], other.inputs[0]}, 30, 2)
	b.Poll()
	want(t, "the log names them", strings.Contains(b.Logged(), `"inputs":["/a/u","/b/u"]`), true)
}

func TestAConnectionConvertsUnitsOrIsRefused(t *testing.T) {
	celsius := signals.Unit{Name: "degC", Base: [7]int{4: 1}, Factor: 1, Offset: 273.15}
	kelvin := signals.Unit{Name: "K", Base: [7]int{4: 1}, Factor: 1}
	for _, c := range []struct {
		from, to signals.Unit
		want     string
	}{
		{feet, metres, "304.8"}, {celsius, kelvin, "1273.15"}, {feet, feet, "1000"}, {feet, signals.Unit{}, "1000"},
		{signals.UnitNamed("km"), metres, "1000000"}, {feet, signals.UnitNamed("ft"), "1000"},
		{signals.UnitNamed("degC"), kelvin, "1273.15"}, {signals.UnitNamed("furlong"), metres, "1000"},
		{signals.Unit{Name: "deg", Factor: 0.0174533}, signals.UnitNamed("deg"), "1000"},
		{
			signals.UnitNamed("Hz"), signals.UnitNamed("rad/s"),
			"--connect /relay=/b/u: a value in Hz cannot be converted to rad/s",
		},
		{
			signals.Unit{Name: "1", Factor: 1}, signals.UnitNamed("deg"),
			"--connect /relay=/b/u: a value in 1 cannot be converted to deg",
		},
		{feet, kelvin, "--connect /relay=/b/u: a value in ft cannot be converted to K"},
	} {
		b, err := startWith(t, func(b *bench) {
			b.block("a", 1, signals.Port{}, signals.Port{Unit: c.from}, func(float64) float64 { return 1000 })
			b.block("b", 1, signals.Port{Unit: c.to}, signals.Port{}, func(u float64) float64 { return u })
		}, connections("/a/y=/relay /relay=/b/u")...)
		got := fmt.Sprint(err)
		if err == nil {
			b.run(2)
			got = b.Tree.Get("/b/y").String()
		}
		want(t, c.from.Name+" as "+c.to.Name, got, c.want)
	}
}

func TestARunOfSetLengthFailsIfASourcesWriterNeverCame(t *testing.T) {
	for source, wanted := range map[string]string{
		"/demo/position":  "<nil>",
		"/demo/posittion": "--connect: nothing writes /demo/posittion, and it has no start value; did you mean /demo/position?",
	} {
		b := newBench(t, Root+"connect="+source+"=/in", Root+"end-after-steps=4")
		b.answering("/demo/position", props.Of(1.0))
		b.run(4)
		want(t, "the error", fmt.Sprint(b.close()), wanted)
	}
}

func TestAResetClearsTheVerdictOfAMisfitButNotTheExitStatus(t *testing.T) {
	b := newBench(t, connections("/lever=/gear bool:/gear=false int:/lever=0")...)
	b.join(Role{Name: "reader"}, "gear")
	degraded := func() bool {
		var f feature.Findings
		b.Judge(&f)
		return strings.Contains(fmt.Sprint(f), "does not fit")
	}
	b.run(1)
	b.Set("/lever", "0.5")
	b.run(2)
	want(t, "degraded by the misfit", degraded(), true)
	b.reset()
	b.run(2)
	want(t, "degraded in the next run", degraded(), false)
	want(t, "the session fails", strings.Contains(fmt.Sprint(b.close()), "does not fit"), true)
}
