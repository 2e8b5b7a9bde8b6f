//go:build unix

package stepped_test

import (
	"bufio"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// A model is a participant whose state is chaotic, so that one input out of place changes its result.
type model struct {
	name, reads string
	period      int
	// before, if set, is called before each step.
	before func(step int)
}

// play steps the model to a step, and returns its state there. The channel is closed early on a failure.
func (m model) play(t testing.TB, address string, last int) <-chan float64 {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "join 1 name=%s period=%d get=/%s set=/%[1]s\n", m.name, m.period, m.reads)
	result := make(chan float64, 1)
	go func() {
		defer close(result)
		state := 0.3
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			words := strings.Fields(lines.Text())
			if words[0] != "step" {
				continue
			}
			step, _ := strconv.Atoi(words[1])
			input, _ := strconv.ParseFloat(words[6], 64)
			if m.before != nil {
				m.before(step)
			}
			if step == last {
				result <- state
			}
			state = math.Mod(3.9*state*(1-state)+input/7, 1)
			fmt.Fprintf(conn, "done %d %v\n", step, state)
		}
	}()
	return result
}

// pair runs two coupled models on a session, and returns what waits for their result.
func pair(t testing.TB, s *syncrig.Session, last int, before func(int)) func() string {
	address := s.Address("participants")
	one := model{name: "pilot", reads: "plant", period: 3, before: before}.play(t, address, last)
	other := model{name: "plant", reads: "pilot", period: 1}.play(t, address, last)
	return func() string { return fmt.Sprint(<-one, <-other) }
}

func stepping(args ...string) []string {
	return append([]string{"--participants", "0", "--wait-for", "2"}, args...)
}

// trio starts a group of three, each with its own flags, that waits for all three.
func trio(t testing.TB, flags ...[]string) (members []*syncrig.Session) {
	members = append(members, syncrig.Start(t, append(flags[0], "--group", "0", "--member-name", "0", "--wait-members", "3")...))
	for i := 1; i < 3; i++ {
		joining := slices.Concat(flags[i], []string{"--join", members[0].Address("group"), "--member-name", strconv.Itoa(i)})
		members = append(members, syncrig.Start(t, syncrig.Wrong(joining...)...))
	}
	return members
}

func loneResult(t *testing.T, last int) string {
	lone := syncrig.Start(t, stepping("--fast")...)
	defer lone.Kill()
	return pair(t, lone, last, nil)()
}

// stallAt returns a model's before, which stops at a step until resume is called.
func stallAt(at int) (before func(int), stalled <-chan time.Time, resume func()) {
	since, release := make(chan time.Time, 1), make(chan struct{})
	return func(step int) {
		if step == at {
			since <- time.Now()
			<-release
		}
	}, since, func() { close(release) }
}

func awaitWaiting(t testing.TB, s *syncrig.Session, want string) {
	t.Helper()
	rig.Eventually(t, "waiting for "+want, func() bool { return s.Do("get", "/sim/time/stepped/waiting-for") == want })
}

func TestHoldsOnSeveralMembersGiveALoneRunsResults(t *testing.T) {
	const last = 360
	want := loneResult(t, last)
	m := trio(t, nil, stepping("--late", "hold"), stepping("--late", "hold"))
	before, stalled, resume := stallAt(120)
	first, second := pair(t, m[1], last, before), pair(t, m[2], last, nil)
	<-stalled
	for _, s := range m {
		awaitWaiting(t, s, "pilot on 1")
	}
	held := m[0].Next()
	// This outlasts a lease, which must be renewed.
	if later := m[0].Await("4 s", func(f syncrig.Frame) bool { return f.Tick > held.Tick+480 }); later.Sim != held.Sim || !later.Paused {
		t.Errorf("%+v was followed by %+v", held, later)
	}
	resume()
	if a, b := first(), second(); a != want || b != want {
		t.Errorf("the members got %s and %s, and a lone session %s", a, b, want)
	}
	syncrig.ExpectAgreement(m[0], m[1:]...)
}

func TestAFastRigGivesALoneRunsResultsOnEveryMember(t *testing.T) {
	const last = 3000
	want := loneResult(t, last)
	m := trio(t, nil, stepping("--fast"), stepping())
	first, second := pair(t, m[1], last, nil), pair(t, m[2], last, nil)
	if a, b := first(), second(); a != want || b != want {
		t.Errorf("the members got %s and %s, and a lone session %s", a, b, want)
	}
	m[0].Do("pause")
	syncrig.AwaitAgreement(m[0], m[1:]...)
}

func TestAHolderThatDiesHoldsTheRigUntilItIsExcused(t *testing.T) {
	m := trio(t, nil, nil, stepping())
	before, stalled, resume := stallAt(30)
	defer resume()
	pair(t, m[2], -1, before)
	<-stalled
	awaitWaiting(t, m[0], "pilot on 2")
	held := m[0].Next()
	m[2].Kill()
	rig.Eventually(t, "the loss", func() bool { return isLost(m[0], "2") })
	if later := m[0].Next(); later.Sim != held.Sim || !later.Paused {
		t.Errorf("%+v was followed by %+v", held, later)
	}
	m[0].Do("resume", "--without", "2")
	m[1].Await("the release", func(f syncrig.Frame) bool { return f.Sim > held.Sim })
}

func isLost(s *syncrig.Session, name string) bool { return s.Do("get", conductor.Root+"lost") == name }

func TestAMemberThatEndsAsPlannedIsNoLoss(t *testing.T) {
	m := trio(t, nil, nil, stepping("--steps", "60"))
	pair(t, m[2], -1, nil)
	succeed(t, m[2].Process)
	m[0].Await("sim time to run on", func(f syncrig.Frame) bool { return f.Sim > 5 })
}

// BenchmarkFastGroup compares the steps a second of --fast in a group of three with a lone session's.
func BenchmarkFastGroup(b *testing.B) {
	rate := func(s *syncrig.Session, others ...*syncrig.Session) float64 {
		var steps atomic.Int64
		m := model{name: "plant", reads: "plant", period: 1, before: func(int) { steps.Add(1) }}
		m.play(b, s.Address("participants"), -1)
		rig.Eventually(b, "the first step", func() bool { return steps.Load() > 0 })
		start := time.Now()
		time.Sleep(5 * time.Second)
		defer func() {
			for _, s := range append(others, s) {
				s.Kill()
			}
		}()
		return float64(steps.Load()) / time.Since(start).Seconds()
	}
	flags := []string{"--participants", "0", "--fast"}
	var lone, group float64
	for b.Loop() {
		lone += rate(syncrig.Start(b, flags...))
		m := trio(b, nil, flags, nil)
		group += rate(m[1], m[0], m[2])
	}
	b.ReportMetric(lone/float64(b.N), "lone-steps/s")
	b.ReportMetric(group/lone, "group/lone")
}

// BenchmarkStallInAGroup reports how long after a participant's stall the last member stands still.
func BenchmarkStallInAGroup(b *testing.B) {
	var longest time.Duration
	for b.Loop() {
		m := trio(b, nil, stepping("--late", "hold"), nil)
		before, stalled, resume := stallAt(240)
		pair(b, m[1], -1, before)
		since := <-stalled
		time.Sleep(time.Second)
		for _, s := range m {
			frames := s.Frames()
			still := slices.IndexFunc(frames, func(f syncrig.Frame) bool { return f.Sim == frames[len(frames)-1].Sim })
			longest = max(longest, time.Duration(frames[still].Host-since.UnixNano()))
			s.Kill()
		}
		resume()
	}
	b.ReportMetric(float64(longest)/1e6, "longest-ms")
}
