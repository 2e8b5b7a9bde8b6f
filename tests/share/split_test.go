//go:build unix

package share_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
)

// A system is random models, connections and inputs. Each signal is below /m0, /m1 or /m2, which says who owns it.
type system struct {
	members int
	paths   []string
	// free are the signals that only the outside writes.
	free  []string
	parts []part
	acts  []act
}

// A part is a model, a connection, a start value or a script, and the member that has it.
type part struct {
	member  int
	setting string
	connect string
	add     func(*member)
}

// An act is some writes from outside, and then a reset, a rewind or some steps.
type act struct {
	writes []outside
	reset  bool
	rewind bool
	steps  int64
	cut    bool
}

type outside struct {
	member int
	props.Write
}

func randomSystem(r *rand.Rand) *system {
	s := &system{members: 2 + r.IntN(2)}
	owners := make([]int, 6+r.IntN(10))
	for i := range owners {
		owners[i] = r.IntN(s.members)
		s.paths = append(s.paths, fmt.Sprintf("/m%d/s%d", owners[i], i))
	}
	for i, path := range s.paths {
		// Mostly the owner writes a signal, but any member may.
		writer := owners[i]
		if r.IntN(4) == 0 {
			writer = r.IntN(s.members)
		}
		switch kind := r.IntN(5); {
		case i == 0 || kind == 0:
			s.free = append(s.free, path)
			s.parts = append(s.parts, s.script(r, path))
		case kind <= 2:
			s.parts = append(s.parts, part{member: writer, connect: s.paths[max(0, i-1-r.IntN(3))] + "=" + path})
		default:
			s.parts = append(s.parts, part{member: writer, add: s.model(r, i)})
		}
		if r.IntN(2) == 0 {
			s.parts = append(s.parts, part{member: owners[i], setting: fmt.Sprintf("%s=%v", path, r.Float64())})
		}
	}
	for range 10 {
		a := act{reset: r.IntN(5) == 0, rewind: r.IntN(4) == 0, steps: 1 + r.Int64N(12), cut: r.IntN(10) == 0}
		for range r.IntN(3) {
			w := props.Write{Path: s.paths[r.IntN(len(s.paths))], Value: props.Of(r.Float64())}
			a.writes = append(a.writes, outside{r.IntN(s.members), w})
		}
		s.acts = append(s.acts, a)
	}
	return s
}

// script may set a signal on every few steps, as a scenario does.
func (s *system) script(r *rand.Rand, path string) part {
	every := 3 + r.Int64N(5)
	if r.IntN(3) > 0 {
		return part{}
	}
	return part{member: r.IntN(s.members), add: func(m *member) {
		signal := m.signal(path)
		m.steps.Do(signal.Drive)
		m.steps.Tap(stepper.Tap{Inputs: func(at stepper.Moment) bool {
			if at.Step%every == 0 {
				m.steps.Misfit(m.steps.Table().Set(signal, props.Of(1/float64(at.Step+3))))
			}
			return true
		}})
	}}
}

// model writes signal i. Its initial output depends on an earlier signal, and its steps are chaotic in any two.
func (s *system) model(r *rand.Rand, i int) func(*member) {
	inputs := []string{s.paths[max(0, i-1-r.IntN(2))], s.paths[r.IntN(len(s.paths))]}
	period, lateBloomer := 1+r.Int64N(3), r.IntN(3) == 0
	return func(m *member) {
		var state float64
		m.add(fmt.Sprint("model", i), period, inputs, s.paths[i:i+1], formula{
			initial: func(in []props.Value, final bool) []props.Value {
				state = math.Mod(0.3+in[0].Float()/3+in[1].Float()/5, 1)
				if final && lateBloomer {
					return []props.Value{props.Of(state)}
				}
				return []props.Value{props.Of(in[0].Float()/2 + 0.1)}
			},
			next: func(g *stepper.Grant) []props.Value {
				state = math.Mod(3.9*state*(1-state)+g.Inputs[0].Float()/7+g.Inputs[1].Float()/11, 1)
				return []props.Value{props.Of(state)}
			},
		})
	}
}

type cell struct {
	run, step int64
	path      string
}

// run splits the system over its members, or runs it alone. Each member records the signals that it is given.
func (s *system) run(t *testing.T, split bool, recorded func(member int, path string) bool) []map[cell]props.Value {
	b, count := newTable(t, 0), 1
	if split {
		b.quorum, count = s.members, s.members
	}
	var rows []map[cell]props.Value
	for k := range count {
		rows = append(rows, s.start(b, k, func(p part) bool { return !split || p.member == k }, recorded))
	}
	var run, step int64
	for _, a := range s.acts {
		for _, m := range b.members {
			m.await(run, step)
			m.Frame() // Sim time is held until a frame has seen a rewind's end.
		}
		for _, w := range a.writes {
			if err := b.members[w.member%count].Writer.Apply(w.Write); err != nil {
				t.Fatal(err)
			}
		}
		switch {
		case a.reset:
			run, step = run+1, 0
		case a.rewind:
			run, step = run+1, max(0, step-a.steps/3)
		default:
			step += a.steps
		}
		for _, m := range b.members {
			switch m.Frame(); {
			case a.reset:
				m.reset()
			case a.rewind:
				m.rewind(step)
			default:
				m.step(a.steps)
			}
			if a.cut {
				b.cut()
			}
		}
	}
	for _, m := range b.members {
		m.await(run, step)
	}
	return rows
}

func (s *system) start(b *table, k int, has func(part) bool, recorded func(int, string) bool) map[cell]props.Value {
	var settings []string
	for i, p := range s.parts {
		if has(p) && p.setting != "" {
			settings = append(settings, p.setting)
		}
		if has(p) && p.connect != "" {
			settings = append(settings, fmt.Sprintf("/sim/time/stepped/connect[%d]=%s", i, p.connect))
		}
	}
	rows := map[cell]props.Value{}
	b.join([]string{fmt.Sprint("/m", k)}, settings, func(m *member) {
		for _, p := range s.parts {
			if has(p) && p.add != nil {
				p.add(m)
			}
		}
		getters := map[string]func() props.Value{}
		for _, path := range s.paths {
			if recorded(k, path) {
				getters[path] = m.signal(path).Value
			}
		}
		m.onRow(func(at stepper.Moment) {
			for path, get := range getters {
				rows[cell{at.Run, at.Step, path}] = get()
			}
			if !at.Exact {
				b.t.Errorf("step %d of run %d is not exact on member %d", at.Step, at.Run, k)
			}
		})
	})
	return rows
}

func TestARandomSystemThatIsSplitGivesALoneRunsRows(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 22))
			s := randomSystem(r)
			want := s.run(t, false, func(int, string) bool { return true })[0]
			// Each signal is compared on its owner, and on some others.
			got := s.run(t, true, func(k int, path string) bool { return int(path[2]-'0') == k || r.IntN(4) == 0 })
			compared := 0
			for k, rows := range got {
				for at, v := range rows {
					if compared++; v != want[at] {
						t.Fatalf("member %d has %v (%v) at %+v, and a lone session %v (%v)", k, v, v.Type(), at, want[at], want[at].Type())
					}
				}
			}
			if compared < len(want) {
				t.Fatalf("the members have %d values, and a lone session %d", compared, len(want))
			}
		})
	}
}
