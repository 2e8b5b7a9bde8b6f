package props

import (
	"errors"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	for path, want := range map[string]string{
		"": "/sim/time", ".": "/sim/time", "/": "/", "a[0]/b[03]": "/sim/time/a/b[3]", "//a//b/": "/a/b",
		"../model-hz": "/sim/model-hz", "../..": "/", "/_A.b-1": "/_A.b-1", "/a[2147483647]": "/a[2147483647]",
	} {
		if got, err := Resolve("/sim/time", path); got != want || err != nil {
			t.Errorf("%q = %q, %v; want %q", path, got, err, want)
		}
	}
	for _, path := range []string{
		"../../..", "1a", "-a", "a b", "é", "a[", "a[]", "a[-1]", "a[+1]",
		"a[1]b", "a[1][2]", "[1]", "a[2147483648]", "a\x00", "...",
	} {
		if got, err := Resolve("/sim/time", path); !errors.Is(err, ErrPath) {
			t.Errorf("%q = %q, %v", path, got, err)
		}
	}
}

func TestPathLimitsAreTheSameForEverySpelling(t *testing.T) {
	for longest, more := range map[string]string{
		strings.Repeat("a", MaxPath-1): "a", "a" + strings.Repeat("/a", MaxDepth-1): "/a",
	} {
		for _, prefix := range []string{"", "/", "./"} {
			tree := New()
			if _, err := tree.Make(prefix + longest); err != nil {
				t.Errorf("at the limit: %v", err)
			}
			if err := tree.Set(prefix+longest+more, Of(1)); !errors.Is(err, ErrLimit) {
				t.Errorf("beyond the limit: %v", err)
			}
		}
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"/a/b[1]", "../x", "a//./b[00]", "\x1b[2J"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		full, err := Resolve("/", path)
		if err != nil {
			if message := err.Error(); !errors.Is(err, ErrPath) || len(message) > 1000 ||
				strings.ContainsAny(message, "\n\x1b") {
				t.Fatalf("%q", message)
			}
			return
		}
		tree := New()
		made, err := tree.Make(path)
		if found, _ := tree.Find(full); err != nil || found != made || made.Path() != full {
			t.Fatalf("%q resolves to %q, but making it gives %v", path, full, err)
		}
	})
}
