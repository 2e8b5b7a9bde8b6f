package signals

import "github.com/fgtime/fgtime/props"

// This file has what a [Partner] does with the table.

// sharing is a signal's part in a group.
type sharing struct {
	// imported marks another member's signal. The table holds its value for the steps, and does not show it.
	imported bool
	// supplied says that another member writes it, and awaited that its value for this point has not come.
	supplied, awaited bool
	// These are what an imported signal has on its owner.
	ownersStart props.Value
	ownersType  props.Type
	ownersUse   Use
	// drive is what a step has written for the owner.
	drive props.Value
}

// An Import describes a signal that another member owns.
type Import struct {
	// Keeper takes the writes from outside.
	Keeper props.Keeper
	// Supplied says that the owner has the signal, and not only a folder above it.
	Supplied bool
	// Start is the owner's start value. OwnStart stands in while the owner has no value.
	Start, OwnStart props.Value
	Unit            Unit
	// Type is that of a model's own variable on the owner, or None.
	Type props.Type
	Use  Use
}

// A Use is what models and connections do with a signal.
type Use struct {
	_                                  struct{} `cbor:",toarray"`
	Read, Written, ReadBack, Connected bool
}

// Use returns what is done with the signal on this member and on its owner.
func (s *Signal) Use() Use {
	owners := s.ownersUse
	return Use{
		Read: s.read || owners.Read, Written: s.written || owners.Written,
		ReadBack: s.readBack || owners.ReadBack, Connected: s.Connected() || owners.Connected,
	}
}

// OwnersType returns the type that a model has given an imported signal on its owner, or None.
func (s *Signal) OwnersType() props.Type { return s.ownersType }

// Supplied reports whether another member has the signal, or writes it.
func (s *Signal) Supplied() bool { return s.supplied }

// Edition changes whenever a signal is added, or something new is said of one.
func (t *Table) Edition() int64 { return t.edition }

// Adopt is [Table.Signal] for a property that a write has made. In a run, that write is an input and not a start value.
func (t *Table) Adopt(n *props.Node) (*Signal, error) {
	isNew := t.Find(n) == nil
	s, err := t.Signal(n)
	if err != nil || !isNew || !t.started || s.declared {
		return s, err
	}
	s.start, s.value = props.Value{}, props.Value{}
	if s.Writes() == 0 {
		(*keeper)(s).Write(s.node.Value())
	}
	return s, nil
}

// Import makes a signal another member's. [Table.Set] then passes its values to [Signal.TakeDriven].
func (t *Table) Import(s *Signal, from Import) error {
	s.imported, s.supplied, s.ownersStart = true, from.Supplied, from.Start
	s.ownersType, s.ownersUse = from.Type, from.Use
	if !s.computed {
		s.start = from.OwnStart
	}
	s.node.Keep(from.Keeper)
	if !from.Unit.defined() {
		return nil
	}
	_, err := t.define(Port{Node: s.node, Unit: from.Unit})
	return err
}

// Release makes an imported signal this member's again. It keeps its last value.
func (t *Table) Release(s *Signal) {
	if s.imported {
		s.sharing = sharing{}
		s.node.Keep((*keeper)(s))
		s.show()
	}
}

// Receive stores the owner's value of an imported signal. While the owner has none, the signal has its own start value.
func (t *Table) Receive(s *Signal, v props.Value) (err error) {
	if port := s.port.Load(); v.Type() == props.None {
		v = s.start
	} else if v != s.value && (port.Check != nil || port.Type != props.None) {
		if v, err = s.fit(v, s.value); err != nil {
			return &props.Error{Path: s.Path(), Err: err}
		}
	}
	s.value = v
	return nil
}

// drive keeps a step's value for the signal's owner.
func (t *Table) drive(s *Signal, v props.Value) {
	if s.drive = v; !s.driven && !s.written {
		s.Drive()
	}
}

// Await marks a signal whose value has yet to come. [Table.Copy] passes over the connections that depend on it.
func (t *Table) Await(s *Signal) { s.awaited, t.awaited = true, append(t.awaited, s) }

// ClearAwaited undoes every [Table.Await].
func (t *Table) ClearAwaited() {
	for _, s := range t.awaited {
		s.awaited = false
	}
	t.awaited = t.awaited[:0]
}

// Quiet reports whether [Table.TakeInputs] would change nothing.
func (t *Table) Quiet() bool { return len(t.declared) == 0 && !t.hasInputs.Load() }

// Awaited reports whether the signal, or one that is copied to it on this member, has yet to come.
func (s *Signal) Awaited() bool {
	for !s.awaited && !s.imported && s.source != nil {
		s = s.source.from
	}
	return s.awaited
}

// From returns the signal that a connection copies to this one, or nil.
func (s *Signal) From() *Signal {
	if s.source == nil {
		return nil
	}
	return s.source.from
}

// Origin returns the path at the start of the chain of connections that leads to the signal, or "" if none does.
func (s *Signal) Origin() string {
	if s.source == nil {
		return ""
	}
	return s.origin().Path()
}

// Port returns what models have said of the signal, with the unit that a connection gives it.
func (s *Signal) Port() Port {
	port := *s.port.Load()
	port.Unit = s.unit()
	return port
}

// OwnStart is [Signal.Start] without regard to another member.
func (s *Signal) OwnStart() props.Value { return s.start }

// Supply notes that another member writes this member's signal.
func (s *Signal) Supply() { s.supplied = true }

// TakeDriven returns what the step has written to an imported signal since the last call, or the zero Value.
func (s *Signal) TakeDriven() (v props.Value) {
	v, s.drive = s.drive, props.Value{}
	return v
}

// FitAfter returns v as a signal would hold it after old. The type is None unless a model has given one.
func FitAfter(v props.Value, to props.Type, old props.Value) (props.Value, error) {
	if to != props.None {
		return Fit(v, to)
	}
	return follow(v, old)
}
