package stepper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// A connection copies one property to another between steps.
type connection struct {
	text     string
	from, to *props.Node

	// A setting's hooks may wait, so a goroutine writes each change to one. changed is nil for any other target.
	changed chan struct{}
	latest  atomic.Pointer[props.Value]
}

func parseConnection(v props.Value) (props.Value, error) {
	if v.String() == "" {
		return props.Of(""), nil
	}
	from, to, _ := strings.Cut(v.String(), "=")
	from, errFrom := props.Resolve("/", strings.TrimSpace(from))
	to, errTo := props.Resolve("/", strings.TrimSpace(to))
	if err := errors.Join(errFrom, errTo); err != nil {
		return v, err
	}
	if from == "/" || to == "/" {
		return v, errors.New("not /FROM=/TO")
	}
	return props.Of(from + "=" + to), nil
}

// connect returns the connections in an order in which a value passes along a whole chain at once.
func connect(env *feature.Env, texts []string) ([]*connection, error) {
	var unsorted, sorted []*connection
	writes := func(n *props.Node) bool {
		return slices.ContainsFunc(unsorted, func(c *connection) bool { return c.to == n })
	}
	for _, text := range texts {
		c, err := newConnection(env.Tree, text)
		if err == nil && writes(c.to) {
			err = fmt.Errorf("another connection writes %s", c.to.Path())
		}
		if err != nil {
			return nil, fmt.Errorf("--connect %s: %w", text, err)
		}
		unsorted = append(unsorted, c)
	}
	for len(unsorted) > 0 {
		i := slices.IndexFunc(unsorted, func(c *connection) bool { return !writes(c.from) })
		if i < 0 {
			return nil, fmt.Errorf("--connect %s: the connections go round in a circle", unsorted[0].text)
		}
		sorted = append(sorted, unsorted[i])
		unsorted = slices.Delete(unsorted, i, i+1)
	}
	for _, c := range sorted {
		c.start(env)
	}
	return sorted, nil
}

func newConnection(tree *props.Tree, text string) (*connection, error) {
	fromPath, toPath, _ := strings.Cut(text, "=")
	from, errFrom := tree.Make(fromPath)
	to, errTo := tree.Make(toPath)
	if err := errors.Join(errFrom, errTo); err != nil {
		return nil, err
	}
	if spec, declared := to.Spec(); declared && spec.Access != props.Live {
		return nil, fmt.Errorf("%s is %w", toPath, props.ErrReadOnly)
	}
	if _, err := to.Check(props.Of(0)); errors.Is(err, props.ErrLocked) {
		return nil, err
	}
	return &connection{text: text, from: from.Target(), to: to.Target()}, checkTypes(from.Value(), to.Value().Type())
}

// checkTypes refuses a copy that would quietly lose part of a value. A property that has no type yet fits any.
func checkTypes(value props.Value, to props.Type) error {
	from := value.Type()
	if _, err := units.ParseDecimal(value.String()); from == props.Unspecified && err != nil {
		_, err = props.Spec{Access: props.Live, Type: props.Bool}.Check(value)
		if err != nil {
			from = props.String
		}
	}
	isReal := func(t props.Type) bool { return t == props.Float || t == props.Double }
	switch {
	case to == props.None, to == props.Unspecified, from == props.None, from == props.Unspecified:
	case (from == props.String) != (to == props.String), isReal(from) && !isReal(to):
		return fmt.Errorf("a value of type %v cannot be copied to a property of type %v", from, to)
	}
	return nil
}

func (c *connection) start(env *feature.Env) {
	env.Defer(func() error {
		if _, ran := env.Frames.Newest(); ran && c.from.Value().Type() == props.None {
			env.Log.Warn().Str("connection", c.text).Msg("a connection's source never had a value: is its path right?")
		}
		return nil
	})
	if !isSetting(c.to) {
		return
	}
	c.changed = make(chan struct{}, 1)
	env.Go(func(ctx context.Context) {
		for refused := false; ; {
			select {
			case <-ctx.Done():
				return
			case <-c.changed:
			}
			err := c.to.Set(*c.latest.Load())
			if err != nil && !refused {
				env.Log.Warn().Str("connection", c.text).Err(err).Msg("a setting refuses a connection's value")
			}
			refused = err != nil
		}
	})
}

func (c *connection) copy() {
	value := c.from.Value()
	if value.Type() == props.None {
		return
	}
	if c.changed != nil {
		c.offer(value)
	} else if converted, err := c.to.Check(value); err == nil {
		c.to.Publish(converted)
	}
}

func (c *connection) offer(value props.Value) {
	if latest := c.latest.Load(); latest != nil && *latest == value {
		return
	}
	c.latest.Store(new(value))
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (st *Stepper) copyConnections() {
	for _, c := range st.connections {
		c.copy()
	}
}

// Watches reports whether a node's value is needed after every step, by a connection or a record.
func (st *Stepper) Watches(n *props.Node) bool {
	return st.rows != nil && st.rows.Records(n) ||
		slices.ContainsFunc(st.connections, func(c *connection) bool { return c.from == n.Target() })
}

// feeds reports whether a connection writes a node.
func (st *Stepper) feeds(n *props.Node) bool {
	return slices.ContainsFunc(st.connections, func(c *connection) bool { return c.to == n.Target() })
}
