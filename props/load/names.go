package load

import (
	"strings"

	"github.com/fgtime/fgtime/props"
)

// names knows the declared paths of a tree. Its keys are paths without indices.
type names struct {
	settings  []setting
	byName    map[string][]setting // by their last name, and by their flag
	specs     map[string]*props.Spec
	branches  map[string]bool
	spellings map[string]string // of specs and branches, by their lower case
	aliases   map[string]string // by their lower case
}

func newNames(tree *props.Tree) *names {
	n := &names{
		specs: map[string]*props.Spec{}, branches: map[string]bool{},
		spellings: map[string]string{}, aliases: map[string]string{}, byName: map[string][]setting{},
	}
	specs := tree.Specs()
	for i := range specs {
		spec := &specs[i]
		path := withoutIndices(spec.Path)
		n.specs[path], n.spellings[strings.ToLower(path)] = spec, path
		for _, alias := range spec.Aliases {
			n.aliases[strings.ToLower(alias)] = spec.Path
		}
		for up := parentOf(path); up != "" && !n.branches[up]; up = parentOf(up) {
			n.branches[up], n.spellings[strings.ToLower(up)] = true, up
		}
		if spec.Access != props.Output && !strings.Contains(path, "*") {
			s := newSetting(path, spec.Flag)
			n.settings = append(n.settings, s)
			n.byName[s.leaf] = append(n.byName[s.leaf], s)
			if s.flag != "" && s.flag != s.leaf {
				n.byName[s.flag] = append(n.byName[s.flag], s)
			}
		}
	}
	return n
}

// parentOf returns "" for a child of the root.
func parentOf(path string) string { return path[:strings.LastIndexByte(path, '/')] }

func withoutIndices(path string) string {
	before, rest, indexed := strings.Cut(path, "[")
	if !indexed {
		return path
	}
	_, after, _ := strings.Cut(rest, "]")
	return before + withoutIndices(after)
}

func isList(spec props.Spec) bool { return strings.HasSuffix(spec.Path, "[N]") }

// spec returns the declaration that path falls under, whatever its indices.
func (n *names) spec(path string) (props.Spec, bool) {
	path = withoutIndices(path)
	spec := n.specs[path]
	if spec == nil && strings.Count(path, "/") > 2 {
		spec = n.specs[parentOf(parentOf(path))+"/*/"+leafOf(path)] // See props.DeclareNamed.
	}
	if spec != nil {
		return *spec, true
	}
	return props.Spec{}, false
}

// above returns the setting that path lies below, or "".
func (n *names) above(path string) string {
	for up := parentOf(withoutIndices(path)); up != ""; up = parentOf(up) {
		if spec := n.specs[up]; spec != nil && spec.Access != props.Output && !n.branches[up] {
			return up
		}
	}
	return ""
}

// spell gives the declared spelling to as much of path as is declared. The rest
// is the user's own, and keeps its letter case.
func (n *names) spell(path string) string {
	for lower := strings.ToLower(path); lower != ""; lower = parentOf(lower) {
		if target, ok := n.aliases[lower]; ok {
			return target + path[len(lower):]
		}
		if declared, ok := n.spellings[withoutIndices(lower)]; ok {
			return withIndices(declared, lower) + path[len(lower):]
		}
	}
	return path
}

// withIndices gives the names of bare the indices that they have in indexed.
func withIndices(bare, indexed string) string {
	open := strings.IndexByte(indexed, '[')
	if open < 0 {
		return bare
	}
	end := strings.IndexByte(indexed, ']') + 1
	return bare[:open] + indexed[open:end] + withIndices(bare[open:], indexed[end:])
}
