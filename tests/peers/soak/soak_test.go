//go:build peers && linux

// Package soak_test runs groups of three through a series of faults: one for its clocks, and one for its signals.
package soak_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

var length = flag.Duration("soak", 0, "how long to go on after each fault has happened once")

func TestMain(m *testing.M) { rig.MainIsolated(m) }

// A world is the members and the small disk that they write to. Member 0 is
// never killed, so that a leak has time to show; member 1 is the reference.
type world struct {
	t       *testing.T
	random  *rand.Rand
	disk    string
	members [3]*member
	ledger  ledger
}

func TestSoak(t *testing.T) {
	w := &world{t: t, random: rand.New(rand.NewPCG(8, 8)), disk: t.TempDir()}
	if err := syscall.Mount("tmpfs", w.disk, "tmpfs", 0, "size=400m"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(w.disk, syscall.MNT_DETACH) })
	for i := range w.members {
		w.members[i] = newMember(w, i)
	}
	for _, m := range w.members {
		m.start()
	}
	faults := []func(){w.stop, w.kill, w.restart, w.cut, w.fillDisk, w.dropFeed, w.killParticipant, w.steer, w.conduct, w.race}
	round := func() {
		for _, i := range w.random.Perm(len(faults)) {
			faults[i]()
			w.awaitFlight()
		}
	}
	w.awaitFlight()
	begun := time.Now()
	round()
	first, rounds := w.members[0].usage(), 1
	for ; time.Since(begun) < *length && !t.Failed(); rounds++ {
		round()
		t.Logf("after %v: %+v", time.Since(begun).Round(time.Second), w.members[0].usage())
	}
	expectFlat(t, w.members[0].http, first)

	// Ending on a full disk makes sure that there are lost records to count.
	w.fill()
	for _, m := range w.members {
		m.awaitFrames(60)
		if lost := m.end(); lost == 0 {
			t.Errorf("member %d lost nothing to a full disk", m.index)
		}
	}
	t.Logf("%d faults in %v, from %+v; %d frames and %d stamps checked; %d records lost and counted",
		rounds*len(faults), time.Since(begun).Round(time.Second), first, w.ledger.frames.Load(), w.ledger.stamps.Load(), w.ledger.lost.Load())
}

func (w *world) any() *member    { return w.members[w.random.IntN(3)] }
func (w *world) mortal() *member { return w.members[1+w.random.IntN(2)] }

// linger lets a fault last for up to that long.
func (w *world) linger(longest time.Duration) {
	time.Sleep(time.Duration(w.random.Int64N(int64(longest))))
}

func (w *world) stop() {
	m := w.any()
	m.Signal(syscall.SIGSTOP)
	w.linger(8 * time.Second)
	m.Signal(syscall.SIGCONT)
}

func (w *world) kill() {
	m := w.mortal()
	m.Kill()
	w.linger(8 * time.Second)
	m.start()
	w.giveUp(m.name())
}

func (w *world) restart() {
	m := w.mortal()
	m.end()
	m.start()
	w.giveUp(m.name())
}

// giveUp expects the rig to hold for a member or model whose state is gone, and lets it go on in either way.
func (w *world) giveUp(name string) {
	w.awaitAgreement()
	for _, m := range w.members {
		rig.Eventually(w.t, "the hold for "+name, func() bool { return m.lost() == name })
	}
	w.command([]string{"reset", "resume --without " + name}[w.random.IntN(2)])
}

func (w *world) cut() {
	port := w.any().groupPort
	w.nft(fmt.Sprintf("table inet cut { chain in { type filter hook input priority 0; th dport %s drop; th sport %s drop; }; }", port, port))
	w.linger(12 * time.Second)
	w.nft("delete table inet cut")
}

func (w *world) nft(rules string) {
	cmd := exec.Command("nft", "-f", "-")
	cmd.Stdin = strings.NewReader(rules)
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("nft: %v: %s", err, out)
	}
}

func (w *world) fill() (ballast string) {
	ballast = filepath.Join(w.disk, "ballast")
	file, err := os.Create(ballast)
	if err != nil {
		w.t.Fatal(err)
	}
	defer file.Close()
	for chunk := make([]byte, 1<<20); err == nil; {
		_, err = file.Write(chunk)
	}
	return ballast
}

func (w *world) fillDisk() {
	ballast := w.fill()
	w.linger(6 * time.Second)
	os.Remove(ballast)
}

func (w *world) dropFeed() {
	feed := w.any().feed
	feed.Close()
	w.linger(3 * time.Second)
	feed.listen()
}

func (w *world) killParticipant() {
	m := w.any()
	m.participant.Signal(syscall.SIGSTOP)
	w.linger(2 * time.Second)
	m.startParticipant()
	if m.late() == "hold" {
		w.giveUp("spring")
	}
}

// command sends a command to any member.
func (w *world) command(line string) {
	if p := rig.Run(w.t, "", append(strings.Fields(line), "--timeout", "100s", "--http", w.any().http)...); p.Wait() != 0 {
		w.t.Errorf("%s: %s", line, p.Stderr())
	}
}

func (w *world) steer() {
	for _, write := range []string{"/sim/freeze/clock=true", fmt.Sprint("/sim/speed-up=", 0.5*float64(1+w.random.IntN(4))), "/sim/freeze/clock=false"} {
		w.command("set " + write)
		w.linger(time.Second)
	}
}

func (w *world) conduct() {
	for _, line := range []string{"pause", "reset --to 10", "date 1969-07-20T20:17:00Z", "step 60", "resume --at +1s --until 12"} {
		w.command(line)
	}
	for _, m := range w.members {
		rig.Eventually(w.t, "the planned pause", func() bool { return m.newest().Sim == 12 })
	}
	w.command("resume")
}

// race runs the rig flat out for a while.
func (w *world) race() {
	m := w.any()
	for _, fast := range []string{"true", "false"} {
		if p := rig.Run(w.t, "", "set", "--http", m.http, "/sim/time/stepped/fast", fast); p.Wait() != 0 {
			w.t.Errorf("fast=%s: %s", fast, p.Stderr())
		}
		w.linger(3 * time.Second)
	}
}

// awaitFlight waits until the members agree, and their models have taken a second's steps.
func (w *world) awaitFlight() {
	w.awaitAgreement()
	for _, m := range w.members {
		rig.Eventually(w.t, "the end of the hold", func() bool { return m.lost() == "" })
	}
	from := w.members[0].newest().Sim
	rig.Eventually(w.t, "more sim time", func() bool { return w.members[0].newest().Sim > from+1 })
	w.awaitAgreement()
}

// awaitAgreement waits until all three are in one group, and have one sim time on a new tick.
func (w *world) awaitAgreement() {
	since := w.members[0].newest().Tick
	rig.Eventually(w.t, "agreement", func() bool {
		for _, m := range w.members {
			if m.Exited() {
				w.t.Fatalf("member %d ended: %s", m.index, m.Stderr())
			}
		}
		for _, m := range w.members {
			if metricsAt(m.http)["fgtime_group_size"] != 3 {
				return false
			}
		}
		tick := min(w.members[0].newest().Tick, w.members[1].newest().Tick, w.members[2].newest().Tick)
		a, b, c := w.members[0].at(tick), w.members[1].at(tick), w.members[2].at(tick)
		return tick > since && a.Tick == tick && b.Tick == tick && c.Tick == tick && a.Sim == b.Sim && b.Sim == c.Sim &&
			a.Run == b.Run && b.Run == c.Run
	})
}
