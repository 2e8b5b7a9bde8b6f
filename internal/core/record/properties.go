package record

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// parseProperty keeps a path as it was typed, [0] included, since that is the name of its field.
func parseProperty(v props.Value) (props.Value, error) {
	path := strings.TrimSpace(v.String())
	if path == "" {
		return props.Of(""), nil
	}
	resolved, err := props.Resolve("/", path)
	if resolved == "/" {
		return v, errors.New("not the path of a property")
	}
	return props.Of("/" + strings.TrimPrefix(path, "/")), errors.Unwrap(err)
}

// bindProperties finds the properties of --record. It makes those that are missing, for a model to fill later.
func (o *Outputs) bindProperties(env *feature.Env) error {
	o.nodes = nil
	o.nodes = nil
	for _, path := range o.properties.Get() {
		n, err := env.Tree.Make(path)
		if err != nil {
			return fmt.Errorf("--record: %w", err)
		}
		if slices.Contains(o.nodes, n) {
			return fmt.Errorf("--record %s is given twice", path)
		}
		o.nodes = append(o.nodes, n)
	}
	env.Defer(func() error {
		_, ran := env.Frames.Newest()
		for _, n := range o.nodes {
			if ran && n.Value().Type() == props.None {
				env.Log.Warn().Str("path", n.Path()).Msg("a recorded property never had a value: is its path right?")
			}
		}
		return nil
	})
	return nil
}
