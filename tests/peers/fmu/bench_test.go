//go:build peers

package fmu_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

// BenchmarkFlatOut records two values at each step. fgtime's time is that of its whole process, with a CSV file
// written. FMPy's is that of simulate_fmu alone, with the results in memory.
func BenchmarkFlatOut(b *testing.B) {
	const steps, hz = 200_000, 1024
	for _, fmi := range []int{2, 3} {
		b.Run(fmt.Sprint("FMI", fmi), func(b *testing.B) {
			file, trace := build(b, "Plant", fmi), filepath.Join(b.TempDir(), "steps.csv")
			rig.Binary(b)
			rig.FMUHelper(b)
			var ours, theirs, total float64
			for b.Loop() {
				began := time.Now()
				start(b, "--fmu m=%s --prop /fmu/m/u=1 --record /fmu/m/y --record /fmu/m/body/v --fast --model-hz %d "+
					"--steps %d --out-steps %s --format csv --overwrite", file, hz, steps, trace).ends(0)
				ours += time.Since(began).Seconds()
				if text, _ := os.ReadFile(trace); bytes.Count(text, []byte("\n")) != 2+steps {
					b.Fatal("the trace is not whole")
				}
				theirs += fmpy[float64](b, "seconds", job{
					"file": file, "hz": hz, "steps": steps, "outputs": []string{"y", "body.v"}, "start": job{"u": 1},
				})
				total += steps
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total/ours, "steps/s")
			b.ReportMetric(total/theirs, "fmpy-steps/s")
			b.ReportMetric(theirs/ours, "times-fmpy")
		})
	}
}

// BenchmarkOnTimeAt1kHz takes a step as on time if it had a frame of its own, and was answered before the next one.
// The baseline is the share of steps that have a frame of their own with no FMU.
func BenchmarkOnTimeAt1kHz(b *testing.B) {
	const steps = 10_000
	own := regexp.MustCompile(`"sim_steps":[1-9]`)
	overruns := regexp.MustCompile(`"overruns":(\d+)[^\n]*\n$`)
	share := func(flags string) float64 {
		trace := filepath.Join(b.TempDir(), "frames.jsonl")
		start(b, "--model-hz 1000 --throttle-hz 1000 --steps %d --out %s --out-steps %[2]s.steps %s",
			steps, trace, flags).ends(0)
		text, _ := os.ReadFile(trace)
		late, _ := strconv.Atoi(string(overruns.FindSubmatch(text)[1]))
		return 100 * float64(len(own.FindAll(text, -1))-late) / steps
	}
	file := build(b, "Plant", 2)
	for b.Loop() {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(share("--fmu m="+file+" --record /fmu/m/y --record /fmu/m/body/v"), "%on-time")
		b.ReportMetric(share(""), "%without-fmu")
	}
}
