//go:build peers && linux

package follow_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

const twoFrames = 2.0 / 60

func TestALaunchedFlightGearFollows(t *testing.T) {
	v, port := newView(t), rig.FreePort(t, "tcp")
	s := v.launch(nil, syncrig.Wrong("--model-hz", "120000/1001"), rig.TelnetOption(port))
	fg := rig.AwaitFlightGear(t, s.Process, port)
	awaitUp(t, s)
	rig.Eventually(t, "its frames to be on our ticks", func() bool { return figure(t, s, "on-tick-percent") > 90 })
	follows(t, s, v, fg, 50e-6)
	if off := figure(t, s, "clock-error-ms"); math.Abs(off) > 1 {
		t.Errorf("its clock is %v ms off", off)
	}
}

func TestARunningFlightGearFollowsOverTelnet(t *testing.T) {
	v := newView(t)
	fg := rig.FlightGear(t, v.options()...)
	// A session that came before must leave it fit for the next.
	first := syncrig.Start(t, "--flightgear", fg.Telnet)
	awaitUp(t, first)
	first.Kill()

	s := syncrig.Start(t, "--flightgear", fg.Telnet, "--clock-error-ms", "2500")
	awaitUp(t, s)
	follows(t, s, v, fg, 0.02)
	if off := figure(t, s, "clock-error-ms"); math.Abs(off+2500) > 20 {
		t.Errorf("its clock is said to be %v ms off", off)
	}
	if status := s.Try("status").Stdout(); !strings.Contains(status, "the clock of FlightGear") {
		t.Errorf("the verdict does not name its clock:\n%s", status)
	}
	fg.Kill()
	rig.Eventually(t, "the loss to count",
		func() bool { return strings.Contains(s.Try("status").Stdout(), "was lost") })
}

func figure(t testing.TB, s *syncrig.Session, name string) float64 {
	t.Helper()
	x, err := strconv.ParseFloat(linkOf(s, name), 64)
	check(t, err)
	return x
}

// travelled returns the rig's sim time so far, over all its runs.
func travelled(s *syncrig.Session) (sum float64) {
	s.Next()
	for _, f := range s.Frames() {
		sum += f.SimDt
	}
	return sum
}

// do gives the rig commands, of which "wait" lets it run for a moment.
func do(s *syncrig.Session, commands string) {
	for command := range strings.SplitSeq(commands, "; ") {
		if words := strings.Fields(command); words[0] == "wait" {
			time.Sleep(300 * time.Millisecond)
		} else {
			s.Do(words[0], words[1:]...)
		}
	}
}

// levelAfter gives commands that end in a pause, and checks that FlightGear has then moved as far as the rig.
// A machine that holds FlightGear up at a pause makes it run past that; the next try must then make up for it.
func levelAfter(t *testing.T, s *syncrig.Session, v *view, anchor float64, commands string) {
	t.Helper()
	for try := 1; ; try++ {
		do(s, commands)
		ahead := v.settled().elapsed - anchor - travelled(s)
		t.Logf("%s: %+.1f ms", commands, ahead*1000)
		if math.Abs(ahead) <= twoFrames {
			return
		}
		if try == 5 {
			t.Fatalf("after %q FlightGear is %v s ahead", commands, ahead)
		}
		do(s, "speed 1; resume; wait; wait; wait; wait; pause")
	}
}

// anchorOf pauses the rig, and returns FlightGear's sim time minus the rig's distance.
func anchorOf(t *testing.T, s *syncrig.Session, v *view) (anchor float64) {
	t.Helper()
	rig.Eventually(t, "a pause that FlightGear meets exactly", func() bool {
		do(s, "resume; wait; wait; pause")
		anchor = v.settled().elapsed - travelled(s)
		time.Sleep(300 * time.Millisecond) // The figures are published four times a second.
		return math.Abs(figure(t, s, "sim-error-ms")) < 6
	})
	return anchor
}

func follows(t *testing.T, s *syncrig.Session, v *view, fg *rig.FGFS, mpWithin float64) {
	anchor := anchorOf(t, s, v)
	for _, commands := range []string{
		"resume; wait; pause",
		"step; step 3; step 240",
		"speed 4; resume; wait; speed 0.25; wait; speed 8; wait; pause",
		"speed 1; resume; pause; resume; pause; step; resume; pause; resume; pause; resume; pause",
		"resume; wait; reset; wait; reset --to 100; wait; pause; reset",
	} {
		levelAfter(t, s, v, anchor, commands)
	}

	for _, text := range []string{"2031-06-21T12:00:00Z", "1944-06-06T05:30:00Z"} {
		date, _ := time.Parse(time.RFC3339, text)
		do(s, "date "+text)
		v.await("the date "+text, func(f frame) bool { return f.date.Equal(date) })
		from := len(v.frames)
		do(s, "step 1200")
		v.await("the date to move on", func(f frame) bool { return f.date.Sub(date) == 10*time.Second })
		v.settled()
		// FlightGear's wall clock is too far from 1944 for a warp, which shows for a frame when it unfreezes.
		wrong := func(f frame) bool { return f.date.Sub(date).Abs() > 20*time.Second }
		if i := slices.IndexFunc(v.frames[from:], wrong); i >= 0 && date.Year() > 2000 {
			t.Errorf("a frame showed the date %v", v.frames[from+i].date)
		}
	}

	do(s, "set /sim/time/mp-clock-offset-sec 7.25")
	lead := s.Next().Error().Seconds() // The rig's clock minus this machine's.
	if mpWithin < 0.001 {
		lead = 0 // A launched FlightGear's clock is the rig's.
	}
	v.await("the MP clock", func(f frame) bool { return math.Abs(f.mp-f.steady-7.25-lead) < mpWithin })

	fg.Do("run pause")
	s.Await("the resume made in FlightGear", func(f syncrig.Frame) bool { return !f.Paused })
	fg.Set("/sim/speed-up", 16)
	time.Sleep(2 * time.Second)
	fg.Do("run pause")
	s.Await("the pause made in FlightGear", func(f syncrig.Frame) bool { return f.Paused })
	levelAfter(t, s, v, anchor, "wait")
}
