//go:build unix

package files

import (
	"errors"
	"os"
	"testing"
)

func TestWriteWholeKeepsLinksAndPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("page", []byte("old"), 0o600), os.Chmod("page", 0o640),
		os.Symlink("page", "link")); err != nil {
		t.Fatal(err)
	}
	if err := WriteWhole("link", []byte("new"), false); !errors.Is(err, os.ErrExist) {
		t.Errorf("without overwrite: %v", err)
	}
	if err := WriteWhole("link", []byte("new"), true); err != nil {
		t.Fatal(err)
	}
	text, readErr := os.ReadFile("page")
	info, statErr := os.Stat("page")
	entries, listErr := os.ReadDir(".")
	if err := errors.Join(readErr, statErr, listErr); err != nil {
		t.Fatal(err)
	}
	if string(text) != "new" || info.Mode().Perm() != 0o640 || len(entries) != 2 {
		t.Errorf("%q with mode %v, among %v", text, info.Mode(), entries)
	}
}
