package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestCreateKeepsWhatExists(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace")
	if err := os.WriteFile(path, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Create(path, false); !errors.Is(err, os.ErrExist) {
		t.Errorf("without overwrite: %v", err)
	}
	if text, _ := os.ReadFile(path); string(text) != "precious" {
		t.Errorf("the file holds %q", text)
	}
	file, err := Create(path, true)
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(path); string(text) != "precious" {
		t.Errorf("before the first write the file holds %q", text)
	}
	fmt.Fprint(file, "new")
	file.Close()
	if text, _ := os.ReadFile(path); string(text) != "new" {
		t.Errorf("with overwrite the file holds %q", text)
	}
	if _, err := Create(filepath.Join(path, "below"), false); err == nil {
		t.Error("a file was made below a file")
	}
}
