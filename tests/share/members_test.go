//go:build unix

package share_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/tests/rig"
)

// counter writes the count of steps to /a/n.
func counter(m *member) {
	m.add("counter", 1, nil, []string{"/a/n"}, formula{next: func(g *stepper.Grant) []props.Value {
		return []props.Value{props.Of(float64(g.Step + 1))}
	}})
	m.onRow(func(stepper.Moment) {})
}

func TestAViewGetsTheNewestRowAndThenEveryStep(t *testing.T) {
	b := newTable(t, 1)
	owner := b.join([]string{"/a"}, nil, counter)
	owner.step(5)
	owner.await(0, 5)
	var mu sync.Mutex
	var seen []int64
	view := b.join(nil, nil, func(m *member) {
		m.shared.Follow([]string{"/a/n"}, func(r *signals.Row) {
			mu.Lock()
			defer mu.Unlock()
			if seen = append(seen, r.Step); r.Owner != "m1" || r.Values[slices.Index(r.Paths, "/a/n")].Int() != r.Step {
				t.Errorf("%+v", r)
			}
		})
	})
	expect := func(want ...int64) {
		rig.Eventually(t, "the rows", func() bool {
			mu.Lock()
			defer mu.Unlock()
			return slices.Equal(seen, want)
		})
	}
	expect(5)
	owner.step(3)
	expect(5, 6, 7, 8)
	if name := view.shared.Owner("/a/n"); name != "m1" {
		t.Errorf("the owner is %q", name)
	}
}

func TestAUnitIsConvertedByAConnectionOnAnotherMember(t *testing.T) {
	b := newTable(t, 2)
	give := func(m *member, path string, unit signals.Unit) {
		unit.Base[1] = 1
		m.steps.Do(func() {
			if _, err := m.steps.Table().Input(signals.Port{Node: m.node(path), Unit: unit}); err != nil {
				t.Error(err)
			}
		})
	}
	b.join([]string{"/a"}, []string{"/a/height=1000"}, func(m *member) {
		give(m, "/a/height", signals.Unit{Name: "ft", Factor: 0.3048})
	})
	var got float64
	reader := b.join(nil, []string{"/sim/time/stepped/connect=/a/height=/b/height"}, func(m *member) {
		give(m, "/b/height", signals.Unit{Name: "m", Factor: 1})
		height := m.signal("/b/height")
		m.onRow(func(stepper.Moment) { got = height.Value().Float() })
	})
	if reader.await(0, 0); got != 304.8 {
		t.Errorf("1000 ft came as %v m", got)
	}
}

func TestAClientHearsOfTheOwnersRefusalAndItsTreeGoesBack(t *testing.T) {
	b := newTable(t, 2)
	positive := func(v props.Value) (props.Value, error) {
		if v.Float() < 0 {
			return v, errors.New("the least is 0")
		}
		return v.As(props.Double), nil
	}
	owner := b.join([]string{"/a"}, []string{"double:/a/mass=2"}, func(m *member) {
		m.steps.Do(func() {
			_, _ = m.steps.Table().Input(signals.Port{Node: m.node("/a/mass"), Type: props.Double, Check: positive})
		})
	})
	other := b.join(nil, nil, nil)
	rig.Eventually(t, "the value", func() bool { return other.Tree.Get("/a/mass").Float() == 2 })
	err := other.Writer.Apply(props.Write{Path: "/a/mass", Value: props.Untyped("-1")})
	if err == nil || !strings.Contains(err.Error(), "its owner, m1, says: the least is 0") || other.Tree.Get("/a/mass").Float() != 2 {
		t.Errorf("the answer is %v, and the value %v", err, other.Tree.Get("/a/mass"))
	}

	// A program does not wait, and may make a new property.
	other.Set("/a/mass", "3")
	other.Set("/a/new", "4")
	rig.Eventually(t, "the writes", func() bool {
		return owner.Tree.Get("/a/mass").Float() == 3 && owner.Tree.Get("/a/new").Float() == 4
	})
}

func TestAReaderThatJoinsLateSeesNoOldValueAfterAReset(t *testing.T) {
	b := newTable(t, 1)
	owner := b.join([]string{"/a"}, nil, counter)
	owner.await(0, 0)
	if err := owner.Writer.Apply(props.Write{Path: "/a/lever", Value: props.Of(0.5)}); err != nil {
		t.Fatal(err)
	}
	var got props.Value
	reader := b.join(nil, nil, func(m *member) {
		rig.Eventually(t, "the value", func() bool { return m.Tree.Get("/a/lever").Float() == 0.5 })
		lever := m.signal("/a/lever")
		m.onRow(func(stepper.Moment) { got = lever.Value() })
	})
	for _, m := range b.members {
		m.step(1)
	}
	if reader.await(0, 1); got != props.Of(0.5) {
		t.Errorf("the first step has %v", got)
	}
	for _, m := range b.members {
		m.reset()
	}
	if reader.await(1, 0); got.Type() != props.None {
		t.Errorf("the next run begins with %v", got)
	}
}

func TestASampleHasItsOwnersStepOnAMemberThatOnlyLooks(t *testing.T) {
	b := newTable(t, 1)
	owner := b.join([]string{"/a"}, []string{"/a/still=7"}, counter)
	other := b.join(nil, nil, nil)
	expect := func(path string, want signals.Sample) {
		rig.Eventually(t, fmt.Sprint(path, want), func() bool {
			got, _ := other.shared.Sample(other.node(path))
			return got.Run == want.Run && got.Step == want.Step && got.Value.Float() == want.Value.Float()
		})
	}
	// The other member's own sim time stays at 0.
	owner.step(20_000)
	rig.Eventually(t, "the last step", func() bool {
		got, _ := other.shared.Sample(other.node("/a/n"))
		if got.Value.Int() != got.Step {
			t.Fatalf("a sample is %+v", got)
		}
		return got.Step == 20_000
	})
	expect("/a/still", signals.Sample{Step: 20_000, Value: props.Of(7)})
	owner.reset()
	owner.step(3)
	expect("/a/n", signals.Sample{Run: 1, Step: 3, Value: props.Of(3)})
	if _, shared := other.shared.Sample(other.node("/b")); shared {
		t.Error("/b is taken for a shared signal")
	}
}

func TestEightMembersGetAThousandSignalsInEveryStep(t *testing.T) {
	timeSteps(fanOut(t, 1000, 8), 120, 120)
}

func TestAnOwnerThatTheGroupLosesForAMomentIsWaitedFor(t *testing.T) {
	b := newTable(t, 2)
	owner := b.join([]string{"/a"}, nil, counter)
	var got props.Value
	var exact bool
	reader := b.join(nil, nil, func(m *member) {
		count := m.signal("/a/n")
		m.onRow(func(at stepper.Moment) { got, exact = count.Value(), at.Exact })
	})
	for _, m := range b.members {
		rig.Eventually(t, "the first row", func() bool { m.Frame(); return m.at.Load() != nil })
	}
	list := func(peers ...group.Peer) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.peers = peers
	}
	list(reader.self)
	reader.step(1)
	time.Sleep(300 * time.Millisecond) // The reader looks at the group three times.
	list(owner.self, reader.self)
	owner.step(1)
	if reader.await(0, 1); got != props.Of(1.0) || !exact {
		t.Errorf("the step has %v, and exact is %v", got, exact)
	}
}
