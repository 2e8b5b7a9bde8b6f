//go:build peers

package fmu_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFMUsLoadAsTheirExportersExpect(t *testing.T) {
	pump := t.TempDir()
	check(t, os.WriteFile(pump+"/pump.c", []byte("double inflow(double u) { return u / 2; }\n"), 0o600))
	compileInto(t, pump, "libpump.so", pump+"/pump.c")
	beside := func(flags string) tank {
		return tank{flags: "-DBESIDE -L" + pump + " -lpump " + flags, edit: func(folder string) error {
			return os.Link(pump+"/libpump.so", folder+"/binaries/linux64/libpump.so")
		}}
	}
	linked := func(folder string) error {
		library := filepath.Join(folder, tankLibrary)
		return errors.Join(os.Rename(library, library+".1"), os.Symlink("Tank.so.1", library))
	}
	emptyResources := func(folder string) error { return os.Mkdir(folder+"/resources", 0o700) }
	for name, c := range map[string]struct {
		tank
		level float64
	}{
		"without libm":               {tank{flags: "-DROOT"}, 2},
		"with empty resources":       {tank{flags: "-DFOLDER", edit: emptyResources}, 4},
		"with no resources":          {tank{flags: "-DFOLDER"}, 4},
		"with a link as its library": {tank{edit: linked}, 4},
		"with a library beside it":   {beside(""), 2},
		"with an RPATH of a dot":     {beside("-Wl,-rpath,."), 2},
	} {
		t.Run(name, func(t *testing.T) {
			start(t, "--fast --fmu t=%s --prop /fmu/t/u=4 --sim-sec 1 --record /fmu/t/level", c.build(t)).
				last(map[string]float64{"/fmu/t/level": c.level})
		})
	}
}

func TestOurErrorHasTheFMUsReason(t *testing.T) {
	start(t, "--fast --fmu t=%s --steps 1", tank{flags: "-DQUIET"}.build(t)).
		ends(2, `fmi2Instantiate failed: "the table file is missing"`)
	start(t, "--fast --fmu t=%s --steps 1 --prop /fmu/t/u=-1", tank{}.build(t)).
		ends(1, `fmi2DoStep failed: "the inflow is negative"`)
	start(t, "--fast --fmu t=%s --steps 1", tank{flags: "-DBESIDE"}.build(t)).
		ends(1, "it crashed (exit status 127); its last words were", `undefined symbol: inflow"`)
}

func TestAnFMUsTraceIsLoggedOnlyAtTheDebugLevel(t *testing.T) {
	noCategories := func(folder string) error {
		text, err := os.ReadFile(folder + "/modelDescription.xml")
		text = []byte(strings.ReplaceAll(string(text), "LogCategories", "Other"))
		return errors.Join(err, os.WriteFile(folder+"/modelDescription.xml", text, 0o600))
	}
	for flags, want := range map[string]int{
		tank{}.build(t) + " --log-level debug": 50, tank{edit: noCategories}.build(t): 20,
	} {
		log := start(t, "--fast --steps 50 --fmu t=%s", flags).ends(0).Stderr()
		if got := strings.Count(log, "fmi2DoStep was called"); got != want {
			t.Errorf("%s: %d calls are logged, not %d", flags, got, want)
		}
	}
}
