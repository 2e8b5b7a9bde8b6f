package props

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	rate, steps := Spec{Type: Double, Max: 1000, Unit: "Hz"}, Spec{Type: Int}
	on, mode := Spec{Type: Bool}, Spec{Type: String, Choices: []string{"eco", "spin"}}
	for _, c := range []struct {
		spec     Spec
		in, want Value
		reason   string
	}{
		{rate, Of(" 59.94 "), Of(59.94), ""}, {rate, Of("0120"), Of(120.0), ""},
		{rate, Of(1000), Of(1000.0), ""}, {rate, Of("-0"), Of(0.0), ""},
		{rate, Of(1000.001), Value{}, "out of the range 0 to 1000 Hz"}, {rate, Of(-1), Value{}, "out of the range"},
		{rate, Of(math.NaN()), Value{}, "not a finite number"}, {rate, Of("inf"), Value{}, "not a finite number"},
		{rate, Of("12abc"), Value{}, `refused "12abc"`},
		{rate, Of("0x1p4"), Value{}, "not a finite"}, {rate, Of("1,5"), Value{}, "not a finite"},
		{rate, Of(""), Value{}, "not a finite"}, {rate, Of(true), Value{}, "not a finite"},
		{steps, Of(3.0), Of(3), ""}, {steps, Of("1e3"), Of(1000), ""},
		{steps, Of(59.94), Value{}, "not a whole number"},
		{steps, Of[int64](1 << 31), Value{}, "too large"}, {Spec{Type: Float}, Of(1e300), Value{}, "too large"},
		{Spec{Type: Long}, Of("9007199254740993"), Of[int64](9007199254740993), ""},
		{Spec{Type: Long}, Of("9007199254740993.0"), Value{}, "too large"},
		{on, Of("Yes"), Of(true), ""}, {on, Of(0.0), Of(false), ""}, {on, Of("2"), Value{}, "not true or false"},
		{mode, Of("ECO"), Of("eco"), ""}, {mode, Of("fast"), Value{}, "not one of eco, spin"},
	} {
		c.spec.Access = Live
		if got, err := c.spec.Check(c.in); got != c.want || (err == nil) != (c.reason == "") ||
			!strings.Contains(fmt.Sprint(err), c.reason) {
			t.Errorf("%s setting given %q: %q, %v; want %q, %q", c.spec.Type, c.in, got, err, c.want, c.reason)
		}
	}
}

func TestWhoMayWriteWhen(t *testing.T) {
	tree := New()
	live := Declare[float64](tree,
		Spec{Path: "/live", Access: Live, Default: "2", Max: 9, Aliases: []string{"/old_name"}})
	startup := Declare[int](tree, Spec{Path: "/startup", Access: Startup})
	output := Declare[string](tree, Spec{Path: "/output"})
	if err := live.Set(10); err == nil || live.Get() != 2 {
		t.Errorf("a refused write left %v, %v", live.Get(), err)
	}
	must(t, startup.Set(5))
	tree.Seal()
	must(t, tree.Apply(Write{Path: "/old_name", Value: Of("3"), Retype: true}, Write{Path: "/startup", Value: Of("5")}))
	is(t, startup.Set(6), ErrReadOnly)
	is(t, output.Set("theirs"), ErrReadOnly)
	output.Publish("mine")
	holds(t, tree, map[string]Value{"/live": Of(3.0), "/old_name": Of(3.0), "/startup": Of(5), "/output": Of("mine")})
	for _, path := range []string{"/", "/live", "/old_name", "/output"} {
		is(t, tree.Apply(Write{Path: path, Remove: true}), ErrReadOnly)
	}
}

func TestMistakesInADeclarationPanic(t *testing.T) {
	for name, spec := range map[string]Spec{
		"twice": {Path: "/a"}, "over an alias": {Path: "/b"},
		"a bad path": {Path: "/1"}, "a bad default": {Path: "/c", Default: "x"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := New()
			Declare[int](tree, Spec{Path: "/a", Aliases: []string{"/b"}})
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			Declare[int](tree, spec)
		})
	}
}

func TestGuardsSeeTheWholeWriteAndHooksRunOnce(t *testing.T) {
	tree := New()
	low, high := Declare[int](tree, Spec{Path: "/low", Access: Live}), Declare[int](tree,
		Spec{Path: "/high", Access: Live})
	crossed := errors.New("crossed")
	tree.Guard(func(p Pending) error {
		if p.Value(low.Node).Int() > p.Value(high.Node).Int() {
			return crossed
		}
		return nil
	}, low.Node, high.Node)
	var seen []int
	tree.OnWrite(func() { seen = append(seen, low.Get(), high.Get()) }, low.Node, high.Node)

	must(t, tree.Apply(Write{Path: "/low", Value: Of(1)}, Write{Path: "/high", Value: Of(2)}))
	err := tree.Apply(Write{Path: "/new", Value: Of(1)},
		Write{Path: "/low", Value: Of(3)}, Write{Path: "/high", Value: Of(2)})
	if refused, ok := errors.AsType[*Error](err); !ok || !errors.Is(err, crossed) || refused.Write != 1 {
		t.Errorf("the write that changed something should be blamed: %#v", err)
	}
	must(t, high.Set(2))
	if !slices.Equal(seen, []int{1, 2, 1, 2}) || tree.Get("/new") != (Value{}) {
		t.Errorf("the hook saw %v", seen)
	}
}

func TestList(t *testing.T) {
	tree := New()
	list := DeclareList(tree, Spec{Path: "/net/peer[N]"})
	must(t, tree.Apply(Write{Path: "/net", Remove: true}))
	last := fmt.Sprintf("/net/peer[%d]", MaxListItems-1)
	must(t, tree.Apply(Write{Path: last, Value: Of("b")},
		Write{Path: "/net/peer", Value: Of("a")}, Write{Path: "/net/peer[1]", Value: Of("")}))
	is(t, tree.Set(fmt.Sprintf("/net/peer[%d]", MaxListItems), Of("c")), ErrLimit)
	tree.Seal()
	is(t, tree.Set("/net/peer[2]", Of("c")), ErrReadOnly)
	if got := list.Get(); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}

func TestTable(t *testing.T) {
	tree := New()
	table := DeclareTable(tree, "/net/peer", Show("lag/ms", "ms", "Lag", func(lag *int) int { return *lag }))
	sub := watch(t, tree, "/net", true)
	row := table.Row(2, new(5))
	row.Publish(new(5))
	row.Publish(new(6))
	for _, w := range []Write{
		{Path: "/net/peer[2]/lag/ms", Value: Of(1)}, {Path: "/net/peer[3]/x"}, {Path: "/net", Remove: true},
	} {
		is(t, tree.Apply(w), ErrReadOnly)
	}
	row.Remove()
	row.Remove()
	row.Publish(new(7))
	took(t, sub, "/net/peer[2]/lag/ms=5", "/net/peer[2]/lag/ms=6")
	if _, err := tree.Find("/net/peer[2]"); err == nil || tree.Specs()[0].Path != "/net/peer[N]/lag/ms" {
		t.Errorf("%v, %v", err, tree.Specs())
	}
}
