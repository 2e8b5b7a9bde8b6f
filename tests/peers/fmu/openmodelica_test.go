//go:build peers

package fmu_test

import (
	"cmp"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// exportLag has OpenModelica make an FMU of testdata/Lag.mo.
func exportLag(t *testing.T) string {
	t.Helper()
	omc, err := exec.LookPath(cmp.Or(os.Getenv("OMC"), "omc"))
	check(t, err)
	model, err := filepath.Abs("testdata/Lag.mo")
	check(t, err)
	folder := t.TempDir()
	script := `loadFile("` + model + `"); buildModelFMU(Lag, version="2.0", fmuType="cs", platforms={"static"});
		getErrorString();`
	check(t, os.WriteFile(folder+"/export.mos", []byte(script), 0o600))
	cmd := exec.Command(omc, "export.mos")
	cmd.Dir = folder
	// The compiler and the build tools that omc calls are beside it.
	cmd.Env = append(cmd.Environ(), "PATH="+filepath.Dir(omc)+":"+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if _, missing := os.Stat(folder + "/Lag.fmu"); err != nil || missing != nil {
		t.Fatalf("omc made no FMU: %v\n%s", err, out)
	}
	return folder + "/Lag.fmu"
}

func TestAnFMUThatOpenModelicaExports(t *testing.T) {
	lag := exportLag(t)
	t.Run("equals FMPy", func(t *testing.T) {
		rows := compare(t, lag, 128, 256, "--fast --prop /fmu/m/push=50 --prop /fmu/m/rate=2",
			job{"push": 50, "rate": 2}, map[string][]string{"y": {"y"}, "passes": {"passes"}})
		// The FMU takes Euler steps.
		if last := rows[255]; math.Abs(last.number("/fmu/m/y")-50*(1-math.Exp(-4))) > 0.1 ||
			last.number("/fmu/m/passes") != 1 {
			t.Errorf("the last record is %v", last)
		}
	})
	t.Run("starts in equilibrium at the end of a chain", func(t *testing.T) {
		start(t, "--fast --sim-sec 1 --fmu c=%s --fmu b=%s --fmu a=%[2]s --prop /fmu/c/u=100 "+
			"--connect /fmu/c/echo=/fmu/b/u --connect /fmu/b/y=/fmu/a/u --record /fmu/a/y",
			tank{unit: "ft"}.build(t), lag).last(map[string]float64{"/fmu/a/y": 30.48})
	})
}
