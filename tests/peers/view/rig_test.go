//go:build peers && linux

// Package view_test shows a real JSBSim in real FlightGears.
package view_test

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

func write(t testing.TB, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

// jsbsim returns the command for a rocket that climbs at full throttle from 10,000 ft above 10° N 30° W.
// Within seconds its drag gives it a steady 240 ft/s.
func jsbsim(t testing.TB, edit *strings.Replacer) []string {
	root := t.TempDir()
	check(t, os.CopyFS(root, os.DirFS(filepath.Join(rig.Root(t), "examples", "jsbsim"))))
	model, err := os.ReadFile(root + "/aircraft/rocket/rocket.xml")
	check(t, err)
	write(t, root+"/aircraft/rocket/rocket.xml", edit.Replace(strings.Replace(string(model), `value="0.5"`, `value="1"`, 1)))
	write(t, root+"/aircraft/rocket/start.xml", `<initialize name="start"><altitude unit="FT">10000</altitude>
<latitude unit="DEG">10</latitude><longitude unit="DEG">-30</longitude><psi unit="DEG">70</psi>
<vdown unit="FT/SEC">-200</vdown></initialize>`)
	return []string{"/usr/games/JSBSim", "--root=" + root, "--aircraft=rocket", "--initfile=start"}
}

// A frame is what a log has of one. Its fields are in the order of logged.
type frame struct{ steady, remainder, altitude, longitude, sim, startLongitude, rpm, heard float64 }

var logged = []string{
	"/sim/time/steady-clock-sec", "/sim/time/dt-remainder-sec", "/position/altitude-ft", "/position/longitude-deg",
	"/sim/time/view/sim-sec", "/sim/presets/longitude-deg", "/engines/engine[1]/rpm", "/test/heard",
}

func (f frame) tick() int64 { return int64(math.Round(f.steady * 120)) }

// onTime reports whether a frame began within a millisecond of a frame tick of the rig.
func (f frame) onTime() bool { return f.tick()%2 == 0 && f.remainder < 0.001 }

// A log is a generic output to a file, from FlightGear or from a session.
type log struct {
	t      testing.TB
	dir    string
	frames []frame
	parsed int
}

func newLog(t testing.TB) *log {
	l, chunks := &log{t: t, dir: t.TempDir()}, ""
	for _, path := range logged {
		chunks += "<chunk><node>" + path + "</node><type>double</type><format>%.9f</format></chunk>\n"
	}
	write(t, l.dir+"/Protocol/log.xml", "<PropertyList><generic><output><var_separator>,</var_separator>"+
		"<line_separator>newline</line_separator>\n"+chunks+"</output></generic></PropertyList>")
	return l
}

func (l *log) flag() string {
	return "--generic=file,out,60," + l.dir + "/frames," + l.dir + "/Protocol/log"
}

// read returns the frames so far.
func (l *log) read() []frame {
	l.t.Helper()
	text, _ := os.ReadFile(l.dir + "/frames") // It is not there before the first frame.
	for line := range strings.Lines(string(text[l.parsed:])) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		var x []float64
		for field := range strings.SplitSeq(strings.TrimSpace(line), ",") {
			number, err := strconv.ParseFloat(field, 64)
			check(l.t, err)
			x = append(x, number)
		}
		l.frames, l.parsed = append(l.frames, frame{x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]}), l.parsed+len(line)
	}
	return l.frames
}

// next returns the next n frames.
func (l *log) next(n int) []frame {
	l.t.Helper()
	before := len(l.read())
	rig.Eventually(l.t, "frames", func() bool {
		time.Sleep(100 * time.Millisecond) // Reading all the time would take a core.
		return len(l.read()) >= before+n
	})
	return l.frames[before : before+n]
}

// await returns the newest frame once it passes a check.
func (l *log) await(what string, good func(frame) bool) (last frame) {
	l.t.Helper()
	defer func() {
		if l.t.Failed() {
			l.t.Logf("the last frame in %s was %+v", l.dir, last)
		}
	}()
	rig.Eventually(l.t, what, func() bool {
		last = l.next(1)[0]
		return good(last)
	})
	return last
}

// script lets a test speak to FlightGear through a viewed text.
const script = `<PropertyList><nasal><test><script>
setlistener("/test/text", func(node) {
  if (node.getValue() == "it's 1, 2; 3") setprop("/test/heard", 1);
  if (node.getValue() == "exit") fgcommand("exit");
});
</script></test></nasal></PropertyList>`

const savedSettings = `<?xml version="1.0"?>
<PropertyList><sim><frame-rate-throttle-hz type="double">25</frame-rate-throttle-hz></sim></PropertyList>`

// A view is a session with a FlightGear, which is launched as a user would: with no place, and saving its settings.
type view struct {
	*syncrig.Session
	*log
	settings string
}

func launch(t testing.TB, on syncrig.Machine, flags []string, options ...string) *view {
	v := &view{log: newLog(t)}
	write(t, v.dir+"/script.xml", script)
	line := rig.FlightGearLine(t, on, append(options, "--data="+v.dir, "--config="+v.dir+"/script.xml")...)
	line = slices.DeleteFunc(line, func(arg string) bool {
		name, value, _ := strings.Cut(arg, "=")
		if name == "FG_HOME" {
			v.settings = value + "/autosave_2020_3.xml"
		}
		return slices.Contains(strings.Fields("--lat --lon --altitude --ignore-autosave --disable-save-on-exit "+
			"--prop:double:/sim/frame-rate-throttle-hz"), name)
	})
	write(t, v.settings, savedSettings)
	// FlightGear serves its channels in order, so only a log after fgtime's feed has what a frame draws.
	wrapper := `exec "$@" --generic=file,out,10000,` + v.dir + `/frames,log >&2`
	// FlightGear's stdout must stay out of the records, and it must not outlive a session that is killed.
	v.Session = on.Start(t, slices.Concat(flags, strings.Fields("--view /position --view /orientation --view /test --"),
		[]string{"sh", "-c", wrapper, "sh", "setpriv", "--pdeathsig", "KILL"}, line)...)
	t.Cleanup(func() {
		if !v.Exited() {
			v.Signal(syscall.SIGTERM)
			v.Wait()
		}
	})
	v.Next()
	return v
}

// linkOf returns a property of a session's link of some kind.
func linkOf(s *syncrig.Session, kind, name string) string {
	row := "/sim/time/links/link"
	for i := 1; s.Do("get", row+"/kind") != kind; i++ {
		row = "/sim/time/links/link[" + strconv.Itoa(i) + "]"
	}
	return s.Do("get", row+"/"+name)
}

func number(t testing.TB, text string) float64 {
	t.Helper()
	x, err := strconv.ParseFloat(text, 64)
	check(t, err)
	return x
}

func (v *view) awaitUp() {
	// Building the navigation cache on a busy machine takes longer than Patience.
	for deadline := time.Now().Add(5 * rig.Patience); linkOf(v.Session, "flightgear", "state") != "up"; {
		if time.Sleep(time.Second); time.Now().After(deadline) {
			v.t.Fatal("FlightGear's link is not up: ", linkOf(v.Session, "flightgear", "detail"))
		}
	}
}

// A cockpit is two machines with a view each. The first also steps JSBSim, and shares it with the second.
type cockpit struct {
	*wire
	own, remote *view
	// output is a generic output beside the remote view.
	output *log
}

func modelFlags(t testing.TB) []string {
	command := strings.Join(append(jsbsim(t, strings.NewReplacer()), "--suspend"), " ")
	return []string{"--config", "jsbsim", "--jsbsim-command", command, "--prop", "/test/text=none"}
}

// newCockpit returns a paused rig. options are for the remote FlightGear.
func newCockpit(t testing.TB, options ...string) *cockpit {
	c := &cockpit{wire: newWire(t), output: newLog(t)}
	group := []string{"--group", "0.0.0.0:7946", "--key-file", rig.File(t, "rig.key", rig.Run(t, "", "keygen").Stdout())}
	c.own = launch(t, c.machines[0], slices.Concat(group, modelFlags(t),
		strings.Fields("--prop /sim/freeze/clock=true --share /position --share /orientation --share /test")))
	c.remote = launch(t, c.machines[1], append(group, "--join", "10.77.0.1:7946", c.output.flag()), options...)
	c.own.awaitUp()
	c.remote.awaitUp()
	return c
}

func (c *cockpit) setDelay(ms string) {
	c.own.Do("set", "/sim/time/view/delay-ms", ms)
	c.remote.Do("set", "/sim/time/view/delay-ms", ms)
}

// roughness counts the frames that were on time, as was the one before, and those of them that repeated or skipped.
// Such a frame moved under half or over one and a half times as far as those around it.
func roughness(frames []frame) (judged, rough int) {
	var moves []float64
	for i, f := range frames[1:] {
		if before := frames[i]; f.onTime() && before.onTime() && f.tick()-before.tick() == 2 {
			moves = append(moves, f.altitude-before.altitude)
		}
	}
	for i, move := range moves {
		around := slices.Sorted(slices.Values(moves[max(0, i-15):min(i+16, len(moves))]))
		if usual := around[len(around)/2]; move <= usual/2 || move >= usual*1.5 {
			rough++
		}
	}
	return len(moves), rough
}

func byTick(frames []frame) map[int64]frame {
	found := map[int64]frame{}
	for _, f := range frames {
		found[f.tick()] = f
	}
	return found
}

// samePlace allows a millionth of a foot for FlightGear's own rounding.
func (f frame) samePlace(other frame) bool {
	return math.Abs(f.altitude-other.altitude) <= 1e-6 && math.Abs(f.longitude-other.longitude) <= 2e-9
}

// disagreement counts the ticks on which both logs have an on-time frame, and those on which they show different places.
func disagreement(first, second []frame) (shared, different int) {
	others := byTick(first)
	for _, f := range second {
		if other, ok := others[f.tick()]; ok && f.onTime() && other.onTime() {
			shared++
			if !f.samePlace(other) {
				different++
			}
		}
	}
	return shared, different
}
