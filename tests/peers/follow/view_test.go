//go:build peers && linux

// Package follow_test puts the real FlightGear on a rig, launched and over telnet.
package follow_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const logProtocol = `<PropertyList><generic><output>
<var_separator>,</var_separator><line_separator>newline</line_separator>
<chunk><node>/sim/time/steady-clock-sec</node><type>double</type><format>%.9f</format></chunk>
<chunk><node>/sim/time/dt-remainder-sec</node><type>double</type><format>%.9f</format></chunk>
<chunk><node>/sim/time/elapsed-sec</node><type>double</type><format>%.9f</format></chunk>
<chunk><node>/sim/time/mp-clock-sec</node><type>double</type><format>%.9f</format></chunk>
<chunk><node>/sim/freeze/clock</node><type>double</type><format>%g</format></chunk>
<chunk><node>/sim/time/gmt</node><type>string</type><format>%s</format></chunk>
</output></generic></PropertyList>`

// A view is a FlightGear that logs each of its frames to a file, which needs no port.
type view struct {
	t      testing.TB
	dir    string
	frames []frame
	parsed int
}

type frame struct {
	steady, remainder, elapsed, mp float64
	frozen                         bool
	date                           time.Time
}

func newView(t testing.TB) *view {
	v := &view{t: t, dir: t.TempDir()}
	check(t, os.Mkdir(filepath.Join(v.dir, "Protocol"), 0o700))
	check(t, os.WriteFile(filepath.Join(v.dir, "Protocol", "log.xml"), []byte(logProtocol), 0o600))
	return v
}

func (v *view) options(more ...string) []string {
	return append(more, "--data="+v.dir, "--generic=file,out,10000,"+v.dir+"/frames,log")
}

// launch starts a session that launches the view. The session's first arguments are its flags.
func (v *view) launch(on syncrig.Machine, flags []string, options ...string) *syncrig.Session {
	// FlightGear's stdout must stay out of the records, and it must not outlive a session that is killed.
	wrappers := []string{"--", "sh", "-c", `exec "$@" >&2`, "sh", "setpriv", "--pdeathsig", "KILL"}
	s := on.Start(v.t, slices.Concat(flags, wrappers, rig.FlightGearLine(v.t, on, v.options(options...)...))...)
	v.t.Cleanup(func() {
		if !s.Exited() {
			s.Signal(syscall.SIGTERM)
			s.Wait()
		}
	})
	return s
}

// log returns the frames so far.
func (v *view) log() []frame {
	v.t.Helper()
	text, err := os.ReadFile(v.dir + "/frames")
	check(v.t, err)
	for line := range strings.Lines(string(text[v.parsed:])) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		fields := strings.Split(strings.TrimSpace(line), ",")
		var x [5]float64
		for i := range x {
			x[i], err = strconv.ParseFloat(fields[i], 64)
			check(v.t, err)
		}
		date, err := time.Parse("2006-01-02T15:04:05", fields[5])
		check(v.t, err)
		v.frames, v.parsed = append(v.frames, frame{x[0], x[1], x[2], x[3], x[4] != 0, date}), v.parsed+len(line)
	}
	return v.frames
}

// await returns the newest frame once it is later than the call and passes a check.
func (v *view) await(what string, good func(frame) bool) (last frame) {
	v.t.Helper()
	before := len(v.log())
	rig.Eventually(v.t, what, func() bool {
		frames := v.log()
		last = frames[len(frames)-1]
		return len(frames) > before && good(last)
	})
	return last
}

// next returns the next n frames.
func (v *view) next(n int) []frame {
	v.t.Helper()
	before := len(v.log())
	rig.Eventually(v.t, "FlightGear's frames", func() bool { return len(v.log()) >= before+n })
	return v.frames[before : before+n]
}

// settled waits until FlightGear has stood frozen for half a second of frames.
func (v *view) settled() frame {
	v.t.Helper()
	before := len(v.log())
	return v.await("FlightGear to stand still", func(last frame) bool {
		moved := func(f frame) bool { return !f.frozen || f.elapsed != last.elapsed }
		return len(v.frames) > before+30 && !slices.ContainsFunc(v.frames[len(v.frames)-30:], moved)
	})
}

// linkOf returns a property of a session's link to FlightGear.
func linkOf(s *syncrig.Session, name string) string {
	row := "/sim/time/links/link"
	for i := 1; s.Do("get", row+"/kind") != "flightgear"; i++ {
		row = "/sim/time/links/link[" + strconv.Itoa(i) + "]"
	}
	return s.Do("get", row+"/"+name)
}

func awaitUp(t testing.TB, s *syncrig.Session) {
	t.Helper()
	// Building the navigation cache on a busy machine takes longer than Patience.
	for deadline := time.Now().Add(5 * rig.Patience); linkOf(s, "state") != "up"; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatal("FlightGear's link is not up: ", linkOf(s, "detail"))
		}
	}
}

// tickOf returns the tick of a 120 Hz grid that is nearest to a frame, and how far off it is in seconds.
func tickOf(f frame) (tick int64, off float64) {
	nearest := math.Round(f.steady * 120)
	return int64(nearest), math.Abs(f.steady - nearest/120)
}

// percentOnTicks returns the share of frames that are on the frame ticks of a 60 Hz rig.
func percentOnTicks(frames []frame) float64 {
	hits := 0
	for _, f := range frames {
		if tick, off := tickOf(f); tick%2 == 0 && off < 1e-6 {
			hits++
		}
	}
	return 100 * float64(hits) / float64(len(frames))
}

// stall stops a process for a second and a half.
func stall(t testing.TB, pid int) {
	check(t, syscall.Kill(pid, syscall.SIGSTOP))
	time.Sleep(1500 * time.Millisecond)
	check(t, syscall.Kill(pid, syscall.SIGCONT))
}

func launchedPID(t testing.TB, s *syncrig.Session) int {
	pid, err := strconv.Atoi(s.AwaitLog(`launched .*pid=(\d+)`))
	check(t, err)
	return pid
}
