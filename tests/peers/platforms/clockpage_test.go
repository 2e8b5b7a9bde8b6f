//go:build peers && linux && amd64

package platforms_test

import (
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// A reading is one line from examples/clock/frames.c.
type reading struct {
	tick steadyclock.Tick
	sim  float64
}

// readClockPage holds the C example, built for the platform, against the session whose page it reads.
func readClockPage(t *testing.T, p platform, binary string) {
	dir := t.TempDir()
	example, page := filepath.Join(dir, "frames.exe"), filepath.Join(dir, "page")
	source := filepath.Join(rig.Root(t), "examples/clock/frames.c")
	run(t, exec.Command(p.cc, "-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-static", "-o", example, source))

	// A reader that used the host's clock in place of the page's would be this far behind.
	const ahead = time.Hour
	machine := syncrig.Machine{p.runner}
	session := machine.StartBinary(t, binary, "--clock-page", page, "--prop", "/sim/max-simtime-per-frame=0",
		"--clock-error-ms", fmt.Sprint(ahead.Milliseconds()))
	session.Next()
	reader := rig.StartCommand(t, machine.Command(example, page))
	grid := steadyclock.Grid{Rate: steadyclock.Hz(120)}
	rig.Eventually(t, "ten readings, the last one fresh", func() bool {
		if reader.Exited() {
			t.Fatal("the reader has ended")
		}
		seen := readings(t, reader)
		if len(seen) == 0 {
			return false
		}
		age := time.Since(time.Unix(0, int64(grid.Instant(seen[len(seen)-1].tick)))) + ahead
		if age < -time.Millisecond {
			t.Fatalf("a frame came %v early", -age)
		}
		return len(seen) >= 10 && age < 20*time.Millisecond
	})

	frame := session.Next()
	for _, r := range readings(t, reader) {
		want := frame.Sim + float64(int64(r.tick)-frame.Tick)/120
		if math.Abs(r.sim-want) > 0.001 {
			t.Errorf("sim time at tick %d is %v, and the session's is %v", r.tick, r.sim, want)
		}
	}
	session.Kill()
	if status := reader.Wait(); status != 1 || !strings.Contains(reader.Stderr(), "stopped writing") {
		t.Errorf("the reader of a dead session ended with %d: %s", status, reader.Stderr())
	}
}

func readings(t *testing.T, reader *rig.Process) (all []reading) {
	for line := range strings.Lines(reader.Stdout()) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		var r reading
		if _, err := fmt.Sscanf(line, "tick %d sim %f", &r.tick, &r.sim); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		all = append(all, r)
	}
	return all
}
