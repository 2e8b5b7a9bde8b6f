//go:build peers && linux

package view_test

import (
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// The shares of rough frames are the benchmark's to measure. A busy machine holds the model up now and then,
// so this test waits for stretches without a fault.
func TestTwoFlightGearsShowOneFlight(t *testing.T) {
	c := newCockpit(t, "--native-fdm=socket,in,120,127.0.0.1,5510,udp", "--native-fdm=socket,out,30,127.0.0.1,5511,udp")
	start := number(t, c.own.Do("get", "/position/altitude-ft"))
	for _, v := range []*view{c.own, c.remote} {
		f := v.await("the start", func(f frame) bool { return math.Abs(f.altitude-start) < 1e-4 })
		if math.Abs(f.startLongitude+30) > 1e-6 {
			t.Errorf("FlightGear started at the longitude %v", f.startLongitude)
		}
	}

	c.own.Do("resume")
	c.flies(t, "at first")
	c.faults.Store(&faults{loss: 0.02, jitter: 15 * time.Millisecond})
	c.setDelay("150")
	c.own.Do("speed", "0.3") // Speed 4 is left to the benchmark, since a busy machine cannot step JSBSim so fast.
	c.flies(t, "with loss and jitter")
	c.faults.Store(&faults{})

	c.own.Do("set", "/test/text", "it's 1, 2; 3")
	c.remote.await("a text", func(f frame) bool { return f.heard == 1 })
	c.own.Do("pause")
	c.settles(t)
	c.jumps(t, 1, "rewind", "--to", "1")
	c.jumps(t, 0, "reset")
	c.own.Do("resume")
	c.flies(t, "after the reset")
	c.own.Do("pause")
	c.settles(t)
	c.exchangesNativeFDM(t)

	c.own.Do("set", "/test/text", "exit")
	c.own.Do("step")
	for _, v := range []*view{c.remote, c.own} {
		v.Wait() // FlightGear often crashes at the very end.
		if saved, err := os.ReadFile(v.settings); err != nil || string(saved) != savedSettings {
			t.Errorf("FlightGear's saved settings have become %.300s (%v)", saved, err)
		}
	}
}

// flies waits until each view has drawn 50 frames in a row that climb, and are what the output sent on their ticks.
// A frame counts even if it began late, so this needs no idle machine.
func (c *cockpit) flies(t *testing.T, when string) {
	t.Helper()
	for _, v := range []*view{c.own, c.remote} {
		streak, before := 0, frame{}
		rig.Eventually(t, "a view that agrees with the output "+when, func() bool {
			drawn := v.next(30)
			c.output.next(1)
			sent := byTick(c.output.frames)
			for _, f := range drawn {
				if other, ok := sent[f.tick()]; ok && streak < 50 {
					if streak++; !f.samePlace(other) || f.altitude <= before.altitude {
						streak = 0
					}
					before = f
				}
			}
			return streak == 50
		})
	}
}

// settles waits until the views and the output show the paused step.
func (c *cockpit) settles(t *testing.T) {
	t.Helper()
	paused := c.own.Await("the pause", func(f syncrig.Frame) bool { return f.Paused })
	for _, l := range []*log{c.own.log, c.remote.log, c.output} {
		l.await("the paused step", func(f frame) bool {
			altitude := number(t, c.own.Do("get", "/position/altitude-ft"))
			return math.Abs(f.altitude-altitude) < 1e-4 && math.Abs(f.sim-c.own.Next().Sim) < 1.0/120 && f.sim >= paused.Sim-1.0/120
		})
	}
}

// jumps gives a paused rig a command that starts a new run at a sim time. The views must go there in one frame.
func (c *cockpit) jumps(t *testing.T, sim float64, command string, args ...string) {
	t.Helper()
	logs := []*log{c.own.log, c.remote.log, c.output}
	var from []int
	for _, l := range logs {
		from = append(from, len(l.read())-1)
	}
	c.own.Do(command, args...)
	for i, l := range logs {
		last := l.await("the "+command, func(f frame) bool {
			return f.sim == sim && math.Abs(f.altitude-number(t, c.own.Do("get", "/position/altitude-ft"))) < 1e-4 &&
				f.altitude < l.frames[from[i]].altitude-1
		})
		first := l.frames[from[i]]
		for _, f := range l.frames[from[i]:] {
			if math.Abs(f.altitude-first.altitude) > 1e-4 && math.Abs(f.altitude-last.altitude) > 1e-4 {
				t.Fatalf("at the %s, log %d has %+v between %+v and %+v", command, i, f, first, last)
			}
		}
	}
}

func (c *cockpit) exchangesNativeFDM(t *testing.T) {
	t.Helper()
	shown := c.remote.next(1)[0]
	reader := c.machines[1].Start(t, "--native-fdm", "socket,in,30,,5511,udp")
	defer reader.Kill()
	rig.Eventually(t, "FlightGear's packets", func() bool {
		return linkOf(reader, "native-fdm-in", "state") == "up"
	})
	for path, want := range map[string]float64{
		"/position/altitude-ft": shown.altitude, "/position/longitude-deg": shown.longitude,
		"/orientation/heading-deg": number(t, c.own.Do("get", "/orientation/heading-deg")),
	} {
		if got := number(t, reader.Do("get", path)); math.Abs(got-want) > 1e-3 {
			t.Errorf("FlightGear's packets give %s as %v, not %v", path, got, want)
		}
	}
	writer := c.machines[1].Start(t, "--native-fdm", "socket,out,30,,5510,udp", "--prop", "/engines/engine[1]/rpm=2400",
		"--prop", "/position/longitude-deg=-30", "--prop", "/position/latitude-deg=10")
	defer writer.Kill()
	c.remote.await("FlightGear to take our packets", func(f frame) bool { return f.rpm == 2400 })
}

// JSBSim sends 25 packets a second by its own clock, and nothing steps it.
func TestJSBSimsOwnPacketsFeedAViewOnAnotherMember(t *testing.T) {
	port, output := rig.FreePort(t, "udp"), newLog(t)
	key := rig.File(t, "rig.key", rig.Run(t, "", "keygen").Stdout())
	owner := syncrig.Start(t, "--group", "127.0.0.1:7946", "--key-file", key,
		"--native-fdm", "socket,in,25,,"+port+",udp", "--share", "/position")
	owner.Next()
	syncrig.Start(t, "--group", "127.0.0.1:7947", "--join", "127.0.0.1:7946", "--key-file", key,
		"--view", "/position", output.flag()).Next()
	command := append(jsbsim(t, strings.NewReplacer(`<input port="15137" action="BLOCKING_INPUT"/>`,
		`<output type="FLIGHTGEAR" name="localhost" port="`+port+`" protocol="UDP" rate="25"/>`)), "--realtime", "--nice")
	rig.StartCommand(t, exec.Command(command[0], command[1:]...))

	if f := output.await("the climb", func(f frame) bool { return f.altitude > 10200 }); math.Abs(f.longitude+30) > 0.01 {
		t.Errorf("the longitude is %v", f.longitude)
	}
	rig.Eventually(t, "an even climb", func() bool {
		judged, rough := roughness(output.next(150))
		t.Logf("%d of %d frames are rough", rough, judged)
		return judged >= 50 && rough == 0
	})
	climb := number(t, owner.Do("get", "/velocities/vertical-speed-fps"))
	if down := number(t, owner.Do("get", "/velocities/speed-down-fps")); climb < 150 || math.Abs(climb+down) > 20 {
		t.Errorf("it climbs at %v ft/s, and goes down at %v", climb, down)
	}
	if malformed := linkOf(owner, "native-fdm-in", "malformed"); malformed != "0" {
		t.Errorf("%s packets were malformed", malformed)
	}
}
