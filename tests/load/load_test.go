//go:build linux

// Package load_test has benchmarks of whole sessions under load.
package load_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A sample is frames from traces.
type sample struct {
	late        []float64 // µs
	ticks, held int64     // ticks gone by, and those that had a frame of their own
}

// add leaves out a trace's first frames, in which sessions start and the waiter learns.
func (s *sample) add(b *testing.B, trace string, skip int64) {
	file, err := os.Open(trace)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var r struct {
			Frame, Steps int64
			Late         float64 `json:"late_ns"`
		}
		if err := json.Unmarshal(lines.Bytes(), &r); err != nil {
			b.Fatal(err)
		}
		if r.Frame >= skip {
			s.late, s.ticks, s.held = append(s.late, r.Late/1e3), s.ticks+r.Steps, s.held+1
		}
	}
	slices.Sort(s.late)
}

func (s *sample) percentile(p int) float64 { return s.late[len(s.late)*p/100] }

// sink returns a UDP port whose datagrams the kernel takes and, once its buffer is full, drops.
func sink(b *testing.B) string {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { conn.Close() })
	return strconv.Itoa(conn.LocalAddr().(*net.UDPAddr).Port)
}

// everythingOn runs a session with a second group member, a telnet subscriber to
// every frame, an HTTP stream of every frame, a metrics scraper and three feeds.
func everythingOn(b *testing.B, run []string, hz string) {
	p := rig.Start(b, append(run, "--telnet", "0", "--http", "0", "--group", "0", "--out", "udp://127.0.0.1:"+sink(b),
		"--generic", "socket,out,"+hz+",127.0.0.1,"+sink(b)+",udp,timestamp", "--multiplay", "out,10,127.0.0.1,"+sink(b))...)
	defer rig.Start(b, "run", "--join", p.Address("group"), "--throttle-hz", "50").Kill()
	telnet, err := net.Dial("tcp", p.Address("telnet"))
	if err != nil {
		b.Fatal(err)
	}
	defer telnet.Close()
	fmt.Fprint(telnet, "subscribe /sim/time/elapsed-sec\r\n")
	go func() { _, _ = io.Copy(io.Discard, telnet) }()
	fetch := func(url string) {
		if reply, err := http.Get(url); err == nil {
			_, _ = io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
		}
	}
	web := "http://" + p.Address("http")
	go fetch(web + "/frames")
	for ; !p.Exited(); time.Sleep(time.Second) {
		fetch(web + "/metrics")
	}
}

// BenchmarkEverythingOn reports the share of ticks that had their frame, beside a
// bare session, over b.N interleaved rounds.
func BenchmarkEverythingOn(b *testing.B) {
	for _, mode := range []string{"balanced", "spin"} {
		for _, hz := range []int64{1000, 2000, 5000, 10_000} {
			b.Run(fmt.Sprintf("%s/%dHz", mode, hz), func(b *testing.B) {
				var bare, loaded sample
				for range b.N {
					trace := filepath.Join(b.TempDir(), "trace")
					run := []string{"run", "--wait", mode, "--model-hz", fmt.Sprint(hz), "--throttle-hz", "0", "--duration", "5s", "--out", trace, "--overwrite"}
					rig.Run(b, "", run...)
					bare.add(b, trace, hz)
					everythingOn(b, run, fmt.Sprint(hz))
					loaded.add(b, trace, hz)
				}
				b.ReportMetric(100*float64(bare.held)/float64(bare.ticks), "bare-held-%")
				b.ReportMetric(100*float64(loaded.held)/float64(loaded.ticks), "held-%")
				b.ReportMetric(loaded.percentile(50), "p50-µs")
				b.ReportMetric(loaded.percentile(99), "p99-µs")
			})
		}
	}
}

// BenchmarkDefaultSession reports the peak memory of b.N times 10 s.
func BenchmarkDefaultSession(b *testing.B) {
	p := rig.Start(b, "run")
	time.Sleep(time.Duration(b.N) * 10 * time.Second)
	b.ReportMetric(peakMemory(b, p), "peak-MB")
}

func peakMemory(b *testing.B, p *rig.Process) (mb float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		b.Fatal(err)
	}
	kB, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kB / 1024
}
