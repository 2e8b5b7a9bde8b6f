package generic

import (
	"errors"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

// A binding holds a chunk's node. The node is looked up again at each poll, because a client may delete it
// or a table's row may appear late, and the frame goroutine must not search the tree.
type binding struct{ node atomic.Pointer[props.Node] }

func bind(env *feature.Env, path string) (*binding, error) {
	b := &binding{}
	if _, err := env.Tree.Find(path); err != nil {
		if meant := load.Suggest(env.Tree, path); meant != "" {
			env.Log.Warn().Msgf("a generic chunk names %s; did you mean %s?", path, meant)
		}
	}
	find := func() error {
		n, err := env.Tree.Make(path)
		b.node.Store(n)
		return err
	}
	if err := find(); err != nil && !errors.Is(err, props.ErrReadOnly) {
		return nil, err
	}
	env.OnPoll(func() { _ = find() }) // Until that works, the chunk has no value.
	return b, nil
}
