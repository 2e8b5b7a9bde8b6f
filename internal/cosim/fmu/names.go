package fmu

import (
	"slices"
	"strings"
)

// variables returns the paths of a variable's values, for each FMU that has a variable of that name.
// Letter case counts only if some name matches exactly.
func (s *service) variables(name string) (found [][]string) {
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		matches := func(other string) bool { return equal(other, name) }
		for _, m := range s.models {
			for _, v := range m.variables {
				if len(v.paths) > 0 && (matches(v.Name) || slices.ContainsFunc(v.Aliases, matches)) {
					found = append(found, v.paths)
				}
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}
