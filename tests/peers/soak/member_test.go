//go:build peers && linux

package soak_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
)

var grid = steadyclock.Grid{Rate: steadyclock.Hz(120)}

// A ledger counts what has been checked.
type ledger struct{ frames, stamps, lost atomic.Int64 }

type record struct {
	Frame, Run int64
	Tick       steadyclock.Tick
	Grid       steadyclock.Instant `json:"grid_ns"`
	Sim        float64             `json:"sim_sec"`
	Steady     float64             `json:"steady_sec"`
	MP         float64             `json:"mp_sec"`
}

// A member is one place in the group, which outlives its processes.
type member struct {
	*rig.Process
	w           *world
	index       int
	groupPort   string
	http, page  string
	feed        *feed
	participant *rig.Process
	read        sync.WaitGroup

	mu     sync.Mutex
	recent [256]record // by tick
	last   record
}

// The namespace is the test's own, so fixed ports are free.
func port(base, index int) string { return strconv.Itoa(base + index%3) }

func newMember(w *world, index int) *member {
	m := &member{w: w, index: index, groupPort: port(7000, index), http: "127.0.0.1:" + port(8000, index)}
	m.page = filepath.Join(w.t.TempDir(), "clock")
	m.feed = &feed{w: w, port: port(5500, index)}
	m.feed.listen()
	w.t.Cleanup(func() { m.feed.Close() })
	return m
}

func (m *member) name() string { return fmt.Sprint("M", m.index) }
func (m *member) late() string { return []string{"go", "hold", "hold"}[m.index] }

// lost returns the member or model that the rig holds for.
func (m *member) lost() string {
	return strings.TrimSpace(rig.Run(m.w.t, "", "get", "--http", m.http, "/sim/time/control/lost").Stdout())
}

func (m *member) trace() string { return filepath.Join(m.w.disk, fmt.Sprint("trace", m.index)) }

func (m *member) start() {
	m.read.Wait()
	m.last = record{Frame: -1}
	cmd := exec.Command(rig.Binary(m.w.t), "run", "--throttle-hz", "120", "--http", m.http, "--out", "-", "--out", m.trace(), "--overwrite",
		"--group", m.groupPort, "--join", "7000", "--join", "7001", "--join", "7002", fmt.Sprint("--prefer-reference=", m.index == 1),
		"--clock-error-ms", fmt.Sprint(250*m.index), "--clock-error-ppm", fmt.Sprint(100*(m.index-1)),
		"--generic", "socket,out,120,127.0.0.1,"+m.feed.port+",tcp,timestamp", "--participants", port(6000, m.index),
		"--late", m.late(), "--clock-page", m.page, "--member-name", m.name(),
		"--callsign", m.name(), "--multiplay", "in,10,127.0.0.1,"+port(5000, m.index), "--multiplay", "out,10,127.0.0.1,"+port(5000, m.index+1))
	reader, writer, err := os.Pipe()
	if err != nil {
		m.w.t.Fatal(err)
	}
	defer writer.Close()
	cmd.Stdout = writer
	m.w.t.Cleanup(m.read.Wait)
	m.Process = rig.StartCommand(m.w.t, cmd)
	m.read.Go(func() { m.check(reader) })
	m.AwaitLog("running")
	m.startParticipant()
}

func (m *member) startParticipant() {
	if m.participant != nil {
		m.participant.Kill()
	}
	script := filepath.Join(rig.Root(m.w.t), "examples", "participants", "spring.py")
	joins := func() int { return strings.Count(m.Stderr(), "participant joined") }
	before := joins()
	m.participant = rig.StartCommand(m.w.t, exec.Command("python3", script, port(6000, m.index)))
	rig.Eventually(m.w.t, "the participant", func() bool { return joins() > before })
}

func (m *member) check(records io.ReadCloser) {
	defer records.Close()
	for lines := bufio.NewScanner(records); lines.Scan(); m.w.ledger.frames.Add(1) {
		var r record
		err := json.Unmarshal(lines.Bytes(), &r)
		m.mu.Lock()
		last := m.last
		m.last, m.recent[uint8(r.Tick)] = r, r
		m.mu.Unlock()
		wentBack := r.Run < last.Run || r.Run == last.Run && r.Sim < last.Sim || r.Steady < last.Steady || r.MP < last.MP
		if err != nil || r.Frame != last.Frame+1 || r.Tick <= last.Tick || wentBack || r.Grid != grid.Instant(r.Tick) {
			m.w.t.Errorf("member %d went from %+v to %s (%v)", m.index, last, lines.Bytes(), err)
		}
	}
}

func (m *member) newest() record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}

func (m *member) at(tick steadyclock.Tick) record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.recent[uint8(tick)]
}

func (m *member) awaitFrames(n int64) {
	until := m.newest().Frame + n
	rig.Eventually(m.w.t, "more frames", func() bool { return m.newest().Frame >= until })
}

// end stops the process, and checks that each frame is in its trace or counted as lost.
func (m *member) end() (lost int64) {
	m.Signal(syscall.SIGTERM)
	status := m.Wait()
	m.read.Wait()
	if match := regexp.MustCompile(`trace\d: (\d+) records were lost`).FindStringSubmatch(m.Stderr()); match != nil {
		lost, _ = strconv.ParseInt(match[1], 10, 64)
	}
	text, _ := os.ReadFile(m.trace())
	if kept := int64(bytes.Count(text, []byte("\n"))); kept+lost != m.last.Frame+1 || (status == 0) != (lost == 0) {
		m.w.t.Errorf("member %d: %d frames, but %d kept and %d lost; status %d", m.index, m.last.Frame+1, kept, lost, status)
	}
	m.w.ledger.lost.Add(lost)
	return lost
}

func metricsAt(address string) map[string]float64 {
	values := map[string]float64{}
	if reply, err := http.Get("http://" + address + "/metrics"); err == nil {
		defer reply.Body.Close()
		for lines := bufio.NewScanner(reply.Body); lines.Scan(); {
			name, value, _ := strings.Cut(lines.Text(), " ")
			values[name], _ = strconv.ParseFloat(value, 64)
		}
	}
	return values
}

type usage struct{ Goroutines, ResidentMB, Files int }

func (m *member) usage() usage { return usageAt(m.w.t, m.http) }

func usageAt(t *testing.T, address string) usage {
	values := metricsAt(address)
	u := usage{int(values["go_goroutines"]), int(values["process_resident_memory_bytes"]) >> 20, int(values["process_open_fds"])}
	if u.Goroutines == 0 || u.ResidentMB == 0 || u.Files == 0 {
		t.Fatalf("%s gave no metrics: %+v", address, u)
	}
	return u
}

// expectFlat compares what a member uses now with what it used after the first round.
func expectFlat(t *testing.T, address string, first usage) {
	// Connections come and go, so the count has a floor rather than a value.
	rig.Eventually(t, "the first round's goroutines", func() bool { return usageAt(t, address).Goroutines <= first.Goroutines+2 })
	if last := usageAt(t, address); last.ResidentMB > first.ResidentMB+12 || last.Files > first.Files+4 {
		t.Errorf("the use of %s grew from %+v to %+v", address, first, last)
	}
}

// A feed is a co-simulator that takes a member's stamps over TCP.
type feed struct {
	net.Listener
	w    *world
	port string
}

func (f *feed) listen() {
	listener, err := net.Listen("tcp", "127.0.0.1:"+f.port)
	if err != nil {
		f.w.t.Fatal(err)
	}
	f.Listener = listener
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			defer conn.Close()
			go f.check(conn)
		}
	}()
}

func (f *feed) check(conn net.Conn) {
	var last steadyclock.Tick
	for lines := bufio.NewReader(conn); ; f.w.ledger.stamps.Add(1) {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		var sequence int64
		var tick steadyclock.Tick
		var instant steadyclock.Instant
		if _, err := fmt.Sscanf(line, "%d,%d,%d,", &sequence, &tick, &instant); err != nil || tick <= last || instant != grid.Instant(tick) {
			f.w.t.Errorf("after tick %d came the stamp %q", last, line)
		}
		last = tick
	}
}
