package propclient

import (
	"context"
	"path"
	"strings"

	"github.com/agnivade/levenshtein"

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
		// Short names are all near to each other.
		best, fewest := "", min(3, len(name)/4+1)
		for _, child := range parent.Children {
			if child.Path == path.Join(found, name) {
				best = child.Path
				break
			}
			edits := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(path.Base(child.Path)))
			if edits < fewest {
				best, fewest = child.Path, edits
			}
		}
		if found = best; found == "" {
			return ""
		}
	}
	return found
}
