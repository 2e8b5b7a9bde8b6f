package props

import (
	"slices"
	"strings"
)

// MaxListItems is how many items a [List] holds.
const MaxListItems = 64

// A List is a [Startup] setting that repeats: name, name[1], name[2] and so on.
type List struct {
	tree         *Tree
	parent, name string
}

// DeclareList adds a list of strings. The spec's Path ends with [N].
func DeclareList(t *Tree, spec Spec) List {
	path, ok := strings.CutSuffix(spec.Path, "[N]")
	if !ok {
		panic("props: the path of a list must end with [N]: " + spec.Path)
	}
	spec.Type, spec.Access = String, Startup
	t.mu.Lock()
	defer t.mu.Unlock()
	t.specs = append(t.specs, &spec)
	t.lists[path] = &spec
	cut := strings.LastIndexByte(path, '/')
	return List{t, t.own(path[:cut]).path, path[cut+1:]}
}

// Get returns the items that are not empty, by index.
func (l List) Get() []string {
	parent, err := l.tree.Find(l.parent)
	if err != nil {
		return nil // A client can remove the parent of an empty list.
	}
	children := parent.Children()
	slices.SortFunc(children, func(a, b *Node) int { return a.Index() - b.Index() })
	var items []string
	for _, n := range children {
		if item := n.Value().String(); n.Name() == l.name && item != "" {
			items = append(items, item)
		}
	}
	return items
}
