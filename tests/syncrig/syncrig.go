// Package syncrig runs sessions whose clocks are wrong, and measures them against
// the truth that host_ns gives.
package syncrig

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

// A Machine is the command that runs a program there; nil is this one.
type Machine []string

// Command returns a program to run on m.
func (m Machine) Command(args ...string) *exec.Cmd {
	args = slices.Concat(m, args)
	return exec.Command(args[0], args[1:]...)
}

// A Session is a running fgtime that writes its frames to stdout.
type Session struct {
	*rig.Process
	t       testing.TB
	machine Machine
	binary  string
	frames  []Frame
	parsed  int
}

// Wrong returns args and the flags for a host clock 250 ms and 100 ppm ahead.
func Wrong(args ...string) []string {
	return append([]string{"--clock-error-ms", "250", "--clock-error-ppm", "100"}, args...)
}

// Start runs a session on this machine.
func Start(t testing.TB, args ...string) *Session { return Machine(nil).Start(t, args...) }

// Start runs a session on m. It waits as long for its first fix as a test would.
func (m Machine) Start(t testing.TB, args ...string) *Session {
	t.Helper()
	return m.StartBinary(t, rig.Binary(t), args...)
}

// StartBinary is Start with another fgtime, such as one built for another system. The session's client commands use it too.
func (m Machine) StartBinary(t testing.TB, binary string, args ...string) *Session {
	t.Helper()
	usual := []string{binary, "run", "--out", "-", "--telnet", "0", "--wait", "eco", "--sync-wait-sec", "100"}
	return &Session{Process: rig.StartCommand(t, m.Command(append(usual, args...)...)), t: t, machine: m, binary: binary}
}

// A Frame is part of a frame record.
type Frame struct {
	Tick, Run int64
	Grid      int64         `json:"grid_ns"`
	Host      int64         `json:"host_ns"`
	Late      int64         `json:"late_ns"`
	Remainder float64       `json:"remainder_sec"`
	Sim       float64       `json:"sim_sec"`
	SimDt     float64       `json:"sim_dt_sec"`
	Bound     time.Duration `json:"error_bound_ns"`
	Paused    bool
	Resync    bool
}

// Error returns the steady clock minus the truth.
func (f Frame) Error() time.Duration {
	return time.Duration(f.Grid-f.Host) + time.Duration(f.Remainder*1e9)
}

// Frames returns the records so far.
func (s *Session) Frames() []Frame {
	s.t.Helper()
	for line := range strings.Lines(s.Stdout()[s.parsed:]) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		var f Frame
		if err := json.Unmarshal([]byte(line), &f); err != nil {
			s.t.Fatal(err)
		}
		s.frames, s.parsed = append(s.frames, f), s.parsed+len(line)
	}
	return s.frames
}

// Await returns the newest frame once it is later than the call and passes a check.
func (s *Session) Await(what string, check func(Frame) bool) (last Frame) {
	s.t.Helper()
	since := time.Now().UnixNano()
	rig.Eventually(s.t, what, func() bool {
		if s.Exited() {
			s.t.Fatalf("the session ended before %s", what)
		}
		frames := s.Frames()
		if len(frames) == 0 {
			return false
		}
		last = frames[len(frames)-1]
		return last.Host > since && check(last)
	})
	return last
}

// Next returns a frame that is later than the call.
func (s *Session) Next() Frame {
	s.t.Helper()
	return s.Await("a frame", func(Frame) bool { return true })
}

// AwaitError waits until the steady clock is within a millisecond of the truth plus want.
func (s *Session) AwaitError(want time.Duration) {
	s.t.Helper()
	s.Await("a clock error of "+want.String(), func(f Frame) bool { return (f.Error() - want).Abs() < time.Millisecond })
}

// Try runs a client command, such as set, against the session.
func (s *Session) Try(command string, args ...string) *rig.Process {
	s.t.Helper()
	usual := []string{s.binary, command, "--timeout", "100s", "--telnet", s.Address("telnet")}
	p := rig.StartCommand(s.t, s.machine.Command(append(usual, args...)...))
	p.Wait()
	return p
}

// Do is Try for a command that must succeed. It returns the output.
func (s *Session) Do(command string, args ...string) string {
	s.t.Helper()
	p := s.Try(command, args...)
	if p.Wait() != 0 {
		s.t.Fatalf("%s %v: %s", command, args, p.Stderr())
	}
	return strings.TrimSpace(p.Stdout())
}

// Status is part of what fgtime status --json prints.
type Status struct {
	Sync struct {
		State, Source string
		Frequency     float64 `json:"frequency_ppm"`
		Bound         float64 `json:"error_bound_ms"`
		Server        []struct{ Name, Problem string }
	}
	Group struct {
		Size   int
		Member []struct {
			Name, State string
			Bound       float64 `json:"error_bound_ms"`
			Late        float64 `json:"late_p99_us"`
		}
	}
}

// AwaitStatus returns the status once it passes a check.
func (s *Session) AwaitStatus(what string, check func(Status) bool) (status Status) {
	s.t.Helper()
	rig.Eventually(s.t, what, func() bool {
		status = Status{}
		if err := json.Unmarshal([]byte(s.Do("status", "--json")), &status); err != nil {
			s.t.Fatal(err)
		}
		if check(status) {
			return true
		}
		time.Sleep(100 * time.Millisecond) // Each try is a process.
		return false
	})
	return status
}

// AwaitGroup waits until every session sees a group of that size and reference, and is locked to it.
func AwaitGroup(size int, reference string, sessions ...*Session) {
	const sizePath, referencePath, statePath = "/sim/time/group/size", "/sim/time/group/reference", "/sim/time/sync/state"
	for _, s := range sessions {
		s.t.Helper()
		rig.Eventually(s.t, "a group under "+reference, func() bool {
			time.Sleep(50 * time.Millisecond) // Each try is a process.
			var got map[string]any
			if err := json.Unmarshal([]byte(s.Do("get", "--json", sizePath, referencePath, statePath)), &got); err != nil {
				s.t.Fatal(err)
			}
			return got[sizePath] == float64(size) && got[referencePath] == reference &&
				(got[statePath] == "locked" || got[statePath] == "free")
		})
	}
}

// ExpectSmooth fails the test if sim time went back within a run, or the steady clock
// did more than slew, in a frame that is not flagged.
func (s *Session) ExpectSmooth() {
	s.t.Helper()
	frames := s.Frames()
	jumped := func(a, b Frame) bool {
		return (b.Error() - a.Error()).Abs() > 100*time.Microsecond+time.Duration(b.Host-a.Host)/300
	}
	for i := 2; i+1 < len(frames); i++ {
		before, f := frames[i-1], frames[i]
		// A reading of host_ns can be interrupted, so one frame alone proves nothing.
		lasting := jumped(before, f) && jumped(frames[i-2], f) && jumped(before, frames[i+1])
		if (f.Sim < before.Sim && f.Run == before.Run || lasting) && !f.Resync {
			s.t.Fatalf("%+v (error %v) was followed by %+v (error %v)", before, before.Error(), f, f.Error())
		}
	}
}
