package load

import (
	"math/bits"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/fgtime/fgtime/props"
)

// A setting holds what is needed to recognise a misspelling of a declared setting.
type setting struct {
	path, flag string
	letters    uint64
}

// lettersOf returns the set of characters in s. An edit changes at most two of them.
func lettersOf(s string) (set uint64) {
	for _, c := range []byte(s) {
		set |= 1 << ((c | 0x20) % 64)
	}
	return set
}

var otherSeparators = strings.NewReplacer("_", "-", ".", "/")

// suggest returns the setting that an undeclared path is a near miss of, or "".
func (n *names) suggest(path string) string {
	typed := otherSeparators.Replace(strings.ToLower(withoutIndices(path)))
	parent, letters := parentOf(typed), lettersOf(typed)
	ours := parent == "" || n.branches[parent]
	best, bestScore := "", 1<<30
	for _, want := range n.settings {
		if score, near := want.nearness(typed, letters, ours); near && score < bestScore {
			best, bestScore = want.path, score
		}
	}
	return best
}

// nearness scores a typing mistake lowest, then a name cut short, then the
// right name in the wrong place. ours is whether typed lies in a declared branch.
func (s setting) nearness(typed string, letters uint64, ours bool) (score int, near bool) {
	gap := len(typed) - len(s.path)
	alike := gap >= -2 && gap <= 2 && bits.OnesCount64(letters^s.letters) <= 4
	if !alike && !ours {
		return 0, false
	}
	leaf, wantLeaf := typed[len(parentOf(typed))+1:], s.path[len(parentOf(s.path))+1:]
	if alike {
		// Two edits can turn a short name into an unrelated one, so a short name needs more evidence.
		d := levenshtein.ComputeDistance(typed, s.path)
		if d <= 1 || d == 2 && (len(wantLeaf) > 4 || leaf == wantLeaf || swapped(leaf, wantLeaf)) {
			return d, true
		}
	}
	switch {
	case !ours:
		return 0, false
	case len(leaf) >= 4 && gap < 0 && s.path[len(typed)] == '-' && strings.HasPrefix(s.path, typed):
		return 3, true
	case leaf == s.flag && leaf != "", leaf == wantLeaf && strings.Contains(leaf, "-"):
		return 4, true
	}
	return 0, false
}

// swapped reports whether a is b with two adjacent characters swapped.
func swapped(a, b string) bool {
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a[i-1] != b[i-1] {
			return a[i-1] == b[i] && a[i] == b[i-1] && a[i+1:] == b[i+1:]
		}
	}
	return false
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
