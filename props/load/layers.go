package load

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/props"
)

// layers stacks the sources in a fresh viper: files as its defaults, variables as its
// environment and flags as its overrides. Each of its keys is a path, or the path of
// a whole list, so that a stronger layer replaces a list and does not mix with it.
type layers struct {
	*document
	viper      *viper.Viper
	order      []string          // paths as they first appeared, with repeats
	env        map[string]string // the variable that is bound to each path
	stacked    map[string]*entry // the last entry for each path, of all the files so far
	fileLayers []*Config
}

// key encodes a path as a viper key, because viper would lower its case and split it at dots.
func key(path string) string { return hex.EncodeToString([]byte(path)) }

// stack checks the document's entries, and moves them on top of the earlier ones.
func (l *layers) stack(source string) ([]*entry, error) {
	entries := l.entries
	if len(entries) == 0 {
		l.warn("%s sets nothing", source)
	}
	lists := map[string][]*entry{}
	for _, e := range entries {
		if e.Alias == "" {
			e.Path = l.followAliases(e.Path)
		}
		if err := l.check(e); err != nil {
			return nil, err
		}
		path, group := l.slot(e.Path), []*entry{e}
		if spec, _ := l.names.spec(path); isList(spec) {
			lists[path] = append(lists[path], e)
			group = lists[path]
		}
		l.order = append(l.order, path)
		l.viper.SetDefault(key(path), group)
	}
	if len(l.stacked) == 0 {
		l.stacked = l.byPath
	} else {
		maps.Copy(l.stacked, l.byPath)
	}
	l.entries, l.byPath = nil, map[string]*entry{}
	return entries, nil
}

// followAliases returns the path that a write to path sets. Apply refuses a loop.
func (l *layers) followAliases(path string) string {
	for range props.MaxDepth {
		e := l.stacked[path]
		if e == nil || e.Alias == "" {
			break
		}
		path = e.Alias
	}
	return path
}

// slot returns the path under which viper holds the entry for path.
func (l *layers) slot(path string) string {
	if spec, declared := l.names.spec(path); declared && isList(spec) {
		return withoutIndices(path)
	}
	return path
}

// check validates an entry even if a stronger layer hides it, and warns of a near miss.
func (l *layers) check(e *entry) error {
	fail := func(reason error) error {
		return fmt.Errorf("%s: %w", e.place, &props.Error{Path: e.Path, Err: reason})
	}
	spec, declared := l.names.spec(e.Path)
	empty := e.Value.Type() == props.None
	switch {
	case len(e.literal) > props.MaxText:
		return fail(fmt.Errorf("the text is %w of %d bytes", props.ErrLimit, props.MaxText))
	case !declared && l.names.above(e.Path) != "":
		return fail(errors.New(l.names.above(e.Path) + " takes a value, not keys"))
	case !declared && l.names.branches[e.Path] && strings.TrimSpace(e.literal) != "" && !empty:
		hint := ""
		if meant := l.names.mainSetting(e.Path); meant != "" {
			hint = "; did you mean " + meant + "?"
		}
		l.warn("%s: %s holds other settings, and a value there has no effect%s", e.place, e.Path, hint)
	case !declared:
		if meant := l.names.suggest(e.Path); meant != "" && !l.names.branches[e.Path] {
			l.warn("%s: %s is not a setting; did you mean %s?", e.place, e.Path, meant)
		}
	case e.Path == "/sim/time/gmt-string", strings.HasPrefix(e.Path, "/sim/time/utc/"):
		// These are outputs, but FlightGear's files have them and the first release took them.
		l.warn("%s: %s follows from /sim/time/gmt, so this value has no effect", e.place, e.Path)
		e.Value = props.Value{}
	case spec.Access != props.Output && strings.Contains(e.Path[:strings.LastIndexByte(e.Path, '/')], "["):
		return fail(errors.New("a key above it is repeated, but the only such setting is " + spec.Path))
	case strings.Contains(e.Path, "[") && !strings.Contains(spec.Path, "["):
		return fail(errors.New(spec.Path + " takes one value, not a list"))
	case e.Alias != "", empty && spec.Type == props.String && len(spec.Choices) == 0:
	case empty:
		return fail(errors.New("no value is given"))
	default:
		v, err := spec.Check(props.Untyped(e.literal))
		if err != nil {
			return fail(err)
		}
		e.Value = v
	}
	return nil
}

// winner returns the entries of the strongest layer that sets path.
func (l *layers) winner(path string) ([]*entry, error) {
	switch won := l.viper.Get(key(path)).(type) {
	case []*entry:
		return won, nil
	case string:
		f := Flag{Name: l.env[path], Values: []string{won}}
		if spec, _ := l.names.spec(path); isList(spec) {
			f.Values = strings.Split(won, ";")
		}
		return l.group(path, f)
	}
	return nil, nil
}

func (l *layers) resolve() (*Config, error) {
	winners := make([]*entry, 0, len(l.order))
	done := make(map[string]bool, len(l.order))
	for _, path := range l.order {
		if done[path] {
			continue
		}
		done[path] = true
		group, err := l.winner(path)
		if err != nil {
			return nil, err
		}
		winners = append(winners, group...)
	}
	c := configOf(winners)
	c.Files, c.Layers, c.Warnings = l.files, l.fileLayers, l.warnings
	return c, nil
}

func configOf(entries []*entry) *Config {
	c := &Config{Writes: make([]props.Write, len(entries)), Places: make([]string, len(entries))}
	for i, e := range entries {
		c.Writes[i], c.Places[i] = e.Write, e.place
	}
	return c
}
