// Package words helps to write messages about text that came from a user or a peer.
package words

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Printable keeps text from breaking a line or steering a terminal. It writes
// each character that cannot be seen as an escape, such as \n or \x1b.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Nearest returns the name that typed is the fewest edits away from, or "" if all take more than maxEdits.
// Letter case does not count. Of names that are equally near, the first wins.
func Nearest(typed string, names []string, maxEdits int) string {
	typed = strings.ToLower(typed)
	best, fewest := "", maxEdits+1
	for _, name := range names {
		if edits := levenshtein.ComputeDistance(typed, strings.ToLower(name)); edits < fewest {
			best, fewest = name, edits
		}
	}
	return best
}
