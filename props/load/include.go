package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

func (r *xmlReader) include(name, under string) error {
	file, found := findInclude(name, filepath.Dir(r.file))
	chain := append(slices.Clone(r.chain), filepath.Clean(r.file))
	switch {
	case !found:
		return fmt.Errorf("%s: the include %.200q is neither beside this file nor under $FG_ROOT", r.place(), name)
	case slices.Contains(chain, file):
		return fmt.Errorf("%s: including %s makes a cycle", r.place(), name)
	case len(chain) > maxIncludeDepth:
		return fmt.Errorf("%s: includes nest over the limit of %d", r.place(), maxIncludeDepth)
	}
	text, err := r.open(file)
	if err != nil {
		return fmt.Errorf("%s: include: %w", r.place(), err)
	}
	return readPropertyList(r.document, file, text, under, chain)
}

// findInclude looks where FlightGear does, whose files also write "/Aircraft/x.xml"
// for a path within its data.
func findInclude(name, dir string) (file string, found bool) {
	places := []string{filepath.Join(dir, name)}
	if filepath.IsAbs(name) {
		places = slices.Insert(places, 0, filepath.Clean(name))
	}
	if root := os.Getenv("FG_ROOT"); root != "" {
		places = append(places, filepath.Join(root, name))
	}
	for _, file := range places {
		// Any other error is reported when the file is read.
		if _, err := os.Stat(file); !os.IsNotExist(err) {
			return file, true
		}
	}
	return "", false
}
