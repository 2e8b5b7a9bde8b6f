//go:build peers

package fmu_test

import (
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

const strictCC = "CC=cc -std=c99 -Wall -Wextra -Wpedantic -Werror"

// export writes fgtime's FMU, with one more variable in the environment.
func export(t *testing.T, variable, flags string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "rig.fmu")
	cmd := exec.Command(rig.Binary(t), append([]string{"fmu", "export", file}, strings.Fields(flags)...)...)
	cmd.Env = append(os.Environ(), "CC=", variable)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return file
}

func TestFMPyValidatesOurFMUAndTakesPartThroughIt(t *testing.T) {
	file := export(t, strictCC, "--get /fmu/m/time --get bool:/in/flag --get int:/in/count --get string:/in/text "+
		"--set /out/x --set bool:/out/flag --set int:/out/count --set string:/out/text")
	if problems := fmpy[[]string](t, "validate", job{"file": file}); len(problems) > 0 {
		t.Errorf("FMPy finds %q", problems)
	}
	s := start(t, "--participants 0 --wait-for 1 --late hold --model-hz 128 --steps 6 --fmu m=%s "+
		"--prop bool:/in/flag=true --prop int:/in/count=-4 --prop string:/in/text=50%%ö "+
		"--record /out/x --record /out/flag --record /out/count --record /out/text", build(t, "Plant", 3))
	inputs := map[string][]any{
		"x": {0.1, 1e-300, -3.0}, "flag": {true, false, true}, "count": {1.0, -2.0, 3.0},
		"text": {"a b", "", `"%`},
	}
	seen := fmpy[[]row](t, "take-part", job{
		"file": file, "address": s.Address("participants"), "dt": 2.0 / 128, "steps": 3,
		"outputs": strings.Fields("sim_sec step tick grid_sec steady_sec mp_sec run " +
			"fmu_m_time in_flag in_count in_text"),
		"inputs": job{
			"out_x": inputs["x"], "out_flag": inputs["flag"], "out_count": inputs["count"], "out_text": inputs["text"],
		},
	})
	rows := s.ends(0).allRows(6)
	for i, r := range seen {
		sim, grid := float64(2*i)/128, r.number("grid_sec")
		clocks := r["sim_sec"] == sim && r["step"] == float64(2*i) && r["run"] == rows[0]["run"] &&
			math.Abs(r.number("tick")/128-grid) < 1e-6 && r["mp_sec"] == r["steady_sec"] &&
			math.Abs(math.Remainder(grid-r.number("steady_sec"), 86_400)) < 1
		given := r["in_flag"] == 1.0 && r["in_count"] == -4.0 && r["in_text"] == "50%ö"
		if !clocks || !given || r["fmu_m_time"] != sim {
			t.Errorf("after step %d the importer has %v", i+1, r)
		}
		for name, series := range inputs {
			if got := rows[2*i+1]["/out/"+name]; got != series[i] {
				t.Errorf("%v arrived as %v", series[i], got)
			}
		}
	}
}

func TestOurFMUTakesEveryStartValueThatItsDescriptionAllows(t *testing.T) {
	file := export(t, strictCC, "--get /x --get int:/count --get bool:/flag --get string:/text --set /y")
	given := job{"sim_sec": 2.5, "run": 3.0, "x": 0.25, "count": -4.0, "flag": 1.0, "text": "a b", "y": 7.0}
	if got := fmpy[job](t, "start", job{"file": file, "start": given}); !maps.Equal(got, given) {
		t.Errorf("it starts with %v", got)
	}
}

func TestALibraryIsFiledUnderItsOwnWidth(t *testing.T) {
	for compiler, want := range map[string]string{"i686-w64-mingw32-gcc": "win32", "x86_64-w64-mingw32-gcc": "win64"} {
		shown := rig.Run(t, "", "fmu", "show", export(t, "CC="+compiler+" -Wall -Wextra -Werror", ""))
		if shown.Wait() != 0 || !strings.Contains(shown.Stdout(), "with libraries for "+want+"\n") {
			t.Errorf("%s gives %.80s", compiler, shown.Stdout())
		}
	}
}

func TestFMPyBuildsOurSourcesAndStopsWhenTheSessionEnds(t *testing.T) {
	file := export(t, "PATH=", "")
	fmpy[any](t, "compile", job{"file": file})
	s := start(t, "--participants 0 --fast --steps 120")
	address := s.Address("participants")
	times := fmpy[[]float64](t, "run", job{"file": file, "address": address, "dt": 0.025, "stop": 100})
	s.ends(0).allRows(120)
	// FMPy records once more after the step that is refused.
	if len(times) != 41 || times[1] != 0.025 || times[39] != 0.975 {
		t.Errorf("the importer saw the sim times %v", times)
	}
}

func TestAStepSizeOffTheGridNamesOneThatFits(t *testing.T) {
	file, s := export(t, strictCC, ""), start(t, "--participants 0")
	address := s.Address("participants")
	p := startFMPy(t, "run", job{"file": file, "address": address, "dt": 0.02, "stop": 1})
	if p.Wait() == 0 || !strings.Contains(p.Stdout(), "the nearest period is 2, or 0.0166667s") {
		t.Errorf("FMPy printed %s", p.Stdout())
	}
	fits := fmpy[[]float64](t, "run", job{"file": file, "address": address, "dt": 0.0166667, "stop": 0.05})
	if len(fits) != 3 {
		t.Errorf("the size that was named gave %v", fits)
	}
	s.Kill()
	p = startFMPy(t, "run", job{"file": file, "address": address, "dt": 0.025, "stop": 1})
	if p.Wait() == 0 || !strings.Contains(p.Stdout(), "cannot connect to "+address) {
		t.Errorf("FMPy printed %s", p.Stdout())
	}
}
