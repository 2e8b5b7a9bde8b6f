//go:build peers

package fmu_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestOurFMUsAreValid(t *testing.T) {
	bothVersions(t, func(t *testing.T, fmi int) {
		for _, model := range []string{"Plant", "Kinds"} {
			if problems := fmpy[[]string](t, "validate", job{"file": build(t, model, fmi)}); len(problems) > 0 {
				t.Errorf("%s: %q", model, problems)
			}
		}
	})
}

// compare steps one FMU, and checks each of its variables, by path, against FMPy's.
func compare(t *testing.T, file string, hz, steps int, flags string, starts job, paths map[string][]string) []row {
	t.Helper()
	want := fmpy[map[string][][]float64](t, "rows", job{
		"file": file, "hz": hz, "steps": steps, "outputs": slices.Collect(maps.Keys(paths)), "start": starts,
	})
	for _, path := range slices.Concat(slices.Collect(maps.Values(paths))...) {
		flags += " --record /fmu/m/" + path
	}
	rows := start(t, "--fmu m=%s --model-hz %d --steps %d %s", file, hz, steps, flags).ends(0).allRows(steps)
	// FMPy works out FMI 3's steps as differences of times, which are exact only if the rate is a power of 2.
	tolerance := 0.0
	if hz&(hz-1) != 0 {
		tolerance = 1e-12
	}
	for step, r := range rows {
		for name, elements := range paths {
			for i, path := range elements {
				got, expected := r.number("/fmu/m/"+path), want[name][step][i]
				if name == "single_out" {
					got = float64(float32(got))
				}
				if math.Abs(got-expected) > tolerance {
					t.Fatalf("after step %d, %s is %v, and %v in FMPy", step+1, path, got, expected)
				}
			}
		}
	}
	return rows
}

func TestOneFMUEqualsFMPyAtEveryStep(t *testing.T) {
	const given = " --prop /fmu/m/u=2 --prop /fmu/m/gain=9 --prop /fmu/m/body/mass=0.5 --prop /fmu/m/body/v=-1"
	starts := job{"u": 2, "gain": 9, "body.mass": 0.5, "body.v": -1}
	paths := map[string][]string{"y": {"y"}, "body.v": {"body/v"}, "der(body.v)": {"der/body/v"}}
	bothVersions(t, func(t *testing.T, fmi int) {
		file := build(t, "Plant", fmi)
		compare(t, file, 128, 100, "--late hold"+given, starts, paths)
		compare(t, file, 128, 7200, "--fast"+given, starts, paths)
		last := compare(t, file, 120, 7200, "--fast"+given, starts, paths)[7199]
		if y := last.number("/fmu/m/y"); last.number("sim_sec") != 60 || math.Abs(y-2.0/9) > 1e-6 {
			t.Errorf("the spring has not come to rest at 2/9: %v", last)
		}
	})
}

func TestEveryTypeEqualsFMPy(t *testing.T) {
	bothVersions(t, func(t *testing.T, fmi int) {
		config := "fmu: {m: {count_in: -3, flag_in: true, mode_in: idle, text_in: '=\"ö\", x'"
		starts := job{"count_in": -3, "flag_in": true}
		paths := map[string][]string{"count_out": {"count_out"}, "flag_out": {"flag_out"}}
		if fmi == 3 {
			config += ", small_in: -127, single_in: 0.1, vector_in: [1, 2, 3], A_1: [0.5, -4]"
			maps.Copy(starts, job{
				"small_in": -127, "single_in": 0.1, "vector_in": []int{1, 2, 3}, "A": []float64{1, 1, 1, 0.5, -4, 1},
			})
			maps.Copy(paths, map[string][]string{
				"small_out": {"small_out"}, "single_out": {"single_out"}, "big_out": {"big_out"},
				"vector_out": {"vector_out[0]", "vector_out[1]"},
			})
		}
		flags := "--fast --record /fmu/m/text_out --record /fmu/m/mode_out --record /fmu/m/resource --config " +
			rig.File(t, "rig.yaml", config+"}}")
		// FMPy's results have no strings or enumerations.
		for i, r := range compare(t, build(t, "Kinds", fmi), 128, 300, flags, starts, paths) {
			got := fmt.Sprintln(r["/fmu/m/text_out"], r["/fmu/m/mode_out"], r["/fmu/m/resource"])
			if want := fmt.Sprintln(`="ö", x`, i+1, 1+(2+i+1)%3, "from the archive"); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
	})
}

func TestAStructuralParameterSizesTheArrays(t *testing.T) {
	s := start(t, "--fmu m=%s --fast --steps 1 --prop /fmu/m/n=4 --prop /fmu/m/vector_in[3]=5 --prop /fmu/m/A_1[3]=2 "+
		"--record /fmu/m/vector_out --record /fmu/m/vector_out[1]", build(t, "Kinds", 3))
	if r := s.ends(0).allRows(1)[0]; r["/fmu/m/vector_out"] != 5.0 || r["/fmu/m/vector_out[1]"] != 10.0 {
		t.Errorf("got %v", r)
	}
}

// loopFlags are those of a controller and a plant in a closed loop, one of each version.
func loopFlags(t *testing.T, fmi int) string {
	t.Helper()
	return fmt.Sprintf("--fmu plant=%s --fmu pid=%s --record /fmu/plant/y --record /fmu/pid/y "+
		"--connect /fmu/plant/y=/fmu/pid/u --connect /fmu/pid/y=/fmu/plant/u",
		build(t, "Plant", fmi), build(t, "Pid", 5-fmi))
}

func wantLoop(t *testing.T, fmi, steps, period int) [][2]float64 {
	t.Helper()
	return fmpy[[][2]float64](t, "loop", job{
		"plant": build(t, "Plant", fmi), "pid": build(t, "Pid", 5-fmi), "hz": 120, "steps": steps, "period": period,
	})
}

func checkLoop(t *testing.T, rows []row, want [][2]float64) {
	t.Helper()
	for i, r := range rows {
		if got := [2]float64{r.number("/fmu/plant/y"), r.number("/fmu/pid/y")}; got != want[i] {
			t.Fatalf("after step %d the values are %v, and %v in FMPy", i+1, got, want[i])
		}
	}
}

func TestConnectedFMUsEqualFMPyAtAnyPace(t *testing.T) {
	bothVersions(t, func(t *testing.T, fmi int) {
		for _, period := range []int{1, 3} {
			want := wantLoop(t, fmi, 600, period)
			for _, pace := range []string{"--fast", "--late hold --prop /sim/speed-up=8"} {
				s := start(t, "%s --fmu-period pid=%d --sim-sec 5 %s", loopFlags(t, fmi), period, pace)
				checkLoop(t, s.ends(0).allRows(600), want)
			}
		}
	})
}
