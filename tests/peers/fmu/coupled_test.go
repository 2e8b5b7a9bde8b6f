//go:build peers && linux

package fmu_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/stats"
	"github.com/fgtime/fgtime/tests/rig"
)

// These benchmarks couple models in their own processes. Each round runs fgtime and then its baseline,
// and each figure is the median of the rounds:
//
//	go test -tags peers -run '^$' -bench Coupled -benchtime 5x ./tests/peers/fmu
//
// fgtime's time is that of its whole process, with its start and end.

// A version is one of fgtime's: its program, with the FMU helper beside it, and relay.c built with its header.
type version struct{ fgtime, relay string }

func present(b *testing.B) version {
	rig.FMUHelper(b)
	return version{rig.Binary(b), buildC(b, "relay", "-I"+filepath.Join(rig.Root(b), "clients", "c"))}
}

func released(b *testing.B) version {
	source, folder := rig.ReleasedSource(b), b.TempDir()
	install := exec.Command("go", "build", "-buildvcs=false", "-o", folder, "./cmd/...")
	install.Dir, install.Env = source, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := install.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return version{filepath.Join(folder, "fgtime"), buildC(b, "relay", "-I"+filepath.Join(source, "clients", "c"))}
}

func buildC(b *testing.B, name string, flags ...string) string {
	program := filepath.Join(b.TempDir(), name)
	flags = append(flags, "-O2", "-Wall", "-Wextra", "-Werror", "-o", program, "testdata/"+name+".c")
	if out, err := exec.Command("cc", flags...).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return program
}

func (v version) run(b *testing.B, format string, values ...any) *rig.Process {
	return rig.StartCommand(b, exec.Command(v.fgtime, strings.Fields("run "+fmt.Sprintf(format, values...))...))
}

func await(b *testing.B, all ...*rig.Process) {
	for _, p := range all {
		if p.Wait() != 0 {
			b.Fatal(p.Stderr())
		}
	}
}

// rounds collects figures by their names.
type rounds map[string][]float64

func (r rounds) add(name string, figure float64) { r[name] = append(r[name], figure) }

// compare adds two times for the same steps.
func (r rounds) compare(steps int, ours float64, baseline string, theirs float64) {
	r.add("steps/s", float64(steps)/ours)
	r.add(baseline+"-steps/s", float64(steps)/theirs)
	r.add("times-"+baseline, theirs/ours)
}

func (r rounds) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for name, figures := range r {
		b.ReportMetric(stats.Quantile(figures, 0.5), name)
	}
}

func firstRecorded(b *testing.B, trace string) (column []float64) {
	text, _ := os.ReadFile(trace)
	for line := range strings.Lines(string(text)) {
		cells := strings.Split(strings.TrimSpace(line), ",") // They begin with run, step and sim_sec.
		if x, err := strconv.ParseFloat(cells[3], 64); err == nil {
			column = append(column, x)
		}
	}
	if len(column) == 0 {
		b.Fatal("the trace has no rows")
	}
	return column
}

// ringOfFMUs returns the seconds for which it ran them, flat out and recording each one's output.
func (v version) ringOfFMUs(b *testing.B, count, steps int) float64 {
	file, trace := build(b, "Plant", 2), filepath.Join(b.TempDir(), "steps.csv")
	flags := "--prop /fmu/m0/body/v=1"
	for i := range count {
		flags += fmt.Sprintf(" --fmu m%d=%s --connect /fmu/m%[1]d/y=/fmu/m%[3]d/u --record /fmu/m%[1]d/y", i, file, (i+1)%count)
	}
	began := time.Now()
	await(b, v.run(b, "%s --fast --model-hz 10000 --steps %d --out-steps %s --format csv", flags, steps, trace))
	took := time.Since(began).Seconds()
	if len(firstRecorded(b, trace)) < steps {
		b.Fatal("the trace is not whole")
	}
	return took
}

func BenchmarkCoupledFMUs(b *testing.B) {
	for _, count := range []int{2, 8} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			v, r, steps := present(b), rounds{}, 800_000/count
			for b.Loop() {
				r.compare(steps, v.ringOfFMUs(b, count, steps), "fmpy", fmpy[float64](b, "ring-seconds",
					job{"file": build(b, "Plant", 2), "count": count, "hz": 10000, "steps": steps}))
			}
			r.report(b)
		})
	}
}

func (v version) ringOfParticipants(b *testing.B, count, steps int) float64 {
	began := time.Now()
	all := []*rig.Process{v.run(b, "--participants 0 --wait-for %d --fast --steps %d", count, steps)}
	for i := range count {
		keys := fmt.Sprintf("name=p%d set=/p%[1]d get=/p%d", i, (i+1)%count)
		all = append(all, rig.StartCommand(b, exec.Command(v.relay, all[0].Address("participants"), keys)))
	}
	await(b, all...)
	return time.Since(began).Seconds()
}

func hubSeconds(b *testing.B, hub string, count, steps int) float64 {
	out, err := exec.Command(hub, strconv.Itoa(count), strconv.Itoa(steps)).Output()
	seconds, unreadable := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	if err != nil || unreadable != nil {
		b.Fatal(err, unreadable)
	}
	return seconds
}

func BenchmarkCoupledParticipants(b *testing.B) {
	for _, count := range []int{2, 4} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			v, hub, r, steps := present(b), buildC(b, "hub"), rounds{}, 240_000/count
			for b.Loop() {
				r.compare(steps, v.ringOfParticipants(b, count, steps), "hub", hubSeconds(b, hub, count, steps))
			}
			r.report(b)
		})
	}
}

// BenchmarkCoupledMembers has two members with a key and an FMU each, which reads the other's output.
func BenchmarkCoupledMembers(b *testing.B) {
	const steps = 300_000
	v, hub, r := present(b), buildC(b, "hub"), rounds{}
	key := filepath.Join(b.TempDir(), "rig.key")
	await(b, rig.Start(b, "keygen", key))
	member := func(own, other, flags string) *rig.Process {
		return v.run(b, "--key-file %s --wait-members 2 --fast --steps %d --fmu %s=%s --share /fmu/%[3]s/y "+
			"--connect /fmu/%[5]s/y=/fmu/%[3]s/u %[6]s", key, steps, own, build(b, "Plant", 2), other, flags)
	}
	for b.Loop() {
		began := time.Now()
		first := member("a", "b", "--group 127.0.0.1:0")
		await(b, first, member("b", "a", "--join "+first.Address("group")))
		r.compare(steps, time.Since(began).Seconds(), "hub", hubSeconds(b, hub, 2, steps))
	}
	r.report(b)
}

// BenchmarkCoupledUnderLoad compares with the release where polling could do harm.
func BenchmarkCoupledUnderLoad(b *testing.B) {
	now, then := present(b), released(b)
	const steps = 10_000
	for name, run := range map[string]func(version, *testing.B) float64{
		"2FMUs":         func(v version, b *testing.B) float64 { return v.ringOfFMUs(b, 2, steps) },
		"8Participants": func(v version, b *testing.B) float64 { return v.ringOfParticipants(b, 8, steps) },
	} {
		for _, busy := range []int{0, runtime.NumCPU()} {
			b.Run(fmt.Sprintf("%s/busy=%d", name, busy), func(b *testing.B) {
				for range busy {
					rig.StartCommand(b, exec.Command("sh", "-c", "while :; do :; done"))
				}
				r := rounds{}
				for b.Loop() {
					r.compare(steps, run(now, b), "release", run(then, b))
				}
				r.report(b)
			})
		}
	}
}

// BenchmarkCoupledStepStart has a model read the wall clock as its step starts, at 100 Hz and otherwise default
// settings. CPU is in percent of a core. An FMU's is its helper's and the session's together.
func BenchmarkCoupledStepStart(b *testing.B) {
	const steps, flags = 400, "--model-hz 100 --throttle-hz 100 --steps %d --format csv --out-steps %s "
	versions := map[string]version{"": present(b), "release-": released(b)}
	for name, run := range map[string]func(version, *testing.B, string) time.Duration{
		"FMU": func(v version, b *testing.B, trace string) time.Duration {
			p := v.run(b, flags+"--fmu m=%s --record /fmu/m/y", steps, trace, build(b, "Stamp", 2))
			await(b, p)
			return p.CPUTime()
		},
		"C": func(v version, b *testing.B, trace string) time.Duration {
			p := v.run(b, flags+"--participants 0 --wait-for 1 --record /late", steps, trace)
			relay := rig.StartCommand(b, exec.Command(v.relay, p.Address("participants"), "name=c set=/late", "stamp"))
			await(b, p, relay)
			return relay.CPUTime()
		},
	} {
		b.Run(name, func(b *testing.B) {
			r := rounds{}
			for b.Loop() {
				late := map[string]float64{}
				for prefix, v := range versions {
					trace := filepath.Join(b.TempDir(), "steps.csv")
					r.add(prefix+"cpu-%", run(v, b, trace).Seconds()/steps*100*100)
					late[prefix] = stats.Quantile(firstRecorded(b, trace), 0.5)
					r.add(prefix+"p50-us", late[prefix])
				}
				r.add("of-release", late[""]/late["release-"])
			}
			r.report(b)
		})
	}
}
