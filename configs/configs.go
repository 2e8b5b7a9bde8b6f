// Package configs holds the commented set-ups that are built into fgtime.
package configs

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Names returns the names of the set-ups, in order.
func Names() []string {
	entries, _ := files.ReadDir(".") // The embedded root always reads.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Text returns a set-up as YAML, and whether there is one of that name.
func Text(name string) ([]byte, bool) {
	text, err := files.ReadFile(name + ".yaml")
	return text, err == nil
}
