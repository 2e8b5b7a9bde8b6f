//go:build unix

// Package scenario_test runs tables, scenarios and set --at against the binary.
package scenario_test

import (
	"bufio"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A tank is a participant that adds /tank/in and /tank/extra to /tank/level in each step. It keeps its levels.
type tank struct {
	mu sync.Mutex
	// runs has the level after each step of each run.
	runs [][]float64
}

func join(t testing.TB, address string) *tank {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintln(conn, "join 1 name=tank get=/tank/in,/tank/extra set=/tank/level")
	k := &tank{runs: [][]float64{{0}}}
	go func() {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			fmt.Fprint(conn, k.answer(strings.Fields(lines.Text())))
		}
	}()
	return k
}

func (k *tank) answer(words []string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch words[0] {
	case "reset":
		k.runs = append(k.runs, []float64{0})
	case "step":
		run := &k.runs[len(k.runs)-1]
		in, _ := strconv.ParseFloat(words[6], 64)
		extra, _ := strconv.ParseFloat(words[7], 64)
		level := (*run)[len(*run)-1] + in + extra
		*run = append(*run, level)
		return fmt.Sprintf("done %s %v\n", words[1], level)
	}
	return ""
}

// state describes the newest run.
func (k *tank) state() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	run := k.runs[len(k.runs)-1]
	return fmt.Sprintf("run %d step %d level %v", len(k.runs)-1, len(run)-1, run[len(run)-1])
}

// A bench is a session at 100 steps a second.
type bench struct {
	*syncrig.Session
	t    *testing.T
	tank *tank
}

func member(t *testing.T, flags ...string) *bench {
	t.Helper()
	usual := []string{"--model-hz", "100", "--throttle-hz", "50", "--prop", "/sim/time/stepped/end-wait-sec=60"}
	return &bench{Session: syncrig.Start(t, append(usual, flags...)...), t: t}
}

func withTank(t *testing.T, flags ...string) *bench {
	t.Helper()
	b := member(t, append([]string{"--participants", "0", "--wait-for", "1"}, flags...)...)
	b.tank = join(t, b.Address("participants"))
	return b
}

func (b *bench) await(path, want string) {
	b.t.Helper()
	rig.Eventually(b.t, path+" to be "+want, func() bool { return strings.TrimSpace(b.Try("get", path).Stdout()) == want })
}

// stands waits until the rig is paused with the tank in a state, and sees that it stays there.
func (b *bench) stands(want string) {
	b.t.Helper()
	rig.Eventually(b.t, "the tank at "+want, func() bool { return b.tank.state() == want })
	b.await("/sim/freeze/clock", "true")
	b.Await("a paused frame", func(f syncrig.Frame) bool { return f.Paused })
	for range 20 {
		b.Next()
	}
	if got := b.tank.state(); got != want {
		b.t.Fatalf("the tank went on from %s to %s", want, got)
	}
}

func (b *bench) ends(status int, logged ...string) {
	b.t.Helper()
	if got := b.Wait(); got != status {
		b.t.Fatalf("the exit status is %d, and not %d", got, status)
	}
	for _, text := range logged {
		if !strings.Contains(b.Stderr(), text) {
			b.t.Errorf("the log lacks %s", text)
		}
	}
}
