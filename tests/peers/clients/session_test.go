//go:build peers && linux

package clients_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/fgtime/fgtime/internal/core/clockpage"
	"github.com/fgtime/fgtime/tests/rig"
)

// A reading is an answer of testdata/reader.c.
type reading struct {
	steady, tick, tickNS, sim, date, run int64
	speed                                float64
	paused                               int
	sync                                 string
	bound, resyncs, stride               int64
}

func parse(t *testing.T, answer string) (r reading) {
	t.Helper()
	if _, err := fmt.Sscan(answer, &r.steady, &r.tick, &r.tickNS, &r.sim, &r.date, &r.run, &r.speed, &r.paused,
		&r.sync, &r.bound, &r.resyncs, &r.stride); err != nil {
		t.Fatalf("the reader says %q", answer)
	}
	return r
}

func publish(t testing.TB, page string, args ...string) *rig.Process {
	t.Helper()
	session := rig.Start(t, append([]string{"run", "--clock-page", page}, args...)...)
	rig.Eventually(t, "a live page", func() bool {
		_, live := clockpage.Read(page)
		return live || session.Exited()
	})
	return session
}

func TestReadersSeeAWritersDeathAndFollowItsRestart(t *testing.T) {
	inEachLanguage(t, "reader", func(t *testing.T, command ...string) {
		page := filepath.Join(t.TempDir(), "page")
		session := publish(t, page)
		t.Setenv("FGTIME_PAGE", page)
		reader := talkTo(t, command)
		first := parse(t, reader.ask("now"))
		if second := rig.Run(t, "", "run", "--clock-page", page); second.Wait() != 2 ||
			!strings.Contains(second.Stderr(), "another session") {
			t.Errorf("a second writer: %s", second.Stderr())
		}

		session.Kill()
		time.Sleep(1600 * time.Millisecond)
		for _, question := range []string{"now", "frame 0"} {
			if got := reader.ask(question); got != "stale" {
				t.Errorf("1.6 s after the writer's death, %s gives %s", question, got)
			}
		}

		session = publish(t, page, "--clock-error-ms", "-3600000")
		second := parse(t, reader.ask("frame 0"))
		if second.resyncs == first.resyncs || time.Duration(second.steady-first.steady).Round(time.Hour) != -time.Hour {
			t.Errorf("after a restart %+v, and before it %+v", second, first)
		}
		session.Signal(syscall.SIGTERM)
		session.Wait()
		if got := reader.ask("frame 0"); got != "ended" {
			t.Errorf("after a clean end: %s", got)
		}

		if err := os.Remove(page); err != nil {
			t.Fatal(err)
		}
		publish(t, page)
		rig.Eventually(t, "the new file", func() bool { return reader.ask("now") != "ended" })
		if third := parse(t, reader.ask("now")); third.resyncs == second.resyncs || third.steady < first.steady {
			t.Errorf("from a new file %+v", third)
		}
	})
}

// The reader is on a joiner whose host is wrong, and the commands go to the founder.
func TestAReaderAgreesWithTheRecordsOfAnotherMember(t *testing.T) {
	inEachLanguage(t, "reader", func(t *testing.T, command ...string) {
		founder := rig.Start(t, "run", "--group", "127.0.0.1:0", "--member-name", "founder", "--http", "0",
			"--out", "-", "--throttle-hz", "120")
		page := filepath.Join(t.TempDir(), "page")
		publish(t, page, "--group", "127.0.0.1:0", "--join", founder.Address("group"), "--member-name", "joiner",
			"--clock-error-ms", "250", "--clock-error-ppm", "100")
		reader := talkTo(t, command, page)

		var readings []reading
		for _, order := range []string{"speed 2.5", "pause", "step 7", "reset --to 3", "resume"} {
			done := rig.Start(t, append(strings.Fields(order), "--http", founder.Address("http"))...)
			for after := 0; after < 5; {
				readings = append(readings, parse(t, reader.ask("frame 40")))
				if done.Exited() {
					after++
				}
			}
			if done.Wait() != 0 {
				t.Fatal(done.Stderr())
			}
		}
		founder.Signal(syscall.SIGTERM)
		founder.Wait()

		records := map[int64]gjson.Result{}
		for line := range strings.Lines(founder.Stdout()) {
			records[gjson.Get(line, "tick").Int()] = gjson.Parse(line)
		}
		agreed := map[string]bool{}
		var differed int
		for i, r := range readings {
			if r.stride != 3 || r.bound <= 0 || i > 0 && r.tick/3 <= readings[i-1].tick/3 {
				t.Fatalf("reading %d is %+v", i, r)
			}
			record, ok := records[r.tick]
			if ok && time.Duration(float64(r.sim)-record.Get("sim_sec").Float()*1e9).Abs() <= 1 {
				agreed[fmt.Sprint(r.run, r.speed, r.paused)] = true
			} else if ok {
				differed++
			}
		}
		// On a loaded machine a member can hear of a change after its tick.
		if len(agreed) < 4 || differed > len(readings)/5 {
			t.Errorf("%d of %d readings differ, and these states agree: %v", differed, len(readings), agreed)
		}
	})
}

func TestTheExamplesRunUnderTheLauncher(t *testing.T) {
	for _, command := range [][]string{
		{build(t, "cc", inRoot(t, "examples/clock/frames.c"))},
		{"python3", "-B", inRoot(t, "examples/clock/frames.py")},
	} {
		// Both must read the host's clock, though the preloaded library makes theirs 10 % fast.
		session := rig.Start(t, append([]string{"run", "--clock-error-ppm", "100000", "--"}, command...)...)
		rig.Eventually(t, "two seconds of frames", func() bool {
			return strings.Count(session.Stdout(), "\n") >= 20 || session.Exited()
		})
		if session.Exited() {
			t.Errorf("%s ended after:\n%s", command, session.Stdout())
		}
		session.Signal(syscall.SIGTERM)
		session.Wait()
	}
}
