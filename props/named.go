package props

import (
	"slices"
	"strings"
)

// Named is [Startup] settings that repeat under names which the user chooses: folder/NAME/setting.
type Named struct {
	tree   *Tree
	folder string
}

// DeclareNamed adds text settings for each name in folder. Each spec's Path is a single name, with [N] for a list.
// [Tree.Specs] shows them with * in place of the user's name.
func DeclareNamed(t *Tree, folder string, specs ...Spec) Named {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, spec := range specs {
		spec.Path, spec.Type, spec.Access = folder+"/*/"+spec.Path, String, Startup
		t.specs = append(t.specs, &spec)
		t.lists[strings.TrimSuffix(spec.Path, "[N]")] = &spec
	}
	return Named{t, folder}
}

// Nodes returns the node of each name that was given, in the order of their paths.
func (n Named) Nodes() []*Node {
	folder, err := n.tree.Find(n.folder)
	if err != nil {
		return nil
	}
	nodes := folder.Children()
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.path, b.path) })
	return nodes
}

// specFor returns the declaration of a list or of [Named] settings that a new node falls under, or nil.
func (t *Tree) specFor(n *Node) *Spec {
	if spec := t.lists[unindexed(n)]; spec != nil || n.parent.parent == nil {
		return spec
	}
	return t.lists[n.parent.parent.path+"/*/"+n.Name()]
}
