package propclient

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/props"
)

// Nearest returns the property of the server that a missing path is a slip of
// the keys away from, or "".
func Nearest(ctx context.Context, c Client, missing string) string {
	missing, err := props.Resolve("/", missing)
	if err != nil {
		return ""
	}
	found := "/"
	for name := range strings.SplitSeq(missing[1:], "/") {
		parent, err := c.Get(ctx, found, 1)
		if err != nil {
			return ""
		}
		var names []string
		for _, child := range parent.Children {
			names = append(names, path.Base(child.Path))
		}
		if !slices.Contains(names, name) {
			// Short names are all near to each other.
			name = words.Nearest(name, names, min(2, len(name)/4))
		}
		if name == "" {
			return ""
		}
		found = path.Join(found, name)
	}
	return found
}
