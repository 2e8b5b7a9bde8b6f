package props

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

func bound[T Scalar](t *testing.T, tree *Tree, path string) Handle[T] {
	t.Helper()
	h, err := Bind[T](tree, path)
	must(t, err)
	return h
}

func TestAHandleReadsBackTheNumberThatItSet(t *testing.T) {
	tree := New()
	must(t, tree.Apply(Write{Path: "/mass", Value: Of(2)}, Write{Path: "/whole", Value: Of(2)}))
	count := bound[int](t, tree, "/count")
	must(t, count.Set(1))
	must(t, count.Set(math.MaxInt))
	must(t, bound[float64](t, tree, "/mass").Set(2.75))
	must(t, bound[float64](t, tree, "/whole").Set(3))
	if count.Get() != math.MaxInt {
		t.Errorf("the count is %d", count.Get())
	}
	holds(t, tree, map[string]Value{"/mass": Of(2.75), "/whole": Of(3)})

	must(t, tree.Apply(Write{Path: "/whole", Lock: true}))
	is(t, bound[float64](t, tree, "/whole").Set(0.5), ErrLocked)
}

func TestAnIntSettingRefusesWhatItCannotHold(t *testing.T) {
	h := Declare[int](New(), Spec{Path: "/n", Access: Live})
	if err := h.Set(math.MaxInt); err == nil && h.Get() != math.MaxInt {
		t.Errorf("it stored %d", h.Get())
	}
}

func TestOnlyTheOwnerPublishesPastASettingsChecks(t *testing.T) {
	tree, hooks := New(), 0
	speed := Declare[float64](tree, Spec{Path: "/speed", Access: Live, Default: "1", Max: 10})
	tree.OnWrite(func() { hooks++ }, speed.Node)
	publish := func(by Handle[float64], give, want float64, wantHooks int) {
		t.Helper()
		by.Publish(give)
		if speed.Get() != want || hooks != wantHooks {
			t.Errorf("after %v: %v, and %d hooks", give, speed.Get(), hooks)
		}
	}
	publish(speed, 11, 11, 0)

	other := bound[float64](t, tree, "/speed")
	publish(other, -5, 11, 0)
	publish(speed, 3, 3, 0)

	tree.Protect()
	publish(other, -5, 3, 0)
	publish(other, 2, 2, 1)
	publish(other, 2, 2, 1)
	publish(Handle[float64]{speed.Node}, 4, 4, 2)
}

func TestDeclareKeepsAValueThatIsThere(t *testing.T) {
	tree := New()
	must(t, tree.Apply(Write{Path: "/mass", Value: Of(2)}, Write{Path: "/on", Value: Untyped("yes")},
		Write{Path: "/x"}))
	Declare[float64](tree, Spec{Path: "/mass", Access: Live, Default: "9"})
	Declare[bool](tree, Spec{Path: "/on", Access: Startup})
	Declare[int](tree, Spec{Path: "/x", Access: Live, Default: "7", Min: 1, Max: math.Inf(1)})
	holds(t, tree, map[string]Value{"/mass": Of(2.0), "/on": Of(true), "/x": Of(7)})
}

func TestMisusePanicsAtTheCallWithItsCause(t *testing.T) {
	field := func(path string) Field[int] { return Show(path, "", "", func(n *int) int { return *n }) }
	for cause, misuse := range map[string]func(*Tree){
		"takes no index":  func(tree *Tree) { DeclareTable(tree, "/rows/row[N]", field("a")) },
		"a b in the":      func(tree *Tree) { DeclareTable(tree, "/rows/row", field("a b")) },
		"set Max to math": func(tree *Tree) { Declare[int](tree, Spec{Path: "/n", Access: Live, Min: 1}) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, cause) {
					t.Errorf("the panic is %q, want %q", got, cause)
				}
			}()
			misuse(New())
		}()
	}
}

func TestRollingBackDropsLaterGuardsAndTheSeal(t *testing.T) {
	tree, hooks := New(), 0
	port := Declare[int](tree, Spec{Path: "/port", Access: Startup})
	tree.OnWrite(func() { hooks++ }, port.Node)
	rollBack := tree.Checkpoint()
	tree.Seal()
	tree.Guard(func(Pending) error { return errors.New("no") }, port.Node)
	rollBack()
	must(t, port.Set(80))
	if hooks != 1 {
		t.Errorf("the earlier hook ran %d times", hooks)
	}
}
