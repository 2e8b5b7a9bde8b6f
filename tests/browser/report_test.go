//go:build peers && linux

package browser

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestEveryPlotOfAReportIsDrawn(t *testing.T) {
	long := rig.File(t, "long.jsonl", rig.Run(t, strings.Repeat("5\n30\n1\n", 1000), "simulate", "-", "--start", "2030-01-01T00:00:00Z").Stdout())
	short := rig.File(t, "short.jsonl", rig.Run(t, "1\n", "simulate", "-", "--start", "2030-01-01T00:00:00Z").Stdout())
	page := filepath.Join(t.TempDir(), "report.html")
	if rig.Run(t, "", "report", long, short, "--html", page).Wait() != 0 {
		t.Fatal("the report failed")
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--enable-logging=stderr", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	browser := rig.StartCommand(t, exec.Command("chromium", append(args, "file://"+page)...))
	if status := browser.Wait(); status != 0 || strings.Contains(browser.Stderr(), ":CONSOLE") {
		t.Fatalf("status %d, or the page logged an error", status)
	}
	if drawn := strings.Count(browser.Stdout(), "<canvas"); drawn != 7 {
		t.Errorf("%d plots, want three for each trace and one for the skew", drawn)
	}
}
