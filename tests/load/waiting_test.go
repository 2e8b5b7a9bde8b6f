//go:build peers && linux

package load_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/tools/doctor/bench"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/throttle"
)

// BenchmarkWaiting compares the ways of waiting at 120 Hz in interleaved rounds, for about 90 s times b.N.
// With -v it logs each way's own figures.
func BenchmarkWaiting(b *testing.B) {
	b.Run("Idle", idleCores)
	b.Run("Busy", busyCores)
	b.Run("EightSessions", eightSessions)
}

// compare gives clock_nanosleep and each mode that many seconds, and returns their results in that order.
func compare(b *testing.B, seconds int, modes ...throttle.Mode) []bench.Result {
	ways, err := bench.Ways(steadyclock.Hz(120), modes...)
	if err != nil {
		b.Fatal(err)
	}
	defer reportSteal(b, stolenTime(b), time.Now())
	results := bench.Compare(b.Context(), ways[1:], 2*seconds*b.N, 60)
	for _, r := range results {
		b.Logf("%-15s p50 %.2f, p90 %.1f, p99 %.0f µs; %.1f %% over 50 µs; %.1f %% CPU",
			r.Name, r.P50, r.P90, r.P99, r.Over50, r.CPU)
	}
	return results
}

func idleCores(b *testing.B) {
	results := compare(b, 10, throttle.Eco, throttle.Balanced, throttle.Spin)
	plain, eco, balanced, spin := results[0], results[1], results[2], results[3]
	b.ReportMetric(balanced.P99/spin.P99, "p99/spin")
	b.ReportMetric(balanced.Over50-spin.Over50, "late-points-over-spin")
	b.ReportMetric(balanced.CPU, "cpu-%")
	b.ReportMetric(eco.CPU/plain.CPU, "eco-cpu/nanosleep")
}

func busyCores(b *testing.B) {
	for range runtime.NumCPU() {
		rig.StartCommand(b, exec.Command("sh", "-c", "while :; do :; done"))
	}
	results := compare(b, 10, throttle.Balanced)
	b.ReportMetric(results[1].P99/results[0].P99, "p99/nanosleep")
}

// eightSessions runs eight processes on the same ticks, and holds balanced against the released binary's and eco.
func eightSessions(b *testing.B) {
	const sessions, length = 8, 3 * time.Second
	type variant struct {
		name, binary, mode string
		sample
		cpu time.Duration
	}
	today := &variant{name: "balanced", binary: rig.Binary(b), mode: "balanced"}
	released := &variant{name: "released", binary: rig.Released(b), mode: "balanced"}
	eco := &variant{name: "eco", binary: rig.Binary(b), mode: "eco"}
	variants := []*variant{today, released, eco}
	rounds := 3 * b.N
	defer reportSteal(b, stolenTime(b), time.Now())
	for round := range rounds {
		for turn := range variants {
			v := variants[(round+turn)%len(variants)]
			dir := b.TempDir()
			running := map[string]*rig.Process{}
			for i := range sessions {
				trace := filepath.Join(dir, strconv.Itoa(i))
				running[trace] = rig.StartCommand(b, exec.Command(v.binary, "run", "--wait", v.mode,
					"--throttle-hz", "120", "--duration", length.String(), "--out", trace))
			}
			for _, p := range running {
				v.cpu += p.CPUTime()
			}
			for trace := range running {
				v.add(b, trace, 120)
			}
		}
	}
	for _, v := range variants {
		b.Logf("%-15s p50 %.0f, p90 %.0f, p99 %.0f µs; %.1f %% CPU each", v.name,
			v.percentile(50), v.percentile(90), v.percentile(99),
			100*v.cpu.Seconds()/length.Seconds()/float64(sessions*rounds))
	}
	for _, p := range []int{50, 90, 99} {
		b.ReportMetric(today.percentile(p)/released.percentile(p), "p"+strconv.Itoa(p)+"/released")
	}
	b.ReportMetric(float64(today.cpu)/float64(released.cpu), "cpu/released")
}

// stolenTime returns for how long a hypervisor has kept this machine's cores waiting, in all.
func stolenTime(b *testing.B) time.Duration {
	stat, err := os.ReadFile("/proc/stat")
	if err != nil {
		b.Fatal(err)
	}
	hundredths, err := strconv.Atoi(strings.Fields(string(stat))[8])
	if err != nil {
		b.Fatal(err)
	}
	return time.Duration(hundredths) * 10 * time.Millisecond
}

// reportSteal tells a quiet minute from a noisy one: it reports the stolen time in percent of one core.
func reportSteal(b *testing.B, before time.Duration, start time.Time) {
	b.ReportMetric(100*float64(stolenTime(b)-before)/float64(time.Since(start)), "steal-%")
}
