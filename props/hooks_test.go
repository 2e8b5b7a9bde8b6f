package props

import (
	"slices"
	"sync"
	"testing"
)

func liveInt(tree *Tree, path string) Handle[int] {
	return Declare[int](tree, Spec{Path: path, Access: Live})
}

func TestAHookMayWriteToTheTree(t *testing.T) {
	tree := New()
	level, speed := liveInt(tree, "/level"), liveInt(tree, "/speed")
	var seen []int
	tree.OnWrite(func() {
		seen = append(seen, level.Get())
		must(t, level.Set(min(level.Get(), 3)))
		must(t, speed.Set(10*level.Get()))
	}, level.Node)
	tree.OnWrite(func() { must(t, tree.Set("/shown", Of(speed.Get()))) }, speed.Node)

	must(t, level.Set(2))
	holds(t, tree, map[string]Value{"/level": Of(2), "/speed": Of(20), "/shown": Of(20)})
	must(t, level.Set(5))
	holds(t, tree, map[string]Value{"/level": Of(3), "/speed": Of(30), "/shown": Of(30)})
	if !slices.Equal(seen, []int{2, 5, 3}) {
		t.Errorf("the hook saw %v", seen)
	}
}

func TestHooksThatWriteInACircleEnd(t *testing.T) {
	tree := New()
	feet, inches, count := liveInt(tree, "/feet"), liveInt(tree, "/inches"), liveInt(tree, "/count")
	tree.OnWrite(func() { must(t, inches.Set(feet.Get()*12)) }, feet.Node)
	tree.OnWrite(func() { must(t, feet.Set(inches.Get()/12)) }, inches.Node)
	tree.OnWrite(func() { must(t, count.Set(count.Get()+1)) }, count.Node)
	must(t, feet.Set(2))
	must(t, count.Set(0))
	holds(t, tree, map[string]Value{"/feet": Of(2), "/inches": Of(24), "/count": Of(maxHookCalls)})
}

func TestAHookSeesAWriteThatCameWhileItRan(t *testing.T) {
	tree := New()
	level := liveInt(tree, "/level")
	inside, written := make(chan struct{}), make(chan struct{})
	var seen []int
	tree.OnWrite(func() {
		if seen = append(seen, level.Get()); len(seen) == 1 {
			close(inside)
			<-written
		}
	}, level.Node)
	go func() {
		defer close(written)
		<-inside
		must(t, level.Set(2))
	}()
	must(t, level.Set(1))
	if !slices.Equal(seen, []int{1, 2}) {
		t.Errorf("the hook saw %v", seen)
	}
}

func TestHooksGoOnAfterOnePanics(t *testing.T) {
	tree, calls := New(), 0
	level := liveInt(tree, "/level")
	tree.OnWrite(func() { calls += 10 / level.Get() }, level.Node)
	func() {
		defer func() { _ = recover() }()
		t.Errorf("no panic: %v", level.Set(0))
	}()
	if must(t, level.Set(10)); calls != 1 {
		t.Errorf("%d calls", calls)
	}
}

// The variables here have no lock of their own, so the race detector also checks that the calls take turns.
func TestAGuardAndItsCommitRunAsAPairWhoeverWrites(t *testing.T) {
	tree := New()
	command, level := liveInt(tree, "/command"), liveInt(tree, "/level")
	var guarded, committed []int
	tree.Guard(func(p Pending) error {
		guarded = append(guarded, int(p.Value(command.Node).Int()))
		return nil
	}, command.Node)
	tree.OnCommit(func() {
		committed = append(committed, command.Get())
		command.Node.Publish(Of(0))
	}, command.Node)
	fromHooks := 0
	tree.OnWrite(func() {
		fromHooks++
		must(t, command.Set(-fromHooks))
	}, level.Node)

	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := range 100 {
				must(t, command.Set(100*writer+i))
				must(t, level.Set(i))
			}
		})
	}
	writers.Wait()
	if fromHooks == 0 || len(committed) != 400+fromHooks || !slices.Equal(guarded, committed) {
		t.Errorf("with %d commands from hooks, guarded %v and committed %v", fromHooks, guarded, committed)
	}
}
