//go:build peers && linux

package soak_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

// An instructor disturbs a plant's rig, and counts the runs that this makes.
type instructor struct {
	*plantRig
	random *rand.Rand
	runs   int
}

func TestSignalsSoak(t *testing.T) {
	r := newPlantRig(t)
	r.start("flown", "--log-inputs")
	r.command(desk, "wait --ready")
	r.moveStick()
	in := &instructor{plantRig: r, random: rand.New(rand.NewPCG(27, 27)), runs: 1}
	acts := []func(){in.pause, in.reset, in.rewind, in.rewindAmidLoss, in.stall, in.cut, in.lose}
	begun, rounds := time.Now(), 0
	var first []usage // A second round is needed to compare with it.
	for ; (rounds < 2 || time.Since(begun) < *length) && !t.Failed(); rounds++ {
		for _, i := range in.random.Perm(len(acts)) {
			in.fly()
			acts[i]()
		}
		in.fly()
		now := r.usage()
		t.Logf("after %v: %+v", time.Since(begun).Round(time.Second), now)
		if first == nil {
			first = now
		}
	}
	// An owner keeps up to 32 MiB of rows for its readers. They take under 64 bytes a step, and the collector doubles that.
	keptMB := min(2*64*modelHz*int(time.Since(begun).Seconds())>>20, 2*32)
	for i := range r.members {
		first[i].ResidentMB += keptMB
		expectFlat(t, httpOf(i), first[i])
	}
	r.command(desk, "stop")
	flown := r.finish("flown")
	expectWholeRuns(t, flown[plant], in.runs)
	expectSameRows(t, "the desk", flown[desk], flown[plant])

	begun = time.Now()
	r.start("replayed", "--fast --replay")
	replayed := r.finish("replayed")
	expectSameRows(t, "the plant's replay", replayed[plant], flown[plant])
	expectSameRows(t, "the desk's replay", replayed[desk], flown[plant])
	for _, i := range []int{plant, pilot} {
		if log := r.members[i].Stderr(); !strings.Contains(log, "the replay has the same results") {
			t.Errorf("the replay on %s: %s", memberNames[i], log)
		}
	}
	t.Logf("%d acts; %d rows in %d runs, replayed in %v",
		rounds*len(acts), len(flown[plant]), in.runs, time.Since(begun).Round(time.Second))
}

// longestFault is too short for the group to lose a member, since a run that lacks one cannot be repeated.
const longestFault = 1500 * time.Millisecond

func (in *instructor) anyMember() int { return in.random.IntN(len(in.members)) }

func (in *instructor) linger() { time.Sleep(time.Duration(in.random.Int64N(int64(longestFault)))) }

// fly waits until the plant has taken some more steps.
func (in *instructor) fly() {
	steps, last := 10+in.random.IntN(60), in.step()
	rig.Eventually(in.t, "more steps", func() bool {
		time.Sleep(100 * time.Millisecond)
		now := in.step()
		steps, last = steps-max(0, now-last), now
		return steps <= 0
	})
}

func (in *instructor) pause() {
	in.command(in.anyMember(), "pause")
	in.linger()
	in.command(in.anyMember(), "resume")
}

func (in *instructor) reset() {
	in.command(in.anyMember(), "reset")
	in.runs++
}

// rewind fails if a model does not repeat itself, since the command then does.
func (in *instructor) rewind() {
	in.command(in.anyMember(), fmt.Sprintf("rewind %.2f", 0.01+2*in.random.Float64()))
	in.runs++
	in.command(in.anyMember(), "resume")
}

func (in *instructor) rewindAmidLoss() {
	defer in.drop(in.anyMember(), 2)()
	in.rewind()
}

func (in *instructor) stall() {
	member := in.members[in.anyMember()]
	member.Signal(syscall.SIGSTOP)
	in.linger()
	member.Signal(syscall.SIGCONT)
}

func (in *instructor) cut() {
	defer in.drop(in.anyMember(), 100)()
	in.linger()
}

func (in *instructor) lose() {
	defer in.drop(in.anyMember(), 10)()
	in.fly()
}

func readRows(t *testing.T, path string) []string {
	text, err := os.ReadFile(path)
	check(t, err)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// expectWholeRuns checks that each run has every step, all exact, and that both loops have moved.
func expectWholeRuns(t *testing.T, rows []string, runs int) {
	var last row
	sticks, levels := map[float64]bool{}, map[float64]bool{}
	for i, text := range rows {
		now := parseRow(t, text)
		follows := now.Run == last.Run && now.Step == last.Step+1
		begins := now.Step == 0 && (i == 0 || now.Run == last.Run+1)
		if !now.Exact || !follows && !begins {
			t.Fatalf("after %+v came %s", last, text)
		}
		last, sticks[now.Stick], levels[now.Level] = now, true, true
	}
	if last.Run+1 != runs || len(sticks) < 100 || len(levels) < 100 {
		t.Errorf("%d of %d runs have %d places of the stick and %d levels", last.Run+1, runs, len(sticks), len(levels))
	}
}

func expectSameRows(t *testing.T, who string, got, want []string) {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("row %d of %s is\n%s\nand not\n%s", i, who, got[i], want[i])
			return
		}
	}
	if len(got) != len(want) {
		t.Errorf("%s has %d rows, and not %d", who, len(got), len(want))
	}
}
