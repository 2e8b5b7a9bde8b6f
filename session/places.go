package session

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// A placedError is an error, reworded for a user who wrote a config and gave no flag.
type placedError struct {
	text  string
	cause error
}

func (e placedError) Error() string { return e.text }
func (e placedError) Unwrap() error { return e.cause }

// locate adds to err the config lines or variables that are to blame. Features word their
// refusals for the command line, naming a setting by its flag or path, or quoting its value.
func (s *Session) locate(err error) error {
	if _, placed := errors.AsType[placedError](err); placed || err == nil || s.loaded == nil {
		return err
	}
	text := err.Error()
	var byFlag, byValue []string
	for i, w := range s.loaded.Writes {
		place := s.loaded.Places[i]
		spec, given := s.settingOf(w)
		if !given || strings.HasPrefix(place, "-") {
			continue
		}
		quoted := spec.Type == props.String && wholeWord(w.Value.String()).MatchString(err.Error())
		// A path later in the text is advice, as in "...; /sim/speed-up is shared".
		if quoted || strings.HasPrefix(err.Error(), w.Path+" ") || strings.HasPrefix(err.Error(), w.Path+":") {
			byValue = append(byValue, place)
		}
		if flag := wholeWord("--" + spec.Flag); spec.Flag != "" && flag.MatchString(text) {
			text = flag.ReplaceAllString(text, "${1}"+strings.TrimSuffix(spec.Path, "[N]")+"${2}")
			if !s.quotesAnItem(spec, err.Error()) {
				byFlag = append(byFlag, place)
			}
		}
	}
	places := slices.Concat(byFlag, byValue)
	if len(places) == 0 {
		return err
	}
	slices.Sort(places)
	return placedError{strings.Join(slices.Compact(places), " and ") + ": " + text, err}
}

// refusedSinceLoad warns of the loaded values that a later [props.Declare] replaced with its default.
func (s *Session) refusedSinceLoad() (warnings []string) {
	for i, w := range s.loaded.Writes {
		n, err := s.tree.Find(w.Path)
		if err != nil || w.Value.Type() == props.None {
			continue
		}
		spec, declared := n.Spec()
		if !declared || spec.Access == props.Output || w.Value == n.Value() {
			continue
		}
		if _, err := spec.Check(w.Value); err != nil {
			warnings = append(warnings, fmt.Sprintf("%s: %s: %v; it is %q", s.loaded.Places[i], w.Path, err, n.Value()))
		}
	}
	return warnings
}

// settingOf returns the declaration of a loaded write, if the tree still has its value and that is not the default.
func (s *Session) settingOf(w props.Write) (spec props.Spec, given bool) {
	n, err := s.tree.Find(w.Path)
	if err != nil {
		return spec, false
	}
	spec, declared := n.Spec()
	return spec, declared && n.Value() == w.Value && w.Value.String() != "" && w.Value != defaultOf(spec)
}

// quotesAnItem reports whether spec is a list, and text quotes one of its items, whose line is then the one to blame.
func (s *Session) quotesAnItem(spec props.Spec, text string) bool {
	list, isList := strings.CutSuffix(spec.Path, "N]")
	return isList && slices.ContainsFunc(s.loaded.Writes, func(w props.Write) bool {
		return strings.HasPrefix(w.Path+"[", list) && wholeWord(w.Value.String()).MatchString(text)
	})
}

// wholeWord matches word where it is no part of a longer name or number. Its groups are what lies on either side.
func wholeWord(word string) *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\w/.-])` + regexp.QuoteMeta(strings.ToValidUTF8(word, "?")) + `($|[^\w/-])`)
}
