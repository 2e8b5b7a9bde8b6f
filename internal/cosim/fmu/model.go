package fmu

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/proptree"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
)

// A model is an FMU that is unpacked, and whose variables are in the tree.
type model struct {
	name, file string
	*archive.Description
	// folder is where it is unpacked, and library is the file there that this system loads.
	folder, library string
	variables       []*variable
	// givens are the user's values, as they were before the FMU's took their place.
	givens []props.Write
	timing
}

func (m *model) root() string { return Root + "/" + m.name }

// unpack reads and unpacks the FMU. Even after an error, the caller removes the folder.
func (m *model) unpack(tree *props.Tree) error {
	a, err := archive.Open(m.file)
	if err != nil {
		return err
	}
	defer a.Close()
	m.Description = a.Description
	library, err := a.Library(archive.PlatformOf(runtime.GOOS, runtime.GOARCH))
	if err != nil {
		return err
	}
	m.variables, err = layOut(a.Description, m.root(), tree.Get)
	if err != nil {
		return err
	}
	if err := m.makeNodes(tree); err != nil {
		return err
	}
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	m.folder, err = os.MkdirTemp(temp, "fgtime-fmu-")
	if err != nil {
		return err
	}
	m.library = filepath.Join(m.folder, library)
	return a.Unpack(m.folder)
}

// makeNodes gives each value a property of its type. Only inputs and tunable parameters stay writable.
func (m *model) makeNodes(tree *props.Tree) error {
	if root, err := tree.Find(m.root()); err == nil {
		proptree.Walk(root, func(n *props.Node) { m.givens = append(m.givens, props.Write{Path: n.Path(), Value: n.Value()}) })
	}
	writes := []props.Write{{Path: m.root()}}
	for _, v := range m.variables {
		for i, path := range v.paths {
			writes = append(writes, props.Write{Path: path, Value: v.start(i), Retype: true, Lock: !v.Live()})
			for _, alias := range v.aliases {
				writes = append(writes, props.Write{Path: alias[i], Alias: path})
			}
		}
	}
	if err := tree.Apply(writes...); err != nil {
		return err
	}
	for _, v := range m.variables {
		for _, path := range v.paths {
			n, err := tree.Find(path)
			if err != nil {
				return err
			}
			v.nodes = append(v.nodes, n)
		}
	}
	return nil
}

// unmakeNodes leaves the tree as the user gave it, so that a failed start can be tried again.
func (m *model) unmakeNodes(tree *props.Tree) {
	if m.variables != nil && tree.Apply(props.Write{Path: m.root(), Remove: true}) == nil {
		_ = tree.Apply(m.givens...) // The tree held the same before.
	}
}

// checkNames refuses any property under [Root] that is no variable. Settings such as --prop, --connect and
// --record make the properties that they name, so this finds a misspelling in any of them.
// In a group, a folder that is no FMU here may be another member's, which is known only once that member is there.
func checkNames(tree *props.Tree, models []*model, st *stepper.Stepper, alone bool) error {
	root, err := tree.Find(Root)
	if err != nil {
		return err
	}
	var names []string
	for _, m := range models {
		names = append(names, m.name)
	}
	for _, folder := range root.Children() {
		i := slices.IndexFunc(models, func(m *model) bool { return m.root() == folder.Path() })
		if i < 0 && alone {
			return fmt.Errorf("%s: no FMU has that name; --fmu gives %s", folder.Path(), strings.Join(names, ", "))
		}
		if i < 0 {
			proptree.Walk(folder, func(n *props.Node) {
				if len(n.Children()) == 0 {
					st.ExpectShared(n.Path(), "it is in no FMU here: --fmu gives "+strings.Join(names, ", "))
				}
			})
			continue
		}
		if err := models[i].checkNames(folder); err != nil {
			return err
		}
	}
	return nil
}

func (m *model) checkNames(folder *props.Node) error {
	// spelled also holds each name as the FMU spells it, which a user may well have typed.
	known, spelled := map[string]bool{}, map[string]string{}
	for _, v := range m.variables {
		for _, path := range slices.Concat(v.paths, slices.Concat(v.aliases...)) {
			known[path], spelled[path] = true, path
		}
		if len(v.paths) > 0 {
			spelled[m.root()+"/"+v.Name] = v.paths[0]
		}
	}
	var errs []error
	proptree.Walk(folder, func(n *props.Node) {
		used := n.Value().String() != "" || n != folder && len(n.Children()) == 0
		if used && !known[n.Path()] && len(errs) < 10 {
			errs = append(errs, fmt.Errorf("%s: the FMU %s has no such variable; %s",
				n.Path(), m.name, m.advice(n.Path(), spelled)))
		}
	})
	return errors.Join(errs...)
}

func (m *model) advice(path string, spelled map[string]string) string {
	best := spelled[words.Nearest(path, slices.Sorted(maps.Keys(spelled)), 2)]
	list := "'fgtime fmu show " + m.file + "' lists them"
	if best == "" {
		return list
	}
	return "did you mean " + best + "? " + list
}
