// Package proptree has helpers for a folder of properties and all that is below it.
package proptree

import (
	"strings"

	"github.com/fgtime/fgtime/props"
)

// Within reports whether a path is root, or is below it. Both are in the form that [props.Resolve] gives.
func Within(root, path string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && (rest == "" || rest[0] == '/' || root == "/")
}

// Walk visits n and all below it, each folder before its children.
func Walk(n *props.Node, visit func(*props.Node)) {
	visit(n)
	for _, child := range n.Children() {
		Walk(child, visit)
	}
}
