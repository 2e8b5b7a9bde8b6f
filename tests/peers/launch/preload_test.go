//go:build peers && linux

// Package launch_test runs C, C++ and Python programs on the rig's clocks, through the preloaded library.
package launch_test

import (
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockpage"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func compile(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "program")
	args = append(args, "-O2", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-pthread", "-o", binary,
		"-I", filepath.Join(rig.Root(t), "clients", "c"))
	if out, err := exec.Command(compiler, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// sanitize makes fgtime build its library into a new cache, with warnings as errors and checks for undefined behaviour.
func sanitize(t *testing.T) {
	t.Helper()
	rig.Binary(t) // Go's own cache is in the same place.
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("CC", "cc -Wall -Wextra -Wshadow -Werror -fsanitize=undefined -fno-sanitize-recover=all")
}

// pageAnHourAhead returns the page of an earlier session, whose monotonic clock the next one carries on.
func pageAnHourAhead(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page")
	file, err := clockpage.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	course := clockpage.Course{Clock: clockpage.Monotonic, Steady: steadyclock.Instant(time.Hour), Rate: 1e9}
	if err := file.Write(&clockpage.Snapshot{Course: course}); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAbsoluteTimeoutsKeepTheirLength(t *testing.T) {
	programs := [][]string{{compile(t, "c++", "-std=c++20", "testdata/waits.cpp")}, {"python3", "testdata/waits.py"}}
	sanitize(t)
	for _, program := range programs {
		for _, wrong := range [][2]string{{"3600000", "-50000"}, {"-3600000", "50000"}} {
			args := []string{"run", "--clock-page", pageAnHourAhead(t), "--clock-error-ms", wrong[0],
				"--clock-error-ppm", wrong[1], "--"}
			p := rig.Run(t, "", append(args, program...)...)
			if p.Stdout() != "done\n" || !strings.Contains(p.Stderr(), "rig_clocks=true") {
				t.Errorf("%s, %s ms and %s ppm off:\n%s", program, wrong[0], wrong[1], p.Stdout())
			}
		}
	}
}

func TestGrandchildrenHaveTheRigsClockUnlessItIsTurnedOff(t *testing.T) {
	binary := rig.Binary(t)
	sanitize(t)
	for hours, flags := range map[float64][]string{
		1: {"--"},
		0: {"--no-preload", "--"},
		// The inner session's library replaces the outer one's.
		-2: {"--", binary, "run", "--clock-error-ms", "-7200000", "--"},
	} {
		args := append([]string{"run", "--clock-error-ms", "3600000"}, flags...)
		p := rig.Run(t, "", append(args, "sh", "-c", "sh -c 'date +%s'; :")...)
		seconds, _ := strconv.ParseInt(strings.TrimSpace(p.Stdout()), 10, 64)
		if ahead := time.Until(time.Unix(seconds, 0)); math.Round(ahead.Hours()) != hours {
			t.Errorf("with %v the date is %v ahead", flags, ahead)
		}
	}
}

func TestAProgramRunsOnThroughSteeringAndFgtimesDeathAndRestart(t *testing.T) {
	program := compile(t, "cc", "testdata/clocks.c")
	sanitize(t)
	page := filepath.Join(t.TempDir(), "page")
	server := rig.Start(t, "run", "--serve-ntp", "127.0.0.1:0")
	cmd := exec.Command(rig.Binary(t), "run", "--clock-page", page, "--clock-error-ms", "3600000",
		"--ntp", server.Address("ntp"), "--ntp-poll-sec", "0.0625", "--", program)
	// These pipes outlive fgtime.
	stdin, endInput, _ := os.Pipe()
	output, stdout, _ := os.Pipe()
	defer endInput.Close()
	cmd.Stdin, cmd.Stdout = stdin, stdout
	session := rig.StartCommand(t, cmd)
	stdout.Close()
	if _, err := io.ReadFull(output, make([]byte, len("ready\n"))); err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Second) // The clock is steered meanwhile.
	session.Kill()
	time.Sleep(2 * time.Second) // The page goes stale.
	rig.Run(t, "", "run", "--clock-page", page, "--clock-error-ms", "-3600000", "--frames", "30")
	endInput.Close()
	if said, _ := io.ReadAll(output); string(said) != "done\n" {
		t.Errorf("the program said:\n%s", said)
	}
}

func TestAThrottlesSleepsEndOnFrameTicks(t *testing.T) {
	program := compile(t, "cc", "testdata/throttled.c")
	sanitize(t)
	for hz, stride := range map[string]int64{"0": 2, "40": 3} {
		t.Setenv("FGTIME_FRAME_SLEEP", hz)
		p := rig.Run(t, "", "run", "--clock-error-ms", "250", "--clock-error-ppm", "100", "--", program)
		var onTick int
		for _, word := range strings.Fields(p.Stdout()) {
			if tick, _ := strconv.ParseInt(word, 10, 64); tick%stride == 0 {
				onTick++
			}
		}
		// A loaded machine can take the core between the sleep and the reading.
		if onTick < 110 {
			t.Errorf("%d of 120 frames are on multiples of %d", onTick, stride)
		}
	}
}

func TestAStaticProgramGetsThePageAlone(t *testing.T) {
	program := compile(t, "cc", "-static", filepath.Join(rig.Root(t), "examples", "clock", "frames.c"))
	p := rig.Start(t, "run", "--", program)
	p.AwaitLog("gets only the clock page: it is linked statically")
	rig.Eventually(t, "a frame", func() bool { return strings.Contains(p.Stdout(), "tick ") })
	p.Signal(os.Interrupt)
	if p.Wait() != 130 {
		t.Errorf("status %d", p.Wait())
	}
}
