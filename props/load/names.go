package load

import (
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/fgtime/fgtime/props"
)

// names knows the declared paths of a tree. They are all in lower case.
type names struct {
	settings []props.Spec
	specs    map[string]props.Spec // by path without indices, aliases too
	branches map[string]bool
	aliases  map[string]string
}

func newNames(tree *props.Tree) *names {
	n := &names{specs: map[string]props.Spec{}, branches: map[string]bool{}, aliases: map[string]string{}}
	for _, spec := range tree.Specs() {
		path := withoutIndices(spec.Path)
		n.specs[path] = spec
		for _, alias := range spec.Aliases {
			n.aliases[alias] = spec.Path
		}
		for end := strings.LastIndexByte(path, '/'); end > 0; end = strings.LastIndexByte(path[:end], '/') {
			n.branches[path[:end]] = true
		}
		if spec.Access != props.Output {
			n.settings = append(n.settings, spec)
		}
	}
	return n
}

var indexSyntax = regexp.MustCompile(`\[\w+\]`)

func withoutIndices(path string) string {
	if !strings.Contains(path, "[") {
		return path
	}
	return indexSyntax.ReplaceAllString(path, "")
}

func isList(spec props.Spec) bool { return strings.HasSuffix(spec.Path, "[N]") }

// spec returns the declaration that path falls under, whatever its indices.
func (n *names) spec(path string) (props.Spec, bool) {
	spec, ok := n.specs[withoutIndices(path)]
	return spec, ok
}

// spell gives the declared spelling to as much of path as is declared. The rest
// is the user's own, and keeps its letter case.
func (n *names) spell(path string) string {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		lower := strings.ToLower(path[:end])
		if target, ok := n.aliases[lower]; ok {
			return target + path[end:]
		}
		if _, ok := n.spec(lower); ok || n.branches[withoutIndices(lower)] {
			return lower + path[end:]
		}
	}
	return path
}

// suggest returns the setting that an undeclared path is a near miss of, or "".
func (n *names) suggest(path string) string {
	typed := strings.ToLower(withoutIndices(path))
	typed = strings.NewReplacer("_", "-", ".", "/").Replace(typed)
	cut := strings.LastIndexByte(typed, '/')
	ours := cut == 0 || n.branches[typed[:cut]]
	best, bestScore := "", 1<<30
	for _, spec := range n.settings {
		want := withoutIndices(spec.Path)
		if score, near := nearness(typed, want, spec.Flag, ours); near && score < bestScore {
			best, bestScore = want, score
		}
	}
	return best
}

// nearness scores a slip of the keys lowest, then a name cut short, then the
// right name in the wrong place. ours is whether typed lies in a declared branch.
func nearness(typed, want, flag string, ours bool) (score int, near bool) {
	leaf, wantLeaf := typed[strings.LastIndexByte(typed, '/')+1:], want[strings.LastIndexByte(want, '/')+1:]
	if gap := len(typed) - len(want); gap >= -2 && gap <= 2 {
		// Two edits turn one short name into another that is no slip.
		if d := levenshtein.ComputeDistance(typed, want); d <= 1 || d == 2 && (len(wantLeaf) > 4 || leaf == wantLeaf) {
			return d, true
		}
	}
	switch {
	case !ours:
		return 0, false
	case len(leaf) >= 4 && strings.HasPrefix(want, typed+"-"):
		return 3, true
	case leaf == flag, leaf == wantLeaf && strings.Contains(leaf, "-"):
		return 4, true
	}
	return 0, false
}

// Suggest returns the declared setting of tree that path was probably meant to
// be. It returns "" if path is declared itself, or is near to none.
func Suggest(tree *props.Tree, path string) string {
	path, err := props.Resolve("/", path)
	n := newNames(tree)
	if _, declared := n.spec(path); err != nil || declared || n.aliases[path] != "" {
		return ""
	}
	return n.suggest(path)
}
