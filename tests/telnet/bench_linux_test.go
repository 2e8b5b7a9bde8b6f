package telnet_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

// BenchmarkSubscribers compares a session's frames before and after a load with
// those during it. Every subscriber takes all of /sim/time, which changes a dozen
// times a frame, and one in twenty never reads. Run it with -benchtime 1x.
func BenchmarkSubscribers(b *testing.B) {
	for _, n := range []int{200, 2000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			for b.Loop() {
				measureSubscribers(b, n)
			}
		})
	}
}

// The stalled subscribers' buffers and queues fill within the first half of the load.
const idleTime, loadTime = 5 * time.Second, 24 * time.Second

type span struct{ from, to time.Time }

func hold(d time.Duration) span {
	from := time.Now()
	time.Sleep(d)
	return span{from, time.Now()}
}

func measureSubscribers(b *testing.B, n int) {
	trace := filepath.Join(b.TempDir(), "trace.jsonl")
	session := rig.Start(b, "run", "--telnet", "0", "--out", trace, "--prop", fmt.Sprint("/sim/time/telnet/max-connections=", n))
	addr := session.Address("telnet")
	hold(time.Second) // The throttle learns its margin.
	before := hold(idleTime)
	idleMemory := residentMB(b, session)

	var pushes lineCounter
	var readers sync.WaitGroup
	conns := make([]net.Conn, n)
	for i := range conns {
		conn := subscribe(b, addr)
		if conns[i] = conn; i%20 != 0 {
			readers.Go(func() { _, _ = io.Copy(&pushes, conn) }) // It ends when conn is closed.
		}
	}
	counted := pushes.Load()
	early := hold(loadTime / 2)
	midMemory := residentMB(b, session)
	late := hold(loadTime / 2)
	endMemory, counted := residentMB(b, session), pushes.Load()-counted
	told := missedBy(b, conns[0])
	for _, conn := range conns {
		conn.Close()
	}
	readers.Wait()
	hold(time.Second)
	after := hold(idleTime)
	if session.Signal(syscall.SIGTERM); session.Wait() != 0 {
		b.Fatal("the session failed")
	}

	idle, loaded := lateness(b, trace, before, after), lateness(b, trace, early, late)
	for unit, value := range map[string]float64{
		"ns/op": 0, "idle-p50-µs": idle[len(idle)/2], "loaded-p50-µs": loaded[len(loaded)/2],
		"added-p50-µs": loaded[len(loaded)/2] - idle[len(idle)/2],
		"idle-p99-µs":  idle[len(idle)*99/100], "loaded-p99-µs": loaded[len(loaded)*99/100],
		"idle-MB": idleMemory, "midway-MB": midMemory, "end-MB": endMemory,
		"pushes/s": float64(counted) / late.to.Sub(early.from).Seconds(), "missed-by-one-stalled": told,
	} {
		b.ReportMetric(value, unit)
	}
}

type lineCounter struct{ atomic.Int64 }

func (c *lineCounter) Write(p []byte) (int, error) {
	c.Add(int64(bytes.Count(p, []byte("\n"))))
	return len(p), nil
}

func subscribe(b *testing.B, addr string) net.Conn {
	conn, err := net.Dial("tcp", addr)
	if err == nil {
		_, err = io.WriteString(conn, "data\r\nsubscribe /sim/time\r\n")
	}
	if err != nil {
		b.Fatal(err)
	}
	return conn
}

// missedBy lets a stalled subscriber catch up, which proves that its queue did overflow.
func missedBy(b *testing.B, conn net.Conn) float64 {
	_ = conn.SetDeadline(time.Now().Add(10 * time.Second)) // A closed connection fails the read.
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if count, ok := strings.CutPrefix(lines.Text(), "/sim/time/telnet/missed="); ok {
			missed, _ := strconv.ParseFloat(count, 64)
			return missed
		}
	}
	b.Fatal("the stalled subscribers never overflowed, so the memory figures prove nothing")
	return 0
}

func residentMB(b *testing.B, p *rig.Process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		b.Fatal(err)
	}
	kb, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kb / 1024
}

// lateness returns that of the frames within spans, in µs and sorted.
func lateness(b *testing.B, trace string, spans ...span) (late []float64) {
	text, err := os.ReadFile(trace)
	if err != nil {
		b.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		var frame struct {
			Host int64   `json:"host_ns"`
			Late float64 `json:"late_ns"`
		}
		if err := json.Unmarshal(line, &frame); err != nil {
			b.Fatal(err)
		}
		if slices.ContainsFunc(spans, func(s span) bool { return frame.Host >= s.from.UnixNano() && frame.Host < s.to.UnixNano() }) {
			late = append(late, frame.Late/1e3)
		}
	}
	slices.Sort(late)
	return late
}
