package load

import (
	"cmp"
	"math/bits"
	"strings"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/props"
)

// A setting holds what is needed to recognise a misspelling of a declared setting.
type setting struct {
	path, flag string
	lower      string // the path in lower case
	leaf       string // the last name of lower
	letters    uint64
}

func newSetting(path, flag string) setting {
	lower := strings.ToLower(path)
	return setting{path: path, flag: flag, lower: lower, leaf: leafOf(lower), letters: lettersOf(lower)}
}

func leafOf(path string) string { return path[len(parentOf(path))+1:] }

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
	if meant := n.misspelt(typed); meant != "" {
		return meant
	}
	return n.misplaced(typed)
}

// misspelt returns the setting that typed is a typing mistake for, or the start of.
func (n *names) misspelt(typed string) string {
	leaf, letters := leafOf(typed), lettersOf(typed)
	var alike, plausible []string
	longer := ""
	for i := range n.settings {
		s := &n.settings[i]
		gap := len(typed) - len(s.lower)
		if longer == "" && gap < 0 && len(leaf) >= 4 && s.lower[len(typed)] == '-' && strings.HasPrefix(s.lower, typed) {
			longer = s.path
		}
		// A config may hold thousands of the user's own properties, so cheap tests go before the search.
		if gap < -2 || gap > 2 || bits.OnesCount64(letters^s.letters) > 4 {
			continue
		}
		alike = append(alike, s.path)
		// Two edits can turn a short name into an unrelated one, so a short name needs more evidence.
		if len(s.leaf) > 4 || leaf == s.leaf || swapped(leaf, s.leaf) {
			plausible = append(plausible, s.path)
		}
	}
	return cmp.Or(words.Nearest(typed, alike, 1), words.Nearest(typed, plausible, 2), longer)
}

// misplaced returns the setting that typed has the name or the flag of, in another place.
func (n *names) misplaced(typed string) string {
	leaf, parent := leafOf(typed), parentOf(typed)
	ours := parent == "" || n.branches[parent]
	best, bestRank := "", 0
	for _, s := range n.byName[leaf] {
		rank, folder := 0, parentOf(s.lower)
		switch sameName := leaf == s.leaf; {
		case sameName && parent != "" && isSubpath(parent, folder) && leafOf(parent) == leafOf(folder):
			rank = 4 // A level is missing: /sim/group/address.
		case sameName && folder != "" && strings.HasSuffix(typed, s.lower):
			rank = 4 // All is nested under another key: /fgtime/sim/model-hz.
		case sameName && n.inOurFolder(parent, folder):
			rank = 3 // The right folder is inside another of ours: /sim/time/sync/group/address.
		case !ours:
		case leaf == s.flag:
			rank = 2
		case strings.Contains(leaf, "-"), len(n.byName[leaf]) == 1 && strings.Count(parent, "/") > 1:
			// A single word may well be the user's own, unless it lies deep among the settings.
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = s.path, rank
		}
	}
	return best
}

// inOurFolder reports whether typed has the last name of folder, and lies in a declared branch.
func (n *names) inOurFolder(typed, folder string) bool {
	return typed != "" && folder != "" && leafOf(typed) == leafOf(folder) && n.branches[parentOf(typed)]
}

// isSubpath reports whether leaving names out of path can give part.
func isSubpath(part, path string) bool {
	wanted := strings.Split(part, "/")
	for name := range strings.SplitSeq(path, "/") {
		if len(wanted) > 0 && name == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

// mainSetting returns the setting in a branch whose flag has the branch's name, or "".
func (n *names) mainSetting(branch string) string {
	for _, s := range n.byName[leafOf(branch)] {
		if parentOf(s.path) == branch {
			return s.path
		}
	}
	return ""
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
