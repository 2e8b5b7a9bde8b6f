//go:build unix

// Package run_test checks `fgtime run` as a real process.
package run_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

func TestMain(m *testing.M) { rig.Main(m) }

type record struct {
	Frame, Tick, Steps int64
	Grid               int64   `json:"grid_ns"`
	Late               int64   `json:"late_ns"`
	Lost               int64   `json:"lost_steps"`
	SimSteps           int64   `json:"sim_steps"`
	Sim                float64 `json:"sim_sec"`
	Remainder          float64 `json:"remainder_sec"`
}

// parse leaves out a last line that is still being written.
func parse(t *testing.T, text string) []record {
	t.Helper()
	var records []record
	for line := range strings.Lines(text[:strings.LastIndexByte(text, '\n')+1]) {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		records = append(records, r)
	}
	return records
}

func awaitMore(t *testing.T, p *rig.Process, n int) {
	t.Helper()
	n += strings.Count(p.Stdout(), "\n")
	rig.Eventually(t, fmt.Sprint(n, " records"), func() bool { return strings.Count(p.Stdout(), "\n") >= n })
}

func TestTwoProcessesShareTicksThroughAStop(t *testing.T) {
	a := rig.Start(t, "run", "--out", "-")
	awaitMore(t, a, 7)
	b := rig.Start(t, "run", "--out", "-")
	awaitMore(t, b, 10)
	b.Signal(syscall.SIGSTOP)
	awaitMore(t, a, 5) // The signal has taken hold by then.
	time.Sleep(1500 * time.Millisecond)
	b.Signal(syscall.SIGCONT)
	awaitMore(t, b, 30)

	grid := steadyclock.Grid{Rate: steadyclock.Hz(120)}
	ticksOfA := map[int64]bool{}
	for _, r := range parse(t, a.Stdout()) {
		ticksOfA[r.Tick] = true
	}
	shared := 0
	for _, p := range []*rig.Process{a, b} {
		records := parse(t, p.Stdout())
		for i, r := range records {
			start := steadyclock.Instant(r.Grid).Add(time.Duration(r.Remainder*1e9 + 0.5))
			due := start.Add(-time.Duration(r.Late))
			// However late a frame is, it was due on an even tick and is stamped with a tick.
			if r.Grid != int64(grid.Instant(steadyclock.Tick(r.Tick))) || r.Late < 0 || due != grid.Instant(grid.TickAt(due)) || grid.TickAt(due)%2 != 0 {
				t.Fatalf("off the grid: %+v", r)
			}
			if i > 0 && r.Tick-records[i-1].Tick != r.Steps+r.Lost-records[i-1].Lost {
				t.Fatalf("time was lost from %+v to %+v", records[i-1], r)
			}
			if p == b && r.Lost >= 59 && ticksOfA[r.Tick] {
				shared++
			}
		}
	}
	if shared == 0 {
		t.Error("after its stop, the second process shared no tick with the first")
	}
}

func TestASignalFlushesEveryRecord(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		trace := filepath.Join(t.TempDir(), "trace.jsonl")
		p := rig.Start(t, "run", "--model-hz", "1000", "--throttle-hz", "0", "--out", "-", "--out", trace)
		awaitMore(t, p, 100)
		p.Signal(signal)
		status := p.Wait()
		text, _ := os.ReadFile(trace)
		if frames := p.AwaitLog(`summary.* frames=(\d+)`); status != 0 || string(text) != p.Stdout() || frames != fmt.Sprint(len(parse(t, string(text)))) {
			t.Errorf("%v: status %d, %s frames, %d records", signal, status, frames, len(parse(t, string(text))))
		}
	}
}

// A loaded machine makes a run longer and its frames fewer, so the time bounds it from below and the frames from above.
func TestDurationEndsTheRun(t *testing.T) {
	rig.Binary(t) // Building is no part of the time.
	for _, c := range []struct {
		duration   time.Duration
		hz         string
		mostFrames int
	}{{time.Second, "20", 30}, {100 * time.Millisecond, "1", 2}} {
		start := time.Now()
		p := rig.Run(t, "", "run", "--duration", c.duration.String(), "--throttle-hz", c.hz)
		took := time.Since(start)
		frames, err := strconv.Atoi(p.AwaitLog(`summary.* frames=(\d+)`))
		if err != nil || p.Wait() != 0 || p.Stdout() != "" {
			t.Fatalf("status %d, output %q, %v", p.Wait(), p.Stdout(), err)
		}
		if took < c.duration || frames > c.mostFrames {
			t.Errorf("a run of %v at %s Hz took %v and had %d frames", c.duration, c.hz, took, frames)
		}
	}
}

func TestAFullDiskIsReportedAndTheClockGoesOn(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	p := rig.Start(t, "run", "--out", "/dev/full", "--out", "-")
	p.AwaitLog(`link down.*no space left`)
	awaitMore(t, p, 10)
	p.Signal(os.Interrupt)
	if status := p.Wait(); status != 1 || p.AwaitLog(`/dev/full: (\d+) records were lost`) != fmt.Sprint(len(parse(t, p.Stdout()))) {
		t.Errorf("status %d after %d frames", status, len(parse(t, p.Stdout())))
	}
}

func pipedRun(t *testing.T, args ...string) (*rig.Process, *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	t.Cleanup(func() { reader.Close() })
	cmd := exec.Command(rig.Binary(t), append([]string{"run"}, args...)...)
	cmd.Stdout = writer
	return rig.StartCommand(t, cmd), reader
}

func TestAStalledPipeIsReportedAndTheClockGoesOn(t *testing.T) {
	t.Parallel()
	trace := filepath.Join(t.TempDir(), "trace.jsonl")
	p, _ := pipedRun(t, "--out", "-", "--model-hz", "5000", "--throttle-hz", "0", "--out", trace)
	p.AwaitLog(`link down.*not keeping up`)
	p.Signal(os.Interrupt)
	status := p.Wait()
	text, _ := os.ReadFile(trace)
	if frames := p.AwaitLog(`summary.* frames=(\d+)`); status != 1 || frames != fmt.Sprint(len(parse(t, string(text)))) {
		t.Errorf("status %d, %s frames", status, frames)
	}
	p.AwaitLog(`\d+ records were lost: the reader has stalled`)
}

func TestAClosedPipeEndsTheRun(t *testing.T) {
	for _, output := range []string{"--out=-", "--generic=file,out,60,-,timestamp"} {
		p, reader := pipedRun(t, output)
		if _, err := bufio.NewReader(reader).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		reader.Close()
		if status := p.Wait(); status != 0 {
			t.Errorf("%s: status %d", output, status)
		}
	}
}

func TestOneRecordADatagram(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	rig.Run(t, "", "run", "--frames", "3", "--out", "udp://"+conn.LocalAddr().String())
	_ = conn.SetReadDeadline(time.Now().Add(rig.Patience)) // A closed connection fails the read.
	for want := range int64(3) {
		packet := make([]byte, 2048)
		n, _, err := conn.ReadFrom(packet)
		if records := parse(t, string(packet[:n])); err != nil || len(records) != 1 || records[0].Frame != want {
			t.Errorf("datagram %d: %q, %v", want, packet[:n], err)
		}
	}
}

func TestStateOpensAfterKillAndCausesNoBurst(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.state")
	killed := rig.Start(t, "run", "--config", "darkmod-capped", "--state", path, "--prop", "/sim/time/state/interval-sec=0.01")
	rig.Eventually(t, "a save", func() bool {
		state, err := statefile.Load(path)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			t.Fatalf("a half-written state was seen: %v", err)
		}
		return state.GameTick > 20
	})
	killed.Signal(syscall.SIGKILL)
	killed.Wait()
	saved, err := statefile.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	records := parse(t, rig.Run(t, "", "run", "--config", "darkmod-capped", "--state", path, "--frames", "3", "--out", "-").Stdout())
	if first := records[0]; first.SimSteps != 0 || first.Sim != float64(saved.Sim)/1e9 {
		t.Errorf("resumed at %+v from %+v", first, saved)
	}
	if last, _ := statefile.Load(path); float64(last.Sim)/1e9 != records[2].Sim || last.Play <= saved.Play {
		t.Errorf("saved %+v at the end, after %+v", last, records[2])
	}
}
