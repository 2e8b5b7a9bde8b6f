//go:build peers && linux && amd64

// Package platforms_test runs the Windows build under Wine and the arm64 build under qemu.
package platforms_test

import (
	"encoding/json"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// The network namespace keeps Wine's own services off the machine's network.
// Modules cannot be fetched in there, and the other systems need some that Linux does not.
func TestMain(m *testing.M) {
	if out, err := exec.Command("go", "mod", "download").CombinedOutput(); err != nil {
		log.Fatalf("go mod download: %v\n%s", err, out)
	}
	rig.MainIsolated(m)
}

// These are the paths in Debian's wine64 package.
const (
	wineLoader = "/usr/lib/wine/wine64"
	wineServer = "/usr/lib/wine/wineserver64"
)

// A platform says how to build for another system, and what runs the result here.
type platform struct {
	goos, goarch string
	buildFlags   []string
	cc, runner   string
	testFlags    []string
}

// goCommand returns a go command, such as build or test, for the platform.
func (p platform) goCommand(t *testing.T, verb string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", slices.Concat([]string{verb}, p.buildFlags, args)...)
	cmd.Dir = rig.Root(t)
	cmd.Env = append(os.Environ(), "GOOS="+p.goos, "GOARCH="+p.goarch, "CGO_ENABLED=0")
	return cmd
}

// run returns the output of cmd, which must succeed. The output goes through a file,
// because Wine's background processes would inherit a pipe and keep it open.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	runErr := cmd.Run()
	text, err := os.ReadFile(output.Name())
	if runErr != nil || err != nil {
		t.Fatalf("%s: %v\n%s", cmd, errors.Join(runErr, err), text)
	}
	return string(text)
}

// startWine sets up a Wine of the test's own, until the test ends.
func startWine(t *testing.T) platform {
	prefix := t.TempDir()
	t.Setenv("WINEPREFIX", prefix)
	t.Setenv("WINEDEBUG", "-all")
	t.Setenv("WINEDLLOVERRIDES", "mscoree,mshtml=") // Do not offer to download .NET or a browser.
	t.Setenv("LC_ALL", "C.UTF-8")                   // Wine encodes file names by the locale.
	run(t, exec.Command(wineServer, "--persistent"))
	t.Cleanup(func() {
		run(t, exec.Command(wineServer, "--kill"))
		run(t, exec.Command(wineServer, "--wait"))
	})
	// Now and then Linux puts a randomised heap at an address that Windows fixes, and Wine exits with 1.
	wine := filepath.Join(t.TempDir(), "wine")
	if err := os.WriteFile(wine, []byte("#!/bin/sh\nexec setarch -R "+wineLoader+` "$@"`), 0o700); err != nil {
		t.Fatal(err)
	}
	run(t, exec.Command(wine, "wineboot", "--init"))

	// Go's runtime needs ProcessPrng, which Wine 8 has only under an older name.
	exports := rig.File(t, "prng.def", "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
	library := filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll")
	run(t, exec.Command("x86_64-w64-mingw32-ld", "--shared", "--entry=0", "-o", library, exports))

	flags := []string{"-overlay", wineOverlay(t)}
	return platform{goos: "windows", goarch: "amd64", buildFlags: flags, cc: "x86_64-w64-mingw32-gcc", runner: wine}
}

// wineOverlay returns a build overlay that lets Go's standard library do without what Wine 8 lacks.
func wineOverlay(t *testing.T) string {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	const netReset = " = syscall.WSAIoctl(fd.pfd.Sysfd, windows.SIO_UDP_NETRESET"
	replace := map[string]string{}
	for _, patch := range []struct{ file, old, new string }{
		// Wine refuses this option, and then no UDP socket would open.
		{"net/fd_windows.go", "err" + netReset, "_" + netReset},
		// Wine cannot delete a file in the way of Windows 10, which os.RemoveAll tries first.
		{"internal/syscall/windows/at_windows.go", "var TestDeleteatFallback bool", "var TestDeleteatFallback = true"},
	} {
		path := filepath.Join(strings.TrimSpace(string(goroot)), "src", patch.file)
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(source), patch.old) {
			t.Fatalf("%s no longer has %q", path, patch.old)
		}
		replace[path] = rig.File(t, filepath.Base(path), strings.Replace(string(source), patch.old, patch.new, 1))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	return rig.File(t, "overlay.json", string(overlay))
}
