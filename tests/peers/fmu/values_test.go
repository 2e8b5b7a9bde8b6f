//go:build peers

package fmu_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestAConnectedInputIsSetDuringInitialization(t *testing.T) {
	plain, trim := tank{}.build(t), tank{flags: "-DTRIM"}.build(t)
	// The chain runs against the order of the names, and ends in a model that starts in equilibrium.
	rows := start(t, "--fast --sim-sec 1 --fmu c=%s --fmu b=%s --fmu a=%[2]s --prop /fmu/c/u=50 "+
		"--connect /fmu/c/echo=/fmu/b/u --connect /fmu/b/level=/fmu/a/u --record /fmu/a/level --record /fmu/a/time",
		plain, trim).ends(0).rows()
	for _, r := range rows {
		if r.number("/fmu/a/level") != 50 {
			t.Fatalf("a record is %v", r)
		}
	}
	if len(rows) < 120 {
		t.Errorf("there are %d records", len(rows))
	}
}

func TestAnInputCountsWheneverTheFMUTakesItsStartValue(t *testing.T) {
	source := "--fmu s=" + tank{}.build(t) + " --prop /fmu/s/u=50 --connect /fmu/s/echo=/fmu/t/u"
	for flags, level := range map[string]float64{"-DEARLY": 100, "-DSTRICT -DTRIM": 50} {
		file := tank{flags: flags}.build(t)
		for _, input := range []string{"--prop /fmu/t/u=50", source} {
			start(t, "--fast --sim-sec 1 --record /fmu/t/level --fmu t=%s %s", file, input).
				last(map[string]float64{"/fmu/t/level": level})
		}
	}
}

var fixedStep = tank{
	flags: "-DFIXED=0.01", cosim: `canHandleVariableCommunicationStepSize="false"`, experiment: `stepSize="0.01"`,
}

func TestAnFMUWithOneFixedStepGetsThatStep(t *testing.T) {
	flags := "--fast --prop /fmu/t/u=1 --sim-sec 10 --record /fmu/t/level --fmu t=" + fixedStep.build(t)
	for rate, steps := range map[string]float64{
		"": 1000, "--model-hz 300": 3000, "--model-hz 25": 250, "--model-hz 120 --fmu-period t=50ms": 1200,
	} {
		start(t, "%s %s", flags, rate).last(map[string]float64{"/fmu/t/level": 10, "sim_sec": 10, "step": steps})
	}
	for _, rate := range []string{"--model-hz 120", "--group 0"} {
		start(t, "%s %s", flags, rate).ends(2, "fixed step of 0.01 s does not fit", "give --model-hz 100")
	}
}

func TestAConnectionConvertsUnits(t *testing.T) {
	connect := func(from, to string) *session {
		return start(t, "--fast --fmu s=%s --fmu t=%s --prop /fmu/s/u=1000 --connect /fmu/s/echo=/fmu/t/u --steps 2 "+
			"--record /fmu/t/echo", tank{unit: from}.build(t), tank{unit: to}.build(t))
	}
	connect("ft", "m").last(map[string]float64{"/fmu/t/echo": 304.8})
	// The description names these units, and does not define them.
	connect("km", "m").last(map[string]float64{"/fmu/t/echo": 1e6})
	connect("degR", "K").last(map[string]float64{"/fmu/t/echo": 5000.0 / 9})
	connect("K", "degC").last(map[string]float64{"/fmu/t/echo": 726.85})
	connect("ft", "K").ends(2, "a value in ft cannot be converted to K")
}

func TestAnFMUIsToldAStopTimeThatIsKnown(t *testing.T) {
	flags := "--record /fmu/t/stop --fast --fmu t=" + tank{flags: "-DNEED_STOP"}.build(t)
	for length, stop := range map[string]float64{
		"--sim-sec 1": 1, "--model-hz 10 --steps 3": 0.3, "--model-hz 100 --steps 10 --fmu-period t=4": 0.12,
	} {
		start(t, "%s %s", flags, length).last(map[string]float64{"/fmu/t/stop": stop})
	}
	start(t, "%s", flags).ends(2, "before the first step", "there is no stop time")
}

func TestAnFMUStartsAtItsDefaultExperimentsTime(t *testing.T) {
	late := "--record /fmu/t --fmu t=" + tank{experiment: `startTime="20" stopTime="21"`}.build(t)
	// Sim time begins there too, unless something else begins at 0.
	for others, sim := range map[string]float64{
		"": 20.5, "--group 0": 0.5, "--fmu u=" + tank{}.build(t): 0.5, "--model-hz 12 --fmu-period t=6": 20.5,
		"--model-hz 12.02": 7 / 12.02,
	} {
		end := 20 + math.Mod(sim, 20)
		start(t, "--fast --sim-sec 0.5 %s %s", late, others).
			last(map[string]float64{"sim_sec": sim, "/fmu/t/time": end, "/fmu/t/stop": end})
	}

	s := start(t, "--telnet 0 --model-hz 100 %s", late)
	first := s.firstRun()
	for i, command := range []string{"reset", "reset --to 5", "pause"} {
		r, want := s.awaitRun(first+float64(i), 2)[0], []float64{20, 20, 5}[i]
		if r.number("sim_sec") != want || r.number("/fmu/t/time") != want {
			t.Errorf("run %d starts with %v, not at %v s", i, r, want)
		}
		s.tell(strings.Fields(command)...)
	}
}

func TestAResetGivesEveryInputAndRowItsStartValueAgain(t *testing.T) {
	// The first FMU's source has no value until the user gives it one. The second is slow.
	s := start(t, "--telnet 0 --fmu a=%s --fmu b=%[1]s --fmu-period b=10 --prop /fmu/a/u=3 --prop /fmu/b/u=2 "+
		"--participants 0 --connect /lever=/fmu/a/u --record /fmu/a/level --record /fmu/b/level", tank{}.build(t))
	first := s.firstRun()
	want := s.awaitRun(first, 30)
	s.tell("set", "/lever", "7")
	s.tell("set", "/fmu/b/u", "5")
	s.awaitValue("/fmu/a/echo", "7")
	s.awaitValue("/fmu/b/echo", "5")
	s.tell("reset")
	for i, r := range s.awaitRun(first+1, 30) {
		for _, path := range []string{"/fmu/a/level", "/fmu/b/level"} {
			if r[path] != want[i][path] {
				t.Fatalf("run 1 has %v, and run 0 %v", r, want[i])
			}
		}
	}
	if a, b := want[29].number("/fmu/a/level"), want[29].number("/fmu/b/level"); math.Abs(a-0.75)+math.Abs(b-0.5) > 1e-9 {
		t.Errorf("the levels are %v and %v after 0.25 s", a, b)
	}
}

func TestShowHasTheTimes(t *testing.T) {
	late := fixedStep
	late.experiment += ` startTime="20" stopTime="21"`
	shown := rig.Run(t, "", "fmu", "show", late.build(t))
	const want = "start time 20 s, default stop time 21 s, fixed step 0.01 s"
	if shown.Wait() != 0 || !strings.Contains(shown.Stdout(), want) {
		t.Error(shown.Stdout())
	}
}

const eventsDescription = `<fmiModelDescription fmiVersion="3.0" modelName="Events" instantiationToken="{1}">
<CoSimulation modelIdentifier="Events" hasEventMode="true" canHandleVariableCommunicationStepSize="true"/>
<ModelVariables>
<Float64 name="gear" valueReference="0" causality="input" variability="discrete" start="0"/>
<Float64 name="shifts" valueReference="1" causality="output"/>
<Float64 name="alarms" valueReference="2" causality="output"/>
<Float64 name="bounces" valueReference="3" causality="output"/>
<Float64 name="samples" valueReference="4" causality="output"/>
<Float64 name="timeouts" valueReference="5" causality="output"/>
%s
</ModelVariables>
</fmiModelDescription>`

func TestAnFMUThatNeedsEventModeGetsEachEventAtItsTime(t *testing.T) {
	const clocks = `<Clock name="sample" valueReference="6" causality="input" intervalVariability="constant"
		intervalDecimal="0.03" shiftDecimal="0.01"/>
		<Clock name="timeout" valueReference="7" causality="input" intervalVariability="countdown"/>`
	folder := t.TempDir()
	compileInto(t, folder, "binaries/x86_64-linux/Events.so", "testdata/events.c")
	for clocks, ticks := range map[string][2]float64{"": {0, 0}, clocks: {67, 7}} {
		check(t, os.WriteFile(folder+"/modelDescription.xml", fmt.Appendf(nil, eventsDescription, clocks), 0o600))
		// Most events fall within a step. The gear follows the bounces, a step later.
		start(t, "--fast --model-hz 7 --sim-sec 2 --fmu m=%s --connect /fmu/m/bounces=/fmu/m/gear --record /fmu/m",
			packFolder(t, folder)).last(map[string]float64{
			"/fmu/m/alarms": 8, "/fmu/m/bounces": 5, "/fmu/m/shifts": 4,
			"/fmu/m/samples": ticks[0], "/fmu/m/timeouts": ticks[1],
		})
	}
}

func TestAModelThatReadsSimTimeGetsThatOfItsStep(t *testing.T) {
	for _, pace := range []string{"--fast", "--prop /sim/speed-up=3"} {
		start(t, "%s --fmu t=%s --model-hz 100 --steps 100 --connect /sim/time/elapsed-sec=/fmu/t/u --record /fmu/t",
			pace, tank{}.build(t)).last(map[string]float64{"/fmu/t/u": 1, "/fmu/t/level": 0.495})
	}
}
