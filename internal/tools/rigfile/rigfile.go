// Package rigfile reads the file that describes a whole rig, and works out the settings of each member.
//
// Its keys are the flags of "fgtime run", which it takes from a session's declarations. docs/rig-file.md has the format.
package rigfile

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/base/yamldoc"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

const (
	// Version is the newest format that this release reads.
	Version = 1
	// MaxSize is the limit of a rig file, in bytes.
	MaxSize = 256 << 10
	// MaxMembers is how many members a rig file can list.
	MaxMembers = props.MaxListItems
)

// A Rig is a rig file as it was read.
type Rig struct {
	// File is the name by which errors call it.
	File string

	tree    *props.Tree
	specs   map[string]props.Spec // by flag
	common  []entry
	members []member
}

type member struct {
	name    string
	entries []entry
}

// An entry is one use of a key. Its Flag's Name is the place, and its Path is empty if the key is no property.
type entry struct {
	key string
	load.Flag
}

// Read reads a rig file. The keys are those that tree declares; it is not changed.
func Read(file string, tree *props.Tree) (*Rig, error) {
	text, err := files.ReadText(file, MaxSize)
	if err != nil {
		return nil, err
	}
	return parse(file, text, tree)
}

func parse(file string, text []byte, tree *props.Tree) (*Rig, error) {
	root, err := yamldoc.Parse(file, text)
	if err == nil {
		r := &Rig{File: file, tree: tree, specs: map[string]props.Spec{}}
		for _, spec := range tree.Specs() {
			if spec.Flag != "" {
				r.specs[spec.Flag] = spec
			}
		}
		if err = (&parser{Rig: r}).top(root); err == nil {
			return r, nil
		}
	}
	if before, _, found := bytes.Cut(text, []byte("\u00a0")); found {
		return nil, fmt.Errorf("%w (line %d has a no-break space)", err, 1+bytes.Count(before, []byte("\n")))
	}
	if bytes.Contains(text, []byte(" "+memberWord)) || bytes.Contains(text, []byte("["+memberWord)) {
		return nil, fmt.Errorf("%w (in YAML, a value that starts with %s needs quotes)", err, memberWord)
	}
	return nil, err
}

// Is reports whether a file is meant as a rig file, and not as a config: it has members, and no sim, at its top.
func Is(file string) bool {
	text, err := files.ReadText(file, MaxSize)
	if err != nil {
		return false
	}
	root, _ := yamldoc.Parse(file, text) // The config's reader words the same error.
	if root == nil || root.Kind != yaml.MappingNode {
		return false
	}
	var keys []string
	for pair := range slices.Chunk(root.Content, 2) {
		keys = append(keys, keyName(pair[0]))
	}
	return words.Nearest(membersKey, keys, 1) != "" && !slices.Contains(keys, "sim")
}

// Names returns the members, in the file's order.
func (r *Rig) Names() []string {
	var names []string
	for _, m := range r.members {
		names = append(names, m.name)
	}
	return names
}

// Find returns the index of the member with that name, in any letter case. An empty name stands for
// the only member, or else the one that is named like this host.
func (r *Rig) Find(name string) (int, error) {
	names := r.Names()
	index := func(name string) int {
		return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	if name != "" {
		if i := index(name); i >= 0 {
			return i, nil
		}
		return 0, fmt.Errorf("%s has no member %.64q; it has %s", r.File, name, strings.Join(names, ", "))
	}
	host, _ := os.Hostname() // Without one, the user is asked.
	short, _, _ := strings.Cut(host, ".")
	for _, i := range []int{index(host), index(short)} {
		if i >= 0 {
			return i, nil
		}
	}
	if len(names) == 1 {
		return 0, nil
	}
	return 0, fmt.Errorf("%s has no member named like this host, %s: give one of %s, or --all to run them all here",
		r.File, host, strings.Join(names, ", "))
}
