//go:build peers && linux

package sync_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// A workshop runs the blocks of docs/rig.md, each on the machine that its first line names.
type workshop struct {
	*lan
	t      *testing.T
	folder string
	blocks [][]string
	paths  []string
}

var (
	rigMachines = []string{"model", "left", "right"}
	rigBlock    = regexp.MustCompile("(?s)```sh\n# on (\\w+)\n(.*?)```")
)

const viewTelnet = "5401"

func newWorkshop(t *testing.T) *workshop {
	w := &workshop{lan: newLAN(t, 3), t: t, folder: t.TempDir()}
	guide, err := os.ReadFile(filepath.Join(rig.Root(t), "docs", "rig.md"))
	w.check(err)
	w.blocks = rigBlock.FindAllStringSubmatch(string(guide), -1)
	for _, name := range []string{"examples", "clients"} {
		w.check(os.CopyFS(filepath.Join(w.folder, name), os.DirFS(filepath.Join(rig.Root(t), name))))
	}
	for i, machine := range w.machines {
		bin := t.TempDir()
		w.paths = append(w.paths, bin)
		w.check(os.Symlink(rig.Binary(t), filepath.Join(bin, "fgtime")))
		if i > 0 {
			// This fgfs needs no screen, and lets the test look in.
			line := rig.FlightGearLine(t, machine, rig.TelnetOption(viewTelnet), "$@")
			script := "#!/bin/sh\nexec \"" + strings.Join(line, `" "`) + "\"\n"
			w.check(os.WriteFile(filepath.Join(bin, "fgfs"), []byte(script), 0o755))
		}
	}
	return w
}

func (w *workshop) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *workshop) shell(machine int, script string) *rig.Process {
	cmd := w.machines[machine].Command("bash", "-e", "-c", script)
	cmd.Dir = w.folder
	cmd.Env = append(os.Environ(), "PATH="+w.paths[machine]+":"+os.Getenv("PATH"),
		fmt.Sprint("FGTIME_CLOCK_ERROR_MS=", []int{0, 2500, -700}[machine]),
		fmt.Sprint("FGTIME_CLOCK_ERROR_PPM=", []int{0, 100, -60}[machine]))
	return rig.StartCommand(w.t, cmd)
}

// next starts the guide's next block. bash replaces itself with a block's only command, which then gets signals.
func (w *workshop) next() *rig.Process {
	block := w.blocks[0]
	w.blocks = w.blocks[1:]
	return w.shell(slices.Index(rigMachines, block[1]), block[2])
}

func (w *workshop) succeed(p *rig.Process) string {
	w.t.Helper()
	if status := p.Wait(); status != 0 {
		w.t.Fatalf("exit status %d:\n%s\n%s", status, p.Stdout(), p.Stderr())
	}
	return p.Stdout()
}

// awaitView waits until a property of a machine's FlightGear passes a check.
func (w *workshop) awaitView(machine int, path string, check func(string) bool) {
	w.t.Helper()
	var value string
	defer func() { w.t.Logf("%s on %s is %q", path, rigMachines[machine], value) }()
	rig.Eventually(w.t, path, func() bool {
		get := w.shell(machine, "sleep 1; fgtime get --telnet "+viewTelnet+" "+path+" 2>&1")
		get.Wait()
		value = strings.TrimSpace(get.Stdout())
		return check(value)
	})
}

func TestTheWorkedRigRunsAsTyped(t *testing.T) {
	rig.FlightGear(t).Kill() // This builds the navigation cache once, and not in both views.
	w := newWorkshop(t)
	w.succeed(w.next())
	sessions := []*rig.Process{w.next(), w.next(), w.next()}
	for view := 1; view <= 2; view++ {
		w.awaitView(view, "/sim/sceneryloaded", func(v string) bool { return v == "true" })
	}
	t.Log(w.succeed(w.next()))
	for view := 1; view <= 2; view++ {
		w.awaitView(view, "/position/altitude-ft", func(v string) bool {
			feet, _ := strconv.ParseFloat(v, 64)
			return feet > 10_090 && feet < 10_110
		})
		w.awaitView(view, "/sim/time/gmt", func(v string) bool { return v == "2026-06-21T07:00:20" })
	}
	for _, s := range sessions {
		s.Signal(os.Interrupt)
	}
	for _, s := range sessions {
		s.Wait()
	}
	t.Log(w.succeed(w.next()))

	steps, err := os.ReadFile(filepath.Join(w.folder, "steps.csv"))
	w.check(err)
	if first, second := strings.Count(string(steps), "\n0,"), strings.Count(string(steps), "\n1,"); first != 2400 || second != 2400 {
		t.Errorf("the runs have %d and %d steps", first, second)
	}
	if len(w.blocks) > 0 {
		t.Errorf("the guide has %d more blocks", len(w.blocks))
	}
}
