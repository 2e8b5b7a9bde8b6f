package share

import (
	"errors"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/proptree"
	"github.com/fgtime/fgtime/props"
)

// ownRoot holds each session's clocks and settings.
const ownRoot = "/sim/time"

const shareACopy = "--connect the value to another path, and share that"

func parseRoot(v props.Value) (props.Value, error) {
	text := strings.TrimSpace(v.String())
	if text == "" {
		return props.Of(""), nil
	}
	path, err := props.Resolve("/", text)
	if err == nil && proptree.Within(ownRoot, path) {
		err = errors.New("every member has its own " + ownRoot + ": " + shareACopy)
	}
	return props.Of(path), err
}

// covers reports whether a member with those roots shares a path.
func covers(roots []string, path string) bool {
	shared := slices.ContainsFunc(roots, func(root string) bool { return proptree.Within(root, path) })
	return shared && !proptree.Within(ownRoot, path)
}

// overlap returns a path that is within both sets of roots, or "".
func overlap(these, those []string) string {
	for _, this := range these {
		for _, that := range those {
			if proptree.Within(this, that) {
				return that
			}
			if proptree.Within(that, this) {
				return this
			}
		}
	}
	return ""
}

// walk visits the plain properties at and below some roots. A folder that has no value is not one.
func walk(tree *props.Tree, roots []string, visit func(*props.Node)) {
	var descend func(*props.Node)
	descend = func(n *props.Node) {
		if proptree.Within(ownRoot, n.Path()) {
			return
		}
		children := n.Children()
		if _, declared := n.Spec(); !declared && (len(children) == 0 || n.Value().Type() != props.None) {
			visit(n)
		}
		for _, child := range children {
			descend(child)
		}
	}
	for _, root := range roots {
		if n, err := tree.Find(root); err == nil {
			descend(n)
		}
	}
}
