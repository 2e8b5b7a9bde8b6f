//go:build unix

// Package replay_test logs, replays and rewinds runs of the binary.
package replay_test

import (
	"bufio"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A model is a participant whose state is chaotic, so that one input out of place changes its results.
type model struct {
	name, reads string
	// odd, if set, reports whether the model is off by the last digit in a step.
	odd func(run, step int) bool
	// before, if set, is called before each step.
	before func(run, step int)
}

var plant = model{name: "plant", reads: "/stick"}

func (m model) join(t *testing.T, s *session) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", s.Address("participants"))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "join 1 name=%s get=%s set=/%[1]s/y\n", m.name, m.reads)
	go func() {
		const initial = 0.3
		run, state := 0, initial
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			words := strings.Fields(lines.Text())
			if words[0] == "reset" {
				run, _ = strconv.Atoi(words[1])
				state = initial
			}
			if words[0] != "step" {
				continue
			}
			step, _ := strconv.Atoi(words[1])
			if m.before != nil {
				m.before(run, step)
			}
			state = 3.9 * state * (1 - state)
			for _, word := range words[6:] {
				input, _ := strconv.ParseFloat(word, 64)
				state = math.Mod(state+input/7, 1)
			}
			if m.odd != nil && m.odd(run, step) {
				state = math.Nextafter(state, 2)
			}
			fmt.Fprintf(conn, "done %d %v\n", step, state)
		}
	}()
	s.AwaitLog(`participant joined .*name=` + m.name)
	return conn
}

// A session takes participants and commands, and prints its rows.
type session struct {
	*rig.Process
	t *testing.T
}

func start(t *testing.T, flags string, more ...string) *session {
	t.Helper()
	args := strings.Fields("run --http 0 --prop /sim/time/stepped/end-wait-sec=60 " + flags)
	return &session{rig.Start(t, append(args, more...)...), t}
}

// stepping are the flags of a session that waits for the plant, and records it.
const stepping = "--participants 0 --wait-for 1 --out-steps - --record /plant/y --record /stick "

func (s *session) try(command string) *rig.Process {
	s.t.Helper()
	return rig.Start(s.t, append(strings.Fields(command), "--timeout", "2m", "--http", s.Address("http"))...)
}

func (s *session) do(commands ...string) (output string) {
	s.t.Helper()
	for _, command := range commands {
		p := s.try(command)
		expect(s.t, p, 0)
		output = strings.TrimSpace(p.Stdout())
	}
	return output
}

// fly runs to a sim time, and moves the stick on the way, at whatever step that falls.
func (s *session) fly(until float64) {
	s.t.Helper()
	resume := s.try(fmt.Sprint("resume --wait --until ", until))
	for i := 1; !resume.Exited(); i++ {
		s.do(fmt.Sprint("set /stick ", until+1/float64(i)))
	}
	expect(s.t, resume, 0)
}

func (s *session) end() {
	s.t.Helper()
	s.Signal(os.Interrupt)
	expect(s.t, s.Process, 0)
}

// rows returns the whole rows of a run so far, without its number.
func (s *session) rows(run int) (rows []string) {
	for line := range strings.Lines(s.Stdout()) {
		if row, ok := strings.CutPrefix(line, fmt.Sprintf(`{"run":%d,`, run)); ok && strings.HasSuffix(row, "\n") {
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *session) awaitRows(run, steps int) []string {
	s.t.Helper()
	rig.Eventually(s.t, "the rows", func() bool { return len(s.rows(run)) > steps })
	return s.rows(run)[:steps+1]
}

// expect waits for a program's exit status, and looks for texts in its stderr.
func expect(t *testing.T, p *rig.Process, status int, texts ...string) {
	t.Helper()
	if p.Wait() != status {
		t.Fatalf("the exit status is %d, and not %d: %s", p.Wait(), status, p.Stderr())
	}
	for _, text := range texts {
		if !strings.Contains(p.Stderr(), text) {
			t.Fatalf("%q is not in: %s", text, p.Stderr())
		}
	}
}

func expectSame(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("got %swant %s", got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func logName(t *testing.T) string { return filepath.Join(t.TempDir(), "flight.cbor") }
