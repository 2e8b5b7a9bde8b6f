package signals

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fgtime/fgtime/props"
)

// A connection copies one signal to another between steps.
type connection struct {
	from, to *Signal
	// converts says that the units in and out differ.
	converts bool
	in, out  Unit
}

func (c *connection) fail(err error) error {
	return fmt.Errorf("--connect %s=%s: %w", c.from.Path(), c.to.Path(), err)
}

// Connect has [Table.Copy] copy one property to another.
func (t *Table) Connect(from, to *props.Node) error {
	source, errFrom := t.Input(Port{Node: from})
	target, errTo := t.Output(Port{Node: to})
	if err := errors.Join(errFrom, errTo); err != nil {
		return fmt.Errorf("--connect %s=%s: %w", from.Path(), to.Path(), err)
	}
	c := &connection{from: source, to: target}
	if _, err := to.Check(props.Of(0)); errors.Is(err, props.ErrLocked) {
		return c.fail(err)
	}
	switch {
	case target.source != nil:
		return c.fail(fmt.Errorf("another connection writes %s", target.Path()))
	case source.origin() == target:
		return c.fail(errors.New("the connections go round in a circle"))
	}
	target.source = c
	t.connections = append(t.connections, c)
	slices.SortStableFunc(t.connections, func(a, b *connection) int { return a.from.depth() - b.from.depth() })
	return nil
}

// origin returns the signal at the start of the chain of connections that leads to s.
func (s *Signal) origin() *Signal {
	for s.source != nil {
		s = s.source.from
	}
	return s
}

// depth returns the length of that chain.
func (s *Signal) depth() (n int) {
	for ; s.source != nil; n++ {
		s = s.source.from
	}
	return n
}

// Connections returns how many connections there are.
func (t *Table) Connections() int { return len(t.connections) }

// CheckConnections refuses a connection whose ends cannot agree on a type or a unit, and plans the
// conversions of the others. Call it once the models have said what their ports are.
func (t *Table) CheckConnections() error {
	for _, c := range t.connections {
		if err := c.checkTypes(); err != nil {
			return c.fail(err)
		}
		c.in, c.out = c.from.unit(), c.to.port.Load().Unit
		c.converts = c.in.defined() && c.out.defined() && !c.in.same(c.out)
		if c.converts && !c.in.agrees(c.out) {
			return c.fail(fmt.Errorf("a value in %s cannot be converted to %s", c.in.Name, c.out.Name))
		}
	}
	return nil
}

// unit returns the signal's own unit, or else that of the signal which is copied to it.
func (s *Signal) unit() Unit {
	if own := s.port.Load().Unit; own.defined() || s.source == nil {
		return own
	}
	return s.source.from.unit()
}

// checkTypes refuses a copy that would hardly ever fit. A signal that has no type yet fits any.
func (c *connection) checkTypes() error {
	value, to := c.from.node.Value(), c.to.node.Value().Type()
	from := value.Type()
	if _, isNumber := asNumber(value); from == props.Unspecified && !isNumber && c.to.port.Load().Check == nil {
		from = props.String
	}
	widens := !c.to.declared && c.to.port.Load().Type == props.None && to != props.Bool
	switch {
	case to == props.None, to == props.Unspecified, from == props.None, from == props.Unspecified:
	case (from == props.String) != (to == props.String), IsReal(from) && !IsReal(to) && !widens:
		return fmt.Errorf("a value of type %v cannot be copied to a property of type %v", from, to)
	}
	return nil
}

// Unwritten returns the sources of connections that have no value, and that neither a model nor a program writes.
func (t *Table) Unwritten() (sources []*props.Node) {
	for _, c := range t.connections {
		hasWriter := c.from.written || c.from.supplied || c.from.node.Bound() || c.from.Writes() > 0
		if !hasWriter && c.from.node.Value().Type() == props.None {
			sources = append(sources, c.from.node)
		}
	}
	return sources
}

// Copy passes values along the connections. A source that has no value is passed over.
// The error names a connection whose value does not fit.
func (t *Table) Copy() (err error) {
	for _, c := range t.connections {
		if len(t.awaited) > 0 && c.from.Awaited() {
			continue
		}
		v := c.from.value
		if c.converts {
			if number, ok := asNumber(v); ok && v.Type() != props.None {
				v = props.Of(c.in.to(c.out, number.Float()))
			}
		}
		if misfit := t.Set(c.to, v); misfit != nil {
			err = c.fail(errors.Unwrap(misfit))
		}
	}
	return err
}
