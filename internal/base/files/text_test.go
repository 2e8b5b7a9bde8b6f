package files_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/fgtime/fgtime/internal/base/files"
)

func TestEveryEncodingReadsAlike(t *testing.T) {
	for name, saved := range map[string]string{
		"clean":        "aé\nb\n",
		"BOM and CRLF": "\ufeffaé\r\nb\r\n",
		"CR":           "aé\rb\r",
		"UTF-16LE":     "\xff\xfea\x00\xe9\x00\r\x00\n\x00b\x00\n\x00",
		"UTF-16BE":     "\xfe\xff\x00a\x00\xe9\x00\n\x00b\x00\n",
	} {
		got, err := io.ReadAll(files.NewTextReader(iotest.OneByteReader(strings.NewReader(saved))))
		if err != nil || string(got) != "aé\nb\n" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestAnUnreadableEncodingIsRefused(t *testing.T) {
	for _, saved := range []string{"a\x00\n\x00", "\x00a\x00\n", "\xff\xfe\x00\x00a\x00\x00\x00"} {
		got, err := io.ReadAll(files.NewTextReader(strings.NewReader(saved)))
		if len(got) > 0 || err == nil || !strings.Contains(err.Error(), "save it as UTF-8") {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestReadKeepsItsLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "five")
	if err := os.WriteFile(path, []byte("12345"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := files.ReadText(path, 5); err != nil || string(text) != "12345" {
		t.Errorf("at the limit: %q, %v", text, err)
	}
	if _, err := files.ReadText(path, 4); err == nil || !strings.Contains(err.Error(), "five: larger than") {
		t.Errorf("beyond the limit: %v", err)
	}
}
