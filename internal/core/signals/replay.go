package signals

import (
	"math"
	"slices"

	"github.com/fgtime/fgtime/props"
)

// This file gives a table its inputs from a log, in place of the outside: its own log
// in a rewind, or a saved one.

// Rewind is [Table.Reset] for a run that repeats the last one up to a step. The log keeps the inputs before that
// step, and [Table.TakeInputs] takes those. Until [Table.EndRewind], writes from outside wait, no setting is
// written, and the tree goes on showing the old run.
func (t *Table) Rewind(to int64) {
	t.step, t.rewinding = BeforeStart, true
	for _, s := range t.signals {
		s.value, s.tuned = s.start, props.Value{}
	}
	t.log.cut(to)
	t.logged = t.log.read()
	t.takeLogged()
}

// EndRewind lets the outside in again.
func (t *Table) EndRewind() {
	t.rewinding, t.logged = false, cursor{}
	t.ShowAll()
}

// NextLogged returns, during a rewind, the next step that has inputs.
func (t *Table) NextLogged() int64 {
	if t.logged.Signal == nil {
		return math.MaxInt64
	}
	return t.logged.Step
}

func (t *Table) takeLogged() {
	for in := &t.logged; t.NextLogged() <= t.step; in.next() {
		t.keepReplaced(in.Signal)
		in.Signal.value = in.Value
		in.Signal.keepTuned()
	}
}

func (t *Table) keepReplaced(s *Signal) {
	t.replaced = append(t.replaced, Input{Step: t.step, Signal: s, Value: s.value})
}

// Contradicts reports whether a value that is [Table.Put] in a replayed step cannot be the one of the first run.
// The log has only changes, and several writers may share a step. So any value that the signal has had in this step agrees.
func (t *Table) Contradicts(s *Signal, v props.Value) bool {
	if !t.Replaying() || s.declared || s.imported {
		return false // Put has logged nothing for these.
	}
	v, err := s.fit(v, s.value)
	return err == nil && v != s.value && !slices.Contains(t.replaced, Input{Step: t.step, Signal: s, Value: v})
}

func (s *Signal) keepTuned() {
	if s.port.Load().Tunable {
		s.tuned = s.value
	}
}

// Shut says whether [Table.Play] stands in for the outside. Writes to the table's properties
// are then dropped, and no setting is read or written.
func (t *Table) Shut(shut bool) {
	t.mu.Lock() // Writers read it.
	defer t.mu.Unlock()
	t.shut = shut
}

// Rewinding reports whether the tree still shows the run before a rewind.
func (t *Table) Rewinding() bool { return t.rewinding }

// IsShut reports whether a saved log stands in for the outside.
func (t *Table) IsShut() bool { return t.shut }

// Replaying reports whether the inputs come from a log.
func (t *Table) Replaying() bool { return t.rewinding || t.shut }

// Play takes an input of a saved log, unless it does not fit.
func (t *Table) Play(s *Signal, v props.Value) error {
	if !s.declared {
		var err error
		if v, err = s.fit(v, props.Value{}); err != nil {
			return &props.Error{Path: s.Path(), Err: err}
		}
	}
	t.keepReplaced(s)
	t.note(s, v)
	s.keepTuned()
	s.show()
	return nil
}

// PlayStart gives a signal the start value that a saved log has for it, before the models are initialized.
func (t *Table) PlayStart(s *Signal, v props.Value) {
	if v.Type() != props.None && !s.declared {
		if fitted, err := s.fit(v, props.Value{}); err == nil {
			v = fitted
		} else {
			return // The model that gives it its type is another now, and the set-up shows that.
		}
	}
	if !s.computed {
		s.start, s.value = v, v
		s.show()
	}
}

// OnInput has fn told of every input, also once the log is full. A rewind does not tell of them again.
func (t *Table) OnInput(fn func(Input)) { t.witness = fn }

// All returns the signals, oldest first. The caller must not change the slice.
func (t *Table) All() []*Signal { return t.signals }

func (t *Table) logInput(s *Signal) {
	in := Input{Step: t.step, Signal: s, Value: s.value}
	t.log.add(in)
	if t.witness != nil {
		t.witness(in)
	}
}
