// Package signals holds the values that models exchange.
//
// A signal is a property that a model reads or writes, or that is connected or recorded by step. Its
// value is in a [Table], and the property tree only shows it. A write to the property is an input: the
// tree shows it at once, but the table takes it when the next step opens, and notes it in the [Log].
// So a run is a function of its start values and its log.
//
// A declared property, such as a clock or a setting, keeps its own value and rules. The table reads
// it as each step opens, and a reset leaves it alone. Sim time is the exception: its property moves by
// frames, so its signal has the time of the step.
package signals

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/props"
)

// A Table is a session's signals. Any goroutine may write their properties, but
// the caller must let only one at a time use the table and its signals.
type Table struct {
	signals  []*Signal
	declared []*Signal
	byNode   map[*props.Node]*Signal
	// connections is in an order in which a value passes along a whole chain at once.
	connections []*connection
	// awaited are the signals whose values have yet to come from other members.
	awaited []*Signal
	edition int64
	// timeNode shows sim time, and time is its signal, or nil.
	timeNode *props.Node
	time     *Signal

	log Log
	// step is the step that inputs are logged for.
	step    int64
	started bool
	// logged is the next input of a rewind.
	rewinding, shut bool
	logged          cursor
	witness         func(Input)
	// replaced has the values that the log's inputs have replaced in the open step.
	replaced []Input

	// mu guards inbox, and each signal's input and setting. hasInputs spares a step the lock.
	mu        sync.Mutex
	inbox     []*Signal
	hasInputs atomic.Bool
	// settingsBell rings when a declared property has a value to be written.
	settingsBell chan struct{}
	settings     []*Signal
}

// NewTable returns a table with no signals. simTime is the declared property that shows sim time.
func NewTable(simTime *props.Node) *Table {
	return &Table{
		byNode: map[*props.Node]*Signal{}, settingsBell: make(chan struct{}, 1), step: BeforeStart, timeNode: simTime,
	}
}

// SetTime gives the signal of sim time its value, in seconds.
func (t *Table) SetTime(sec float64) {
	if t.time != nil {
		t.time.value = props.Of(sec)
	}
}

// Close gives the properties back to the tree.
func (t *Table) Close() {
	for _, s := range t.signals {
		s.node.Keep(nil)
	}
}

// Find returns the signal of a property, or nil.
func (t *Table) Find(n *props.Node) *Signal { return t.byNode[n.Target()] }

// Signal returns the signal of a property. A new one has the property's value as its start value.
func (t *Table) Signal(n *props.Node) (*Signal, error) {
	if s := t.Find(n); s != nil {
		return s, nil
	}
	if len(t.signals) >= props.MaxNodes {
		return nil, fmt.Errorf("%s: the signals are %w of %d", n.Path(), props.ErrLimit, props.MaxNodes)
	}
	s := &Signal{table: t, node: n.Target(), index: len(t.signals)}
	s.port.Store(&Port{})
	switch _, s.declared = n.Spec(); {
	case s.node == t.timeNode:
		t.time, s.written = s, true
	case s.declared:
		t.declared = append(t.declared, s)
	default:
		s.node.Keep((*keeper)(s))
	}
	s.start = s.node.Value()
	s.value = s.start
	t.edition++
	t.signals, t.byNode[s.node] = append(t.signals, s), s
	return s, nil
}

// Input returns the signal of a port that a model reads.
func (t *Table) Input(p Port) (*Signal, error) {
	s, err := t.define(p)
	if err == nil {
		s.read = true
	}
	return s, err
}

// Output returns the signal of a port that a model writes.
func (t *Table) Output(p Port) (*Signal, error) {
	if err := checkWritable(p.Node); err != nil {
		return nil, err
	}
	s, err := t.define(p)
	if err != nil {
		return nil, err
	}
	s.written = true
	if p.Type != props.None {
		s.computed, s.start = true, props.Value{}
	}
	return s, nil
}

func checkWritable(n *props.Node) error {
	if spec, declared := n.Spec(); declared && spec.Access != props.Live {
		return fmt.Errorf("%s is %w", n.Path(), props.ErrReadOnly)
	}
	return nil
}

// define adds what a port says of its signal to what other ports have said.
func (t *Table) define(p Port) (*Signal, error) {
	s, err := t.Signal(p.Node)
	if err != nil {
		return nil, err
	}
	port := *s.port.Load()
	if port.Unit.defined() && p.Unit.defined() && !port.Unit.same(p.Unit) {
		return nil, fmt.Errorf("%s is in %s for one model and in %s for another: give each its own path, and connect them",
			s.Path(), port.Unit.Name, p.Unit.Name)
	}
	if p.Unit.defined() {
		port.Unit = p.Unit
	}
	if p.Type != props.None {
		port.Type, port.Check, port.Tunable = p.Type, p.Check, p.Tunable
	}
	s.port.Store(&port)
	t.edition++
	return s, nil
}

// EndRun drops the inputs that no step has taken, except those of tunable parameters. Later ones are
// for the next run, so call [Table.Reset] before the next [Table.TakeInputs].
func (t *Table) EndRun() {
	if !t.started {
		return
	}
	t.drain(func(s *Signal, v props.Value) {
		if s.port.Load().Tunable {
			s.tuned = v
		}
	})
}

// Reset begins a run: each signal has its start value, and the log is empty. What was written before
// the first run is a start value. The tree shows a model's old outputs until [Table.ShowAll].
func (t *Table) Reset() {
	if !t.started {
		t.drain(func(s *Signal, v props.Value) {
			if !s.computed {
				s.start = v
			}
		})
	}
	t.started, t.step = true, BeforeStart
	t.log.clear()
	t.rewinding, t.logged = false, cursor{}
	for _, s := range t.signals {
		s.value = s.start
		switch {
		case t.shut, s == t.time:
		case s.declared:
			t.note(s, s.node.Value())
		case s.tuned.Type() != props.None:
			t.note(s, s.tuned)
		}
	}
	t.showWhere(func(s *Signal) bool { return !s.written })
}

// ShowAll makes the tree show every signal.
func (t *Table) ShowAll() { t.showWhere(func(*Signal) bool { return true }) }

// showWhere leaves a property that shows an input which is still waiting.
func (t *Table) showWhere(wanted func(*Signal) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.signals {
		if wanted(s) && s.input.Type() == props.None {
			s.show()
		}
	}
}

// Open says which step the inputs from now on are for.
func (t *Table) Open(step int64) { t.step, t.replaced = step, t.replaced[:0] }

// TakeInputs takes the writes from outside. The error names those that do not fit.
func (t *Table) TakeInputs() (err error) {
	switch {
	case t.rewinding:
		t.takeLogged()
		return nil
	case t.shut:
		t.drain(func(s *Signal, _ props.Value) { s.show() })
		return nil
	}
	for _, s := range t.declared {
		t.note(s, s.node.Value())
	}
	if !t.hasInputs.Load() {
		return nil
	}
	t.drain(func(s *Signal, v props.Value) {
		// Publish skips the check that other writes have passed.
		v, misfit := s.fit(v, s.value)
		if misfit != nil {
			err = errors.Join(err, &props.Error{Path: s.Path(), Err: misfit})
		} else {
			t.note(s, v)
		}
		s.keepTuned()
		s.show()
	})
	return err
}

// drain empties the inbox. Writers wait meanwhile.
func (t *Table) drain(use func(*Signal, props.Value)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.inbox {
		use(s, s.input)
		s.input = props.Value{}
	}
	t.inbox = t.inbox[:0]
	t.hasInputs.Store(false)
}

// note makes an input a signal's value, and logs it if that is a change.
func (t *Table) note(s *Signal, v props.Value) {
	if v != s.value {
		s.value = v
		t.logInput(s)
	}
}

// Put is [Table.Set] for an input that does not come through the tree, such as a line of a file. It is logged,
// so it does nothing while a log is replayed. Another member's signal is the exception, since no log has its values.
func (t *Table) Put(s *Signal, v props.Value) error {
	if t.Replaying() && !s.imported {
		return nil
	}
	before := s.value
	err := t.Set(s, v)
	if s.value != before {
		t.logInput(s)
	}
	return err
}

// Set stores the value that a signal's source gives it, unless that does not fit. The zero Value changes nothing.
// A declared property is written a moment later, by [Table.WriteSettings].
func (t *Table) Set(s *Signal, v props.Value) error {
	switch {
	case v.Type() == props.None, s.declared && t.Replaying():
	case s.declared:
		t.offerSetting(s, v)
	case s.imported:
		t.drive(s, v)
	default:
		fitted, err := s.fit(v, s.value)
		if err != nil {
			return &props.Error{Path: s.Path(), Err: err}
		}
		s.value = fitted
		s.show()
	}
	return nil
}

// Log returns the inputs of the present run.
func (t *Table) Log() *Log { return &t.log }
