//go:build unix

package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestAFailedWriteKeepsTheOldPage(t *testing.T) {
	trace, page := simulate(t, "a.jsonl"), rig.File(t, "page.html", "mine")
	// A limit on the size of files fails a write part of the way, as a full disk does.
	p := rig.StartCommand(t, exec.Command("sh", "-c", `ulimit -f 8; exec "$@"`, "sh",
		rig.Binary(t), "report", trace, "--html", page, "--overwrite"))
	if p.Wait() == 0 || !strings.Contains(p.Stderr(), "page.html: file too large") {
		t.Errorf("status %d: %s", p.Wait(), p.Stderr())
	}
	text, err := os.ReadFile(page)
	drafts, _ := filepath.Glob(filepath.Join(filepath.Dir(page), ".*"))
	if string(text) != "mine" || len(drafts) > 0 {
		t.Errorf("the page holds %.40q (%v), beside %q", text, err, drafts)
	}
}

func TestARestartedMemberKeepsItsTracesAndPassesTheCheck(t *testing.T) {
	short.Skip(t)
	dir := t.TempDir()
	out := filepath.Join(dir, "{member}-{time}.jsonl")
	// The rig is paused, so that a slow restart is no absence.
	host := rig.Start(t, "run", "--group", "0", "--member-name", "host", "--out", out, "--prop", "/sim/freeze/clock=true")
	host.AwaitLog("running")
	address := host.Address("group")

	taken := rig.File(t, "taken.jsonl", "mine")
	for _, flag := range []string{"--out=" + taken, "--generic=file,out,60," + taken + ",timestamp"} {
		p := rig.Run(t, "", "run", "--join", address, flag)
		if p.Wait() != 2 || strings.Contains(p.Stderr(), "listening") {
			t.Errorf("with a file in the way, status %d: %s", p.Wait(), p.Stderr())
		}
	}
	for range 2 {
		p := rig.Run(t, "", "run", "--join", address, "--member-name", "left/1", "--clock-error-ms", "3000",
			"--frames", "30", "--out", out)
		if p.Wait() != 0 {
			t.Fatal(p.Stderr())
		}
	}
	host.Signal(syscall.SIGTERM)
	host.Wait()

	traces, _ := filepath.Glob(filepath.Join(dir, "*-2*Z*.jsonl"))
	// The limit is wide because a loaded machine widens the bounds.
	p := rig.Run(t, "", append([]string{"report", "--check", "--max-skew", "1s"}, traces...)...)
	for _, want := range []string{"left/1, restarted", "2 members", "reference", "error bound up to", "Check passed"} {
		if len(traces) != 3 || !strings.Contains(p.Stdout(), want) {
			t.Fatalf("no %q in the report on %q:\n%s", want, traces, p.Stdout())
		}
	}
	if p := rig.Run(t, "", append([]string{"report", "--check", "--max-skew", "1ns"}, traces...)...); p.Wait() != 1 {
		t.Errorf("a limit of 1 ns gives status %d", p.Wait())
	}
}

func TestAFoundersFirstRecordNamesItAsTheReference(t *testing.T) {
	record := rig.Run(t, "", "run", "--group", "0", "--frames", "1", "--out", "-").Stdout()
	if !regexp.MustCompile(`"sync_state":"reference","member":".*:[1-9]\d*"`).MatchString(record) {
		t.Error(record)
	}
}
