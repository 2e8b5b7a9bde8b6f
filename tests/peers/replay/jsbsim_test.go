//go:build peers && linux

package replay_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

const (
	recorded = "--out-steps - --record /rocket --record /controls/throttle "
	paused   = "--prop /sim/freeze/clock=true --prop /sim/speed-up=4 "
	same     = "the replay has the same results"
)

// rows waits for the rows of a run up to a step, and returns them without the run's number.
func (s *session) rows(run, step int) (rows []string) {
	s.t.Helper()
	rig.Eventually(s.t, "the rows", func() bool {
		rows = nil
		for line := range strings.Lines(s.Stdout()) {
			if row, ok := strings.CutPrefix(line, fmt.Sprintf(`{"run":%d,`, run)); ok && strings.HasSuffix(row, "\n") {
				rows = append(rows, row)
			}
		}
		return len(rows) > step
	})
	return rows[:step+1]
}

func expectSame(t *testing.T, got, want []string) {
	t.Helper()
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("got %swant %s", got[i], want[i])
		}
	}
}

// throttles counts the different values that the throttle has in some rows.
func throttles(rows []string) int {
	seen := map[string]bool{}
	for _, row := range rows {
		_, value, _ := strings.Cut(row, `"/controls/throttle":`)
		seen[value] = true
	}
	return len(seen)
}

func TestAFlightByStickIsRewoundAndReplayed(t *testing.T) {
	command, flags := rocket(t)
	flags = slices.Concat(flags, stickFlags(t), []string{"--jsbsim-command", command})
	log := filepath.Join(t.TempDir(), "flight.cbor")
	flown := start(t, recorded+paused+"--log-inputs "+log, flags...)
	flown.moveStick()
	flown.do("resume --wait --until 6", "rewind 2", "resume --wait --until 8", "rewind --to 7")
	expectSame(t, flown.rows(1, 480), flown.rows(0, 480))
	expectSame(t, flown.rows(2, 840), flown.rows(1, 840))
	if slices.Equal(flown.rows(1, 720), flown.rows(0, 720)) || throttles(flown.rows(2, 840)) < 4 {
		t.Error("the stick has not moved the rocket")
	}
	flown.Signal(os.Interrupt)
	expect(t, flown.Process, 0, "")

	again := start(t, recorded+"--fast --replay "+log, flags...)
	expect(t, again.Process, 0, same)
	if again.Stdout() != flown.Stdout() || strings.Contains(again.Stderr(), "set-up has changed") {
		t.Errorf("the replay has other rows, or another set-up: %s", again.Stderr())
	}

	// fgtime cannot see that the aircraft has changed.
	root := strings.TrimPrefix(strings.Fields(command)[1], "--root=")
	model := filepath.Join(root, "aircraft", "rocket", "start.xml")
	text, err := os.ReadFile(model)
	check(t, err)
	check(t, os.WriteFile(model, []byte(strings.Replace(string(text), "10000", "10001", 1)), 0o600))
	expect(t, start(t, "--fast --replay "+log, flags...).Process, 1, "at step 0 (0.000 s): jsbsim gave other outputs")
}

func TestAJSBSimThatCannotBeRestartedKeepsItsFlight(t *testing.T) {
	command, flags := rocket(t)
	words := strings.Fields(command)
	rig.StartCommand(t, exec.Command(words[0], words[1:]...))
	s := start(t, paused, flags...)
	s.do("resume --wait --until 1")
	rig.Eventually(t, "the obstacle", func() bool { return s.do("get /sim/time/control/rewind/obstacle") != "" })
	expect(t, s.try("rewind 0.5"), 2, "fgtime cannot restart jsbsim")
	s.do("resume --wait --until 2")
	if steps := s.do("get /sim/time/stepped/step"); steps != "240" {
		t.Errorf("the flight is at step %s", steps)
	}
}

// The stick is on the instructor's member, and either member may own the throttle and so log it.
func TestASplitRigIsRewoundAndReplayed(t *testing.T) {
	for owner, shares := range map[string][2]string{"fdm": {"--share /controls", ""}, "desk": {"", "--share /controls"}} {
		t.Run(owner, func(t *testing.T) {
			command, flags := rocket(t)
			log := filepath.Join(t.TempDir(), "{member}.cbor")
			pair := func(both, fdmOnly string) (fdm, desk *session) {
				fdm = start(t, recorded+"--record /controls/flag --group 0 --member-name fdm --wait-members 2 "+both+fdmOnly+shares[0],
					append(flags, "--jsbsim-command", command)...)
				return fdm, start(t, "--member-name desk --join "+fdm.Address("group")+" "+both+shares[1], stickFlags(t)...)
			}
			fdm, desk := pair("--prop /controls/flag=0 --log-inputs "+log+" ", paused)
			desk.do("wait --ready")
			desk.moveStick()
			desk.do("resume --wait --until 2", "set /controls/flag 1", "set --at 2.5 /controls/flag 2", "resume --wait --until 4",
				"rewind 1", "resume --wait --until 5")
			rows := fdm.rows(1, 600)
			expectSame(t, rows, fdm.rows(0, 360))
			for step, flag := range map[int]string{300: "1", 301: "2"} {
				if !strings.Contains(rows[step], `"/controls/flag":`+flag) && !strings.Contains(rows[step], `"/controls/flag":"`+flag) {
					t.Errorf("the flag is not %s in %s", flag, rows[step])
				}
			}
			if throttles(rows) < 6 {
				t.Error("the stick has not moved the rocket")
			}
			desk.do("stop")
			expect(t, fdm.Process, 0, "")
			expect(t, desk.Process, 0, "")

			again, againDesk := pair("--prop /controls/flag=0 --replay "+log+" ", "--fast ")
			expect(t, again.Process, 0, same)
			expect(t, againDesk.Process, 0, "")
			if again.Stdout() != fdm.Stdout() {
				t.Error("the replay has other rows")
			}
		})
	}
}
