package generic

import (
	"fmt"
	"sync"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// An input takes records from any goroutine, and stores the newest values on the
// frame goroutine, so that a frame and its outputs see whole records.
type input struct {
	layout *layout
	tree   *props.Tree
	// targets has nil for a chunk that is skipped.
	targets []*binding

	taking sync.Mutex // one record at a time
	// surplus warns once of text fields beyond the definition, which a decimal comma also makes.
	surplus func()

	mu     sync.Mutex // The frame goroutine locks it too, so hold it only to copy values.
	staged []props.Value
}

func newInput(env *feature.Env, c link) (*input, error) {
	in := &input{
		layout: c.layout, tree: env.Tree, targets: make([]*binding, len(c.chunks)),
		staged: make([]props.Value, len(c.chunks)),
	}
	in.surplus = sync.OnceFunc(func() {
		env.Log.Warn().Str("link", c.name()).
			Msgf("a record has more than %d fields; the rest are ignored", len(c.chunks))
	})
	for i, chunk := range c.chunks {
		if chunk.path == "" {
			continue
		}
		b, err := bind(env, chunk.path)
		if err != nil {
			return nil, err
		}
		if writable(b.node.Load()) {
			in.targets[i] = b
		} else {
			env.Log.Warn().Str("link", c.name()).Msgf("field %d is skipped: %s is read-only", i+1, chunk.path)
		}
	}
	return in, nil
}

func writable(n *props.Node) bool {
	if n == nil {
		return false
	}
	spec, declared := n.Spec()
	return !declared || spec.Access == props.Live
}

func (in *input) decode(record []byte) ([]props.Value, error) {
	values, err := in.layout.decode(record)
	if err == nil && !in.layout.binary && len(in.layout.fields(string(record))) > len(values) {
		in.surplus()
	}
	return values, err
}

// take accepts all of a record or none of it. Plain values are staged for store. Settings are written
// here, because their guards and hooks may block; they also take effect at the next frame.
func (in *input) take(record []byte) error {
	values, err := in.decode(record)
	if err != nil {
		return err
	}
	in.taking.Lock()
	defer in.taking.Unlock()
	var settings []props.Write
	for i, sent := range values {
		values[i] = props.Value{}
		n := in.node(i)
		if n == nil {
			continue
		}
		v, err := in.layout.chunks[i].toStore(sent, in.newest(i, n))
		if err == nil {
			v, err = n.Check(v)
		}
		if err != nil {
			return fmt.Errorf("field %d: %w", i+1, err)
		}
		if _, declared := n.Spec(); !declared {
			values[i] = v
		} else if v != n.Value() {
			settings = append(settings, props.Write{Path: n.Path(), Value: v})
		}
	}
	if len(settings) > 0 {
		if err := in.tree.Apply(settings...); err != nil {
			return err
		}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	copy(in.staged, values)
	return nil
}

func (in *input) node(i int) *props.Node {
	if in.targets[i] == nil {
		return nil
	}
	return in.targets[i].node.Load()
}

// newest returns what a chunk's node will hold after the records so far.
func (in *input) newest(i int, n *props.Node) props.Value {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.staged[i].Type() != props.None {
		return in.staged[i]
	}
	return n.Value()
}

// store writes the staged values to their nodes, on the frame goroutine.
func (in *input) store() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for i, v := range in.staged {
		if n := in.node(i); n != nil && v.Type() != props.None {
			_ = n.Set(v) // take has checked the value.
		}
	}
	clear(in.staged)
}
