//go:build peers && linux

package sync_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

// A workshop runs the blocks of docs/rig.md, each on the machines that its first line names.
type workshop struct {
	*lan
	t      *testing.T
	folder string
	blocks [][]string
	// homes hold each machine's programs and sockets.
	homes []string
}

var (
	rigMachines = []string{"model", "pilot", "left", "right"}
	rigViews    = []int{2, 3}
	rigBlock    = regexp.MustCompile("(?s)```sh\n# on ([\\w ]+)\n(.*?)```")
	badEnd      = regexp.MustCompile(`Traceback|goroutine \d+ \[|\d ERR |is lost|was lost`)
)

const viewTelnet = "5401"

func newWorkshop(t *testing.T) *workshop {
	w := &workshop{lan: newLAN(t, len(rigMachines)), t: t, folder: t.TempDir()}
	guide, err := os.ReadFile(filepath.Join(rig.Root(t), "docs", "rig.md"))
	w.check(err)
	w.blocks = rigBlock.FindAllStringSubmatch(string(guide), -1)
	w.check(os.CopyFS(w.folder, os.DirFS(filepath.Join(rig.Root(t), "examples", "rig"))))
	for i := range w.machines {
		w.homes = append(w.homes, t.TempDir())
		w.check(os.Symlink(rig.Binary(t), filepath.Join(w.homes[i], "fgtime")))
		w.drop(i, "numgen random mod 100 < 2")
	}
	return w
}

// installViews gives the views' machines an fgfs that needs no screen.
func (w *workshop) installViews(args ...string) {
	for _, i := range rigViews {
		line := rig.FlightGearLine(w.t, w.machines[i], append(args, "$@")...)
		script := "#!/bin/sh\nexec \"" + strings.Join(line, `" "`) + "\"\n"
		w.check(os.WriteFile(filepath.Join(w.homes[i], "fgfs"), []byte(script), 0o755))
	}
}

func (w *workshop) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// shell runs a script on a machine, with that machine's host name, sockets and clock.
func (w *workshop) shell(machine int, script string) *rig.Process {
	script = "hostname " + rigMachines[machine] + "\n" + script
	cmd := w.machines[machine].Command("unshare", "--uts", "bash", "-e", "-c", script)
	cmd.Dir = w.folder
	cmd.Env = append(os.Environ(), "PATH="+w.homes[machine]+":"+os.Getenv("PATH"),
		"FGTIME_SOCKETS="+filepath.Join(w.homes[machine], "s"),
		fmt.Sprint("FGTIME_CLOCK_ERROR_MS=", []int{0, -4000, 2500, -700}[machine]),
		fmt.Sprint("FGTIME_CLOCK_ERROR_PPM=", []int{0, 30, 100, -60}[machine]))
	if slices.Contains(rigViews, machine) {
		// Two FlightGears that draw in software would leave a small test machine no time for the models.
		cmd.Env = append(cmd.Env, "FGTIME_THROTTLE_HZ=10")
	}
	return rig.StartCommand(w.t, cmd)
}

// next starts the guide's next block, which must have that text.
func (w *workshop) next(text string) (started []*rig.Process) {
	w.t.Helper()
	where, script := w.blocks[0][1], w.blocks[0][2]
	w.blocks = w.blocks[1:]
	if !strings.Contains(script, text) {
		w.t.Fatalf("the guide's next block lacks %q:\n%s", text, script)
	}
	for i, name := range slices.Backward(rigMachines) {
		if where == name || where == "every machine" {
			started = append(started, w.shell(i, script))
		}
	}
	return started
}

// succeed waits for a clean end of each process, and returns all that they wrote, with stdout last.
func (w *workshop) succeed(processes ...*rig.Process) (output string) {
	w.t.Helper()
	for _, p := range processes {
		// A block flies for some time, which is many times longer on a busy machine.
		for end := time.Now().Add(2 * rig.Patience); !p.Exited() && time.Now().Before(end); {
			time.Sleep(50 * time.Millisecond)
		}
		if status := p.Wait(); status != 0 || badEnd.MatchString(p.Stderr()) {
			w.t.Fatalf("exit status %d, with the complaints %q", status, badEnd.FindAllString(p.Stderr(), 3))
		}
		output += p.Stderr() + p.Stdout()
	}
	return output
}

// lastNumber returns the number that ends a text, or NaN.
func lastNumber(text string) float64 {
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text[strings.LastIndexByte(text, '\n')+1:], 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

func (w *workshop) expectText(output string, wants ...string) {
	w.t.Helper()
	for _, want := range wants {
		if !strings.Contains(output, want) {
			w.t.Errorf("%q is not in:\n%s", want, output)
		}
	}
}

// awaitViews waits until a property of both FlightGears passes a check.
func (w *workshop) awaitViews(path string, check func(string) bool) {
	w.t.Helper()
	var value string
	defer func() { w.t.Logf("a view's %s is %q", path, value) }()
	for _, machine := range rigViews {
		rig.Eventually(w.t, path, func() bool {
			get := w.shell(machine, "sleep 0.2; fgtime get --telnet "+viewTelnet+" "+path+" 2>&1")
			get.Wait()
			value = strings.TrimSpace(get.Stdout())
			return check(value)
		})
	}
}

// awaitPicture waits until both FlightGears show the paused model.
func (w *workshop) awaitPicture(date string) {
	w.t.Helper()
	for _, path := range []string{"/position/longitude-deg", "/position/altitude-ft", "/orientation/roll-deg", "/orientation/heading-deg"} {
		want := lastNumber(w.succeed(w.shell(0, "fgtime get "+path)))
		w.awaitViews(path, func(v string) bool { return math.Abs(lastNumber(v)-want) < 1e-5 })
	}
	w.awaitViews("/sim/time/gmt", func(v string) bool { return v == date })
}

func TestTheWorkedRigRunsAsTyped(t *testing.T) {
	rig.FlightGear(t).Kill() // This builds the navigation cache once, and not in both views.
	w := newWorkshop(t)
	w.installViews()
	w.expectText(w.succeed(w.next("--all")...), "no check has failed not_reached=0 passed=2")

	w.installViews(rig.TelnetOption(viewTelnet))
	w.succeed(w.next("keygen")...)
	members := w.next("--log-inputs")
	if heading := lastNumber(w.succeed(w.next("wait --ready")...)); math.Round(heading) != 48 {
		t.Errorf("the first try heads for %g degrees", heading)
	}
	w.awaitPicture("2026-06-21T12:00:20")
	if heading := lastNumber(w.succeed(w.next("rewind")...)); math.Round(heading) != 131 {
		t.Errorf("the second try heads for %g degrees", heading)
	}
	w.awaitPicture("2026-06-21T12:00:30")
	w.succeed(w.next("stop")...)
	flight := w.succeed(members...)
	w.expectText(flight, "no check has failed")

	end := regexp.MustCompile(`JSBSim is held .*airspeed-kt=\S+`)
	if flown, replayed := end.FindString(flight), end.FindString(w.succeed(w.next("--replay")...)); flown == "" || flown != replayed {
		t.Errorf("the flight ends with\n%s\nand its replay with\n%s", flown, replayed)
	}
	w.succeed(w.next("report --check")...)
	if len(w.blocks) > 0 {
		t.Errorf("the guide has %d more blocks", len(w.blocks))
	}
}
