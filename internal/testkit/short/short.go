// Package short leaves tests that wait on real time out of "go test -short".
package short

import (
	"flag"
	"testing"
)

// Skip skips a test under -short.
func Skip(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("waits on real time")
	}
}

// SkipExamples skips a package's examples under -short. An example cannot skip itself, so TestMain calls this.
func SkipExamples() {
	flag.Parse()
	if skip := flag.Lookup("test.skip").Value; testing.Short() && skip.String() == "" {
		_ = skip.Set("^Example") // A string flag takes any text.
	}
}
