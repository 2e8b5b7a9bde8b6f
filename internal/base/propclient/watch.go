package propclient

import (
	"context"
	"time"

	"github.com/fgtime/fgtime/props"
)

// fallbackPeriod is how often Watch reads what a server will not push.
const fallbackPeriod = 50 * time.Millisecond

// A Change is a property's new value or, without a Path, a count of changes that
// the server dropped because the client fell behind.
type Change struct {
	Path   string
	Value  props.Value
	Missed int
}

// Poll is [Client.Watch] by reading once a period. It sees no change that is
// undone in between.
func Poll(ctx context.Context, c Client, paths []string, period time.Duration, report func(Change) error) error {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for last := map[string]props.Value{}; ; {
		nodes, err := Values(ctx, c, paths)
		if err != nil {
			return err
		}
		now := make(map[string]props.Value, len(nodes))
		for _, n := range nodes {
			if now[n.Path] = n.Value; n.Value != last[n.Path] {
				if err := report(Change{Path: n.Path, Value: n.Value}); err != nil {
					return err
				}
			}
		}
		last = now
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
}

// Values returns each node at or below paths that holds a value or might, once.
func Values(ctx context.Context, c Client, paths []string) ([]Node, error) {
	var nodes []Node
	seen := map[string]bool{}
	for _, path := range paths {
		top, err := c.Get(ctx, path, All)
		if err != nil {
			return nil, err
		}
		for n := range top.All() {
			if !seen[n.Path] && (!n.Branch || n.Value.Type() != props.None) {
				seen[n.Path], nodes = true, append(nodes, n)
			}
		}
	}
	return nodes, nil
}
