//go:build peers && linux

package jsbsim_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/tests/rig"
)

// ourSteps waits for a run that wrote its records to stdout, and sums their steps.
func ourSteps(t *testing.T, run *rig.Process) (steps int) {
	t.Helper()
	if status := run.Wait(); status != 0 {
		t.Fatalf("exit status %d", status)
	}
	for line := range strings.Lines(run.Stdout()) {
		var record struct {
			Steps int `json:"sim_steps"`
		}
		check(t, json.Unmarshal([]byte(line), &record))
		steps += record.Steps
	}
	return steps
}

func TestItsCountEqualsOurs(t *testing.T) {
	for _, args := range []string{
		"--frames 30", "--frames 2", "--frames 20 --prop /sim/speed-up=37.7", "--frames 20 --fast",
		"--duration 300ms --late hold",
		"--steps 1001 --fast", "--sim-sec 0.25 --config jsbsim",
	} {
		p := recorded(t).launch()
		run := p.fgtime(append(strings.Fields(args), "--out", "-")...)
		steps := ourSteps(t, run)
		if rows, frame := len(p.finalRows()), run.AwaitLog(`JSBSim is held .*frame=(\d+)`); rows != steps ||
			frame != strconv.Itoa(steps+1) {
			t.Errorf("%s: we made %d steps; JSBSim wrote %d rows and is at frame %s", args, steps, rows, frame)
		}
	}
}

func TestASignalLeavesItHeldAtOurStep(t *testing.T) {
	p := recorded(t).launch()
	run := p.fgtime("--fast", "--out", "-")
	rig.Eventually(t, "some steps", func() bool { return len(p.rows()) > 500 })
	run.Signal(syscall.SIGTERM)
	if steps, rows := ourSteps(t, run), len(p.finalRows()); rows != steps {
		t.Errorf("we made %d steps, and JSBSim %d", steps, rows)
	}
}

func TestItsTrajectoryIsThatOfAnUninterruptedRun(t *testing.T) {
	const steps = 1200
	// Both start with --suspend, whose release runs the control system once more.
	alone := recorded(t, ` action="BLOCKING_INPUT"`, "").launch("--end=11")
	conn, err := net.Dial("tcp", alone.address)
	check(t, err)
	defer conn.Close()
	fmt.Fprintln(conn, "resume")
	alone.Wait()
	want := afterStart(alone.rows())[:steps]

	p := recorded(t).launch()
	s := session.New()
	set := func(path, value string) { check(t, s.Tree().Set(path, props.Untyped(value))) }
	set("/sim/time/jsbsim/address", p.address)
	set("/sim/time/stepped/end-after-steps", strconv.Itoa(steps))
	set("/sim/time/stepped/end-wait-sec", "60")
	check(t, s.Start(t.Context(), session.Options{}))
	changes := map[int64]string{
		5: "/sim/freeze/clock=true", 10: "/sim/time/single-step=3", 40: "/sim/freeze/clock=false",
		45: "/sim/speed-up=0.3", 55: "/sim/speed-up=9", 65: "/sim/time/stepped/fast=true",
	}
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	for f := range s.Frames(ctx) {
		if path, value, ok := strings.Cut(changes[f.Number], "="); ok {
			set(path, value)
		}
	}
	check(t, s.Close())
	if got := p.finalRows(); !slices.Equal(got, want) {
		t.Errorf("%d rows that end with\n%s, want %d that end with\n%s", len(got), got[len(got)-1], len(want),
			want[steps-1])
	}
}

// fly is a participant that steers the rocket to 10,100 ft.
func fly(t *testing.T, address string) {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	check(t, err)
	defer conn.Close()
	fmt.Fprintln(conn, "join 1 name=pilot period=3 get=/height,/sink set=/throttle")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		var step, tick, instant int64
		var sim, dt, height, sink float64
		if _, err := fmt.Sscanf(lines.Text(), "step %d %g %g %d %d %g %g", &step, &sim, &dt, &tick, &instant, &height,
			&sink); err == nil {
			fmt.Fprintln(conn, "done", step, 0.5+0.004*(10_100-height)+0.015*sink)
		}
	}
}

func TestAClosedLoopGivesOneResultAtAnySpeed(t *testing.T) {
	var first []string
	for _, mode := range []string{"--fast", "--late hold --prop /sim/speed-up=23"} {
		p := recorded(t).launch()
		run := p.fgtime(strings.Fields(mode + " --participants 0 --wait-for 1 --sim-sec 40 --out -" +
			" --jsbsim-get /height=position/h-sl-ft --jsbsim-get /sink=velocities/v-down-fps" +
			" --jsbsim-set rocket/throttle=/throttle")...)
		fly(t, run.Address("participants"))
		steps, rows := ourSteps(t, run), p.finalRows()
		if first == nil {
			first = rows
		}
		height, err := strconv.ParseFloat(run.AwaitLog(`/height=(\S+)`), 64)
		if err != nil || height < 10_095 || height > 10_105 || steps != 4800 || !slices.Equal(rows, first) {
			t.Errorf("%s: %v ft after %d steps; the last row is %s, and was %s", mode, height, steps, rows[len(rows)-1],
				first[len(first)-1])
		}
	}
}

func TestItMayComeLateAndRestartOnItsPort(t *testing.T) {
	p := recorded(t)
	run := p.fgtime("--out", "-", "--telnet", "0")
	run.AwaitLog(`link waiting`)
	p.run("--suspend")
	hasFlown := func() bool {
		_, err := os.Stat(p.root + "/trajectory.csv")
		return err == nil && len(p.rows()) > 20
	}
	rig.Eventually(t, "the first JSBSim's steps", hasFlown)
	p.Signal(os.Kill)
	p.Wait()
	run.AwaitLog(`sim time waits for a lost model`)
	check(t, os.Remove(p.root+"/trajectory.csv"))
	p.run("--suspend")
	run.AwaitLog(`(?s)link up.*link up`)
	// The new one has not the lost one's state, so it joins this run only if the user says so.
	if hasFlown() {
		t.Error("the second JSBSim has gone on with the first one's run")
	}
	control(t, run, "resume --without jsbsim")
	rig.Eventually(t, "the second JSBSim's steps", hasFlown)
	run.Signal(os.Interrupt)
	ours, rows := ourSteps(t, run), len(p.finalRows())
	if given := run.AwaitLog(`JSBSim is held .*steps=(\d+)`); given != strconv.Itoa(rows) || rows >= ours {
		t.Errorf("of our %d steps it was given %s, and made %d", ours, given, rows)
	}

	// The next run finds the port free too.
	p.Signal(os.Kill)
	p.Wait()
	if steps := ourSteps(t, p.launch().fgtime("--steps", "5", "--out", "-")); len(p.finalRows()) != steps {
		t.Errorf("a third JSBSim made %d steps of %d", len(p.finalRows()), steps)
	}
}

func TestAStoppedJSBSimHoldsSimTime(t *testing.T) {
	p := recorded(t).launch()
	run := p.fgtime("--late", "hold", "--out", "-")
	rig.Eventually(t, "some steps", func() bool { return len(p.rows()) > 10 })
	p.Signal(syscall.SIGSTOP)
	run.AwaitLog(`sim time is waiting for=jsbsim`)
	p.Signal(syscall.SIGCONT)
	run.AwaitLog(`sim time goes on`)
	run.Signal(os.Interrupt)
	if steps, rows := ourSteps(t, run), len(p.finalRows()); rows != steps {
		t.Errorf("we made %d steps, and JSBSim %d", steps, rows)
	}
}

func TestOtherRatesWork(t *testing.T) {
	for _, rate := range []string{"1", "59.94", "1000"} {
		p := prepare(t).launch("--simulation-rate=" + rate)
		run := p.fgtime("--model-hz", rate, "--steps", "1", "--out", "-")
		if steps := ourSteps(t, run); steps != 1 || run.AwaitLog(`JSBSim is held frame=(\d+)`) != "2" {
			t.Errorf("%s Hz: %s", rate, run.Stderr())
		}
	}
}

func TestWrongSetUpsAreNamed(t *testing.T) {
	for args, reason := range map[string]string{
		"--model-hz 240":                           "start it with --simulation-rate=240",
		"--jsbsim-get position/typo":               "has no property position/typo",
		"--jsbsim-set velocities/h-dot-fps=/climb": "velocities/h-dot-fps is read-only",
		"--jsbsim-set simulation/dt=/dt":           "simulation/dt is read-only",
		"--jsbsim-set position":                    "has no property position:",
	} {
		run := prepare(t).launch().fgtime(strings.Fields(args + " --frames 5")...)
		if run.Wait() != 2 || !strings.Contains(run.Stderr(), reason) {
			t.Errorf("%s ended with %d: %s", args, run.Wait(), run.Stderr())
		}
	}
	p := recorded(t, ` action="BLOCKING_INPUT"`, "").launch()
	run := p.fgtime("--fast", "--steps", "100000")
	if run.Wait() != 1 || !strings.Contains(run.Stderr(), `needs action="BLOCKING_INPUT"`) {
		t.Errorf("without blocking input it ended with %d: %s", run.Wait(), run.Stderr())
	}
	p.finalRows()
}

func TestThePositionIsGoodToACentimetre(t *testing.T) {
	const steps = 600
	// JSBSim's own CSV has every digit.
	p := prepare(t, "</fdm_config>", `<output name="trajectory.csv" type="CSV" rate="120">
		<property>position/lat-geod-deg</property><property>position/long-gc-deg</property>
		<property>position/h-sl-ft</property></output></fdm_config>`)
	p.startOverSanFrancisco()
	run := p.launch().fgtime("--config", "jsbsim", "--participants", "0", "--wait-for", "1", "--fast", "--steps",
		fmt.Sprint(steps))
	conn, err := net.Dial("tcp", run.Address("participants"))
	check(t, err)
	defer conn.Close()
	fmt.Fprintln(conn, "join 1 name=view get=/position/latitude-deg,/position/longitude-deg,/position/altitude-ft")
	var seen [][]string
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if words := strings.Fields(lines.Text()); words[0] == "step" {
			seen = append(seen, words[6:])
			fmt.Fprintln(conn, "done", words[1])
		}
	}
	rows, worst := p.finalRows(), 0.0
	if run.Wait() != 0 || len(seen) != steps {
		t.Fatalf("%d steps: %s", len(seen), run.Stderr())
	}
	for step, ours := range seen[1:] { // A step gets the outputs of the one before.
		for i, metres := range []float64{111_000, 88_300, 0.3048} {
			got, _ := strconv.ParseFloat(ours[i], 64)
			want, err := strconv.ParseFloat(strings.Split(rows[step], ",")[i+1], 64)
			check(t, err)
			worst = max(worst, math.Abs(got-want)*metres)
		}
	}
	if t.Logf("the worst error is %.2f mm", worst*1000); worst > 0.01 {
		t.Fail()
	}
}

const fineSystem = `<system file="fgtime"/>`

func TestThePositionIsWholeIfWeStartJSBSimOrItsModelHasOurSystem(t *testing.T) {
	const degree, radian, foot = 111_000, 6.4e6, 0.3048
	metres := map[string]float64{
		"lat-geod-deg": degree, "lat-gc-deg": degree, "long-gc-deg": degree,
		"lat-geod-rad": radian, "lat-gc-rad": radian, "long-gc-rad": radian,
		"vrp-gc-latitude_deg": degree, "vrp-longitude_deg": degree, "vrp-radius-ft": foot,
		"h-sl-ft": foot, "h-sl-meters": 1, "geod-alt-ft": foot, "radius-to-vehicle-ft": foot,
		"ecef-x-ft": foot, "ecef-y-ft": foot, "ecef-z-ft": foot, "eci-x-ft": foot, "eci-y-ft": foot, "eci-z-ft": foot,
		"h-agl-ft": foot, "h-agl-km": 1000, "geod-alt-km": 1000, "terrain-elevation-asl-ft": foot,
		"distance-from-start-lat-mt": 1, "distance-from-start-lon-mt": 1, "distance-from-start-mag-mt": 1,
	}
	names := slices.Sorted(maps.Keys(metres))
	output := `<output name="trajectory.csv" type="CSV" rate="120">`
	args := strings.Fields("--fast --steps 240 --out-steps -")
	for _, name := range names {
		output += "<property>position/" + name + "</property>"
		args = append(args, "--jsbsim-get", "/"+name+"=position/"+name, "--record", "/"+name)
	}
	for _, system := range []string{"", fineSystem} {
		p := prepare(t, fineSystem, system, "</fdm_config>", output+"</output></fdm_config>")
		p.startOverSanFrancisco()
		args := args
		if system == "" {
			args = append(args, "--jsbsim-command", p.command())
		} else {
			p.launch()
		}
		run := p.fgtime(args...)
		if run.Wait() != 0 {
			t.Fatalf("the status is %d", run.Wait())
		}
		if system != "" {
			p.awaitHold()
		}
		ours, theirs := strings.Split(strings.TrimSpace(run.Stdout()), "\n")[1:], afterStart(p.rows())
		if len(ours) != 240 {
			t.Fatalf("there are %d records", len(ours))
		}
		for step, line := range ours {
			var got map[string]float64
			check(t, json.Unmarshal([]byte(line), &got))
			for i, name := range names {
				row := theirs[step]
				// JSBSim works these out after it has read its socket.
				if strings.HasPrefix(name, "vrp-") || strings.HasPrefix(name, "distance-") {
					row = theirs[max(step-1, 0)]
				}
				want, err := strconv.ParseFloat(strings.Split(row, ",")[i+1], 64)
				if err != nil || math.Abs(got["/"+name]-want)*metres[name] > 0.001 {
					t.Fatalf("in step %d, %s is %v, and %v in JSBSim", step+1, name, got["/"+name], want)
				}
			}
		}
	}
}

func TestAPositionThatCannotBeHadWholeIsRefused(t *testing.T) {
	p := prepare(t, fineSystem, "")
	for _, run := range []*rig.Process{
		prepare(t, fineSystem, "").launch().fgtime("--config", "jsbsim", "--steps", "5"),
		// This shell drops the argument that fgtime adds.
		p.fgtime("--config", "jsbsim", "--steps", "5", "--jsbsim-command",
			`sh -c "`+strings.ReplaceAll(p.command(), `"`, "'")+`"`),
	} {
		if run.Wait() == 0 || !strings.Contains(run.Stderr(), "only 6 digits of position/lat-geod-deg") {
			t.Errorf("the status is %d: %s", run.Wait(), run.Stderr())
		}
	}
}

func TestAJSBSimThatRanByItselfIsRefused(t *testing.T) {
	p := prepare(t)
	run := p.fgtime("--steps", "5", "--jsbsim-command", strings.TrimSuffix(p.command(), "--suspend"))
	if run.Wait() == 0 || !strings.Contains(run.Stderr(), "would go on with an earlier flight") {
		t.Errorf("the status is %d: %s", run.Wait(), run.Stderr())
	}
}

func (p *peer) startOverSanFrancisco() {
	p.t.Helper()
	check(p.t, os.WriteFile(p.root+"/aircraft/rocket/start.xml", []byte(`<initialize>
		<latitude unit="DEG">37.6188888</latitude><longitude unit="DEG">-122.3750123</longitude>
		<altitude unit="FT">41234.567</altitude>
		<ubody unit="FT/SEC">900</ubody><psi unit="DEG">250</psi></initialize>`), 0o600))
}
