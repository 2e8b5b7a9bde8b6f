//go:build peers

// Package fmu_test steps FMUs of both versions beside FMPy, and has FMPy import fgtime's own FMU.
// It needs Linux on amd64, cc, and a Python with FMPy: python3, or the one that $FMPY_PYTHON names.
// One test also needs root and JSBSim, and one OpenModelica: omc, or the one that $OMC names.
package fmu_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// scratch holds the FMUs.
var scratch string

func TestMain(m *testing.M) {
	var err error
	scratch, err = os.MkdirTemp("", "fmus")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	rig.WithOwnSockets(m)
}

func bothVersions(t *testing.T, test func(t *testing.T, fmi int)) {
	t.Helper()
	for _, fmi := range []int{2, 3} {
		t.Run(fmt.Sprint("FMI", fmi), func(t *testing.T) { test(t, fmi) })
	}
}

// A session is fgtime with a temporary folder of its own, in which it must leave nothing.
type session struct {
	*rig.Process
	t    testing.TB
	temp string
}

// start runs fgtime with step records on stdout. The arguments are split at spaces.
func start(t testing.TB, format string, values ...any) *session {
	t.Helper()
	rig.FMUHelper(t)
	args := strings.Fields(fmt.Sprintf("run --out-steps - --prop /sim/time/stepped/end-wait-sec=60 "+format, values...))
	s, cmd := &session{t: t, temp: t.TempDir()}, exec.Command(rig.Binary(t), args...)
	cmd.Env = append(os.Environ(), "TMPDIR="+s.temp)
	s.Process = rig.StartCommand(t, cmd)
	return s
}

// ends waits for an exit status, and for each text in the log.
func (s *session) ends(status int, logged ...string) *session {
	s.t.Helper()
	if got := s.Wait(); got != status {
		s.t.Fatalf("the exit status is %d, not %d", got, status)
	}
	for _, text := range logged {
		if !strings.Contains(s.Stderr(), text) {
			s.t.Errorf("the log lacks %s", text)
		}
	}
	if left, _ := os.ReadDir(s.temp); len(left) > 0 {
		s.t.Errorf("the session left %v behind", left)
	}
	return s
}

type row map[string]any

// number reads a boolean as 0 or 1.
func (r row) number(field string) float64 {
	if on, isBool := r[field].(bool); isBool && on {
		return 1
	} else if isBool {
		return 0
	}
	return r[field].(float64)
}

// rows returns the whole step records so far, without those of step 0.
func (s *session) rows() (rows []row) {
	s.t.Helper()
	for line := range strings.Lines(s.Stdout()) {
		if !strings.HasSuffix(line, "\n") && !s.Exited() {
			break
		}
		var r row
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			s.t.Fatalf("%q: %v", line, err)
		}
		if r.number("step") > 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

// allRows checks that there is one record for each of that many steps.
func (s *session) allRows(steps int) []row {
	s.t.Helper()
	rows := s.rows()
	for i, r := range rows {
		if r.number("step") != float64(i+1) {
			s.t.Fatalf("record %d is %v", i+1, r)
		}
	}
	if len(rows) != steps {
		s.t.Fatalf("there are %d records, not %d", len(rows), steps)
	}
	return rows
}

// tell runs a command of fgtime against the session's telnet server, and returns its output.
func (s *session) tell(args ...string) string {
	s.t.Helper()
	p := rig.Run(s.t, "", append(args, "--telnet", s.Address("telnet"))...)
	if p.Wait() != 0 {
		s.t.Fatalf("%v: %s", args, p.Stderr())
	}
	return strings.TrimSpace(p.Stdout())
}

func (s *session) awaitValue(path, want string) {
	s.t.Helper()
	rig.Eventually(s.t, path+" to be "+want, func() bool { return s.tell("get", path) == want })
}

type job map[string]any

func startFMPy(t testing.TB, name string, j job) *rig.Process {
	t.Helper()
	text, err := json.Marshal(j)
	if err != nil {
		t.Fatal(err)
	}
	python := cmp.Or(os.Getenv("FMPY_PYTHON"), "python3")
	return rig.StartCommand(t, exec.Command(python, "testdata/importer.py", name, string(text)))
}

// fmpy returns the result of one of testdata/importer.py's jobs.
func fmpy[T any](t testing.TB, name string, j job) (result T) {
	t.Helper()
	p := startFMPy(t, name, j)
	if p.Wait() != 0 {
		t.Fatalf("FMPy failed: %s", p.Stdout())
	}
	lines := strings.Split(strings.TrimSpace(p.Stdout()), "\n")
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &result); err != nil {
		t.Fatal(err)
	}
	return result
}
