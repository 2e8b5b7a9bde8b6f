//go:build unix

package clockpage

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/feature"
)

func TestAFileThatAnotherUserCanChangeIsRefused(t *testing.T) {
	const stranger = 4242
	for name, c := range map[string]struct {
		mode         os.FileMode
		link         bool
		foreign      string // which of "file" and "link" is the stranger's
		wantedReason string
	}{
		"writable by all":        {mode: 0o666, wantedReason: "other users can write it (mode 666)"},
		"writable by its group":  {mode: 0o664, wantedReason: "other users can write it (mode 664)"},
		"writable behind a link": {mode: 0o646, link: true, wantedReason: "other users can write it"},
		"another's":              {mode: 0o644, foreign: "file", wantedReason: "another user (uid 4242)"},
		"another's behind a link": {
			mode: 0o644, link: true, foreign: "file", wantedReason: "another user (uid 4242)",
		},
		"behind another's link": {mode: 0o644, link: true, foreign: "link", wantedReason: "another user (uid 4242)"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
			if err := errors.Join(os.WriteFile(file, nil, 0), os.Chmod(file, c.mode), os.Symlink(file, link)); err != nil {
				t.Fatal(err)
			}
			if c.foreign != "" && os.Lchown(filepath.Join(dir, c.foreign), stranger, stranger) != nil {
				t.Skip("only root can give a file away")
			}
			path := file
			if c.link {
				path = link
			}
			_, err := startPage(t, path)
			if !errors.Is(err, feature.ErrInput) || !strings.Contains(err.Error(), c.wantedReason) {
				t.Errorf("got %v, want %s", err, c.wantedReason)
			}
			if content, _ := os.ReadFile(file); len(content) > 0 {
				t.Error("the file was written")
			}
		})
	}
}
