package load

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/props"
)

func (l *layers) readFlag(f Flag) error {
	path, err := l.child("/", f.Path, f.Name)
	if err != nil {
		return err
	}
	path = l.followAliases(path)
	group, err := l.group(path, f)
	if err != nil {
		return err
	}
	if spec, _ := l.names.spec(path); isList(spec) {
		slot := l.slot(path)
		others, err := l.winner(slot)
		if err != nil {
			return err
		}
		// An item with an index joins the others. A whole list replaces all but such items.
		joins := slot != path || strings.HasSuffix(f.Path, "[0]")
		for _, e := range group {
			e.joined = joins
		}
		others = slices.DeleteFunc(slices.Clone(others), func(old *entry) bool {
			return !joins && !old.joined || slices.ContainsFunc(group,
				func(e *entry) bool { return e.Path == old.Path })
		})
		path, group = slot, append(others, group...)
	}
	l.order = append(l.order, path)
	l.viper.Set(key(path), group)
	return nil
}

// group turns a flag or a variable into checked entries.
func (l *layers) group(path string, f Flag) ([]*entry, error) {
	var group []*entry
	for i, text := range f.Values {
		e := &entry{
			Write: props.Write{Path: path, Value: props.Untyped(text).As(f.Type), Retype: f.Type != props.None},
			place: f.Name, literal: text,
		}
		if i > 0 {
			e.Path = fmt.Sprintf("%s[%d]", path, i)
		}
		if old := l.stacked[e.Path]; old != nil && !e.Retype && old.Value.Type() != props.None {
			// Text over a typed value from the file keeps the type, unless that would change it.
			if kept := e.Value.As(old.Value.Type()); kept.String() == text {
				e.Value = kept
			}
		}
		if err := l.check(e); err != nil {
			return nil, err
		}
		group = append(group, e)
	}
	return group, nil
}
