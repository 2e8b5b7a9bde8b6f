package reload

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

// A plan takes a tree from one version of the config to the next. It holds only
// what differs between the two, so values set at run time outlive a reload.
type plan struct {
	changes load.Config
	// inForce holds the next version's keys, except that a key which needs a restart keeps its old value.
	inForce map[string]key
	// These paths differ but are not written: they need a restart, are hidden by a stronger
	// source, or were removed and have no default.
	restart, hidden, kept []string
}

func makePlan(tree *props.Tree, before, next version) *plan {
	p := &plan{inForce: maps.Clone(next.keys)}
	lists := map[string]props.Spec{}
	for _, spec := range tree.Specs() {
		if path, ok := strings.CutSuffix(spec.Path, "[N]"); ok {
			lists[path] = spec
		}
	}
	for _, path := range pathsOf(before, next) {
		old, had := before.keys[path]
		now, has := next.keys[path]
		if old.Write == now.Write {
			edited := func(now, old file) bool { return now.keys[path].Write != old.keys[path].Write }
			if next.anyFile(before, edited) {
				p.hidden = append(p.hidden, path+" ("+now.place+")")
			}
			continue
		}
		spec, declared := specOf(tree, lists, path)
		if !has && conductor.IsCommand(path) {
			continue
		}
		if !has && declared {
			now = key{props.Write{Path: path, Value: defaultOf(spec)}, old.place + ": removed, so back to its default"}
		}
		switch startup := declared && spec.Access == props.Startup; {
		case startup && now.Alias == "" && now.Value.String() == tree.Get(path).String():
			// The key was added or removed, but its value is the one already in force.
		case startup, old.Lock, old.Alias != "", isLocked(tree, path):
			p.restart = append(p.restart, path)
			delete(p.inForce, path)
			if had {
				p.inForce[path] = old
			}
		case !has && !declared:
			// A model or a link may hold the node, and would not notice its removal.
			p.kept = append(p.kept, path)
		default:
			// "gain: 1" made an int, which must not truncate "gain: 1.5".
			now.Retype = true
			p.changes.Writes, p.changes.Places = append(p.changes.Writes,
				now.Write), append(p.changes.Places, now.place)
		}
	}
	return p
}

// isLocked reports whether a property is write-protected, as a fixed parameter of an FMU is.
func isLocked(tree *props.Tree, path string) bool {
	n, err := tree.Find(path)
	if err == nil {
		_, err = n.Check(props.Of(0))
	}
	return errors.Is(err, props.ErrLocked)
}

// pathsOf returns the dropped keys, and then those of next in its order. A refused
// combination is blamed on its last write, which should be a line that exists.
func pathsOf(before, next version) []string {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(before.keys)), func(path string) bool {
		_, stays := next.keys[path]
		return stays
	})
	seen := map[string]bool{}
	for _, w := range next.config.Writes {
		if _, isKey := next.keys[w.Path]; isKey && !seen[w.Path] {
			seen[w.Path], paths = true, append(paths, w.Path)
		}
	}
	return paths
}

// specOf returns the declaration of path, even for a list item that does not exist yet.
func specOf(tree *props.Tree, lists map[string]props.Spec, path string) (props.Spec, bool) {
	if n, err := tree.Find(path); err == nil {
		return n.Spec()
	}
	if strings.HasSuffix(path, "]") {
		path = path[:strings.LastIndexByte(path, '[')]
	}
	spec, ok := lists[path]
	return spec, ok
}

func defaultOf(spec props.Spec) props.Value {
	if v, err := spec.Check(props.Untyped(spec.Default)); err == nil {
		return v
	}
	return props.Value{}.As(spec.Type)
}

func (p *plan) describe() []string {
	var lines []string
	for _, w := range p.changes.Writes {
		lines = append(lines, fmt.Sprintf("%s=%.60s", w.Path, w.Value))
	}
	if lines == nil {
		return []string{"nothing"}
	}
	return lines
}
