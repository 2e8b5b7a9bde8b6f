package released_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

// losses names each fact about the release that has gone or changed. New facts are no loss.
func losses(released, today map[string]string) []string {
	var found []string
	for _, name := range slices.Sorted(maps.Keys(released)) {
		switch got, kept := today[name]; {
		case !kept:
			found = append(found, name+" is gone")
		case got != released[name]:
			found = append(found, fmt.Sprintf("%s was %q, and is %q", name, released[name], got))
		}
	}
	return found
}

func TestOnlyRemovalsAndChangesAreLosses(t *testing.T) {
	released := map[string]string{"kept": "1", "changed": "2", "removed": ""}
	today := map[string]string{"kept": "1", "changed": "3", "added": "4"}
	want := []string{`changed was "2", and is "3"`, "removed is gone"}
	if got := losses(released, today); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
