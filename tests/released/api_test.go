//go:build peers

package released_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// A version here keeps apidiff out of go.mod.
const apidiffTool = "golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f"

func apidiff(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var log strings.Builder
	cmd := exec.Command("go", append([]string{"run", apidiffTool, "-m"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &log)
	}
	return string(out)
}

// breaks lists the incompatible changes between two folders that each hold the module.
func breaks(t *testing.T, before, after string) string {
	t.Helper()
	api := filepath.Join(t.TempDir(), "before.api")
	apidiff(t, before, "-w", api, rig.Module)
	return apidiff(t, after, "-incompatible", api, rig.Module)
}

func TestTheGoAPIIsKept(t *testing.T) {
	released := rig.ReleasedSource(t)
	// The test rigs can be imported, but are no part of the product.
	if err := os.RemoveAll(filepath.Join(released, "tests")); err != nil {
		t.Fatal(err)
	}
	if found := breaks(t, released, rig.Root(t)); found != "" {
		t.Errorf("programs that use the release would not compile:\n%s", found)
	}
}

func TestABrokenGoAPIIsNoticed(t *testing.T) {
	module := func(source string) string {
		dir := filepath.Dir(rig.File(t, "go.mod", "module "+rig.Module+"\n"))
		if err := os.WriteFile(filepath.Join(dir, "p.go"), []byte("package p\n"+source), 0o600); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	before := module("func Removed() {}\nfunc Changed(int) {}")
	found := breaks(t, before, module("func Added() {}\nfunc Changed(int64) {}"))
	if !strings.Contains(found, "Removed") || !strings.Contains(found, "Changed") || strings.Contains(found, "Added") {
		t.Errorf("apidiff found:\n%s", found)
	}
}
