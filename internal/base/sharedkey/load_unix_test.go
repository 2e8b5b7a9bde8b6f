//go:build unix

package sharedkey

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"
)

func TestLoadWarnsOfAKeyThatOthersCanRead(t *testing.T) {
	for mode, warns := range map[os.FileMode]bool{0o600: false, 0o400: false, 0o644: true, 0o640: os.Geteuid() != 0} {
		path := filepath.Join(t.TempDir(), "rig.key")
		if err := errors.Join(Generate().Save(path), os.Chmod(path, mode)); err != nil {
			t.Fatal(err)
		}
		var log strings.Builder
		key, err := Load(path, zerolog.New(&log))
		if err != nil || key.IsZero() || strings.Contains(log.String(), "chmod 600") != warns {
			t.Errorf("mode %o gave %v, and logged %q", mode, err, log.String())
		}
	}
}
