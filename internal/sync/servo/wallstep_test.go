package servo

import (
	"errors"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// settled returns clients of each kind that have been locked for a while.
func settled(t *testing.T) map[string]*client {
	clients := map[string]*client{
		"one server":    newClient(1, PublicPace(), serverOver(lan)),
		"three servers": newClient(2, PublicPace(), serverOver(lan), serverOver(lan), serverOver(lan)),
		"a follower":    newClient(3, GroupPace(), serverOver(lan)),
	}
	for _, c := range clients {
		c.Run(200*time.Second + 100*ms)
		c.expect(t, Locked, ms)
	}
	return clients
}

func (c *client) expectBoundHolds(t *testing.T, name string) {
	t.Helper()
	if status := c.servo.Status(); c.error().Abs() > status.ErrorBound {
		t.Fatalf("%s: the error %v is outside the bound: %+v", name, c.error(), status)
	}
}

func TestASuspendWidensTheBoundAndIsMeasuredAtOnce(t *testing.T) {
	for slept, state := range map[time.Duration]State{600 * time.Second: TooFar, 1500 * ms: Slewing} {
		for name, c := range settled(t) {
			c.host.Oversleep(slept)
			c.host.StepWall(-700 * ms) // The wall clock has timed the suspend badly.
			if status := c.servo.Status(); status.State != Holdover || !errors.Is(status.Sources[0].Problem, errDoubted) {
				t.Errorf("%s: on waking, %+v", name, status)
			}
			c.expectBoundHolds(t, name)
			c.poll()
			c.Run(ms)
			if status := c.servo.Status(); status.State != state || (status.Offset+c.error()).Abs() > ms {
				t.Errorf("%s: %v off, and one exchange later %+v", name, c.error(), status)
			}
			c.servo.Jump(c.servo.Status().Offset)
			for range 100 {
				c.Run(time.Second)
				c.expectBoundHolds(t, name)
			}
			c.expect(t, Locked, 200*µs)
		}
	}
}

func TestSettingTheWallClockCostsOneExchange(t *testing.T) {
	for _, step := range []time.Duration{time.Hour, -time.Hour, 50 * 365 * 24 * time.Hour} {
		for name, c := range settled(t) {
			before := c.servo.Status()
			c.host.StepWall(step)
			if status := c.servo.Status(); status.State != Holdover || status.ErrorBound < time.Hour {
				t.Errorf("%s: after a step of %v, %+v", name, step, status)
			}
			c.poll()
			c.Run(ms)
			c.expect(t, Locked, 100*µs)
			if bound := c.servo.Status().ErrorBound; bound > 2*before.ErrorBound {
				t.Errorf("%s: the bound was %v, and is %v", name, before.ErrorBound, bound)
			}
		}
	}
}

func TestTheDoubtLastsUntilASourceAnswersANewRequest(t *testing.T) {
	srv := serverOver(lan)
	c := newClient(1, GroupPace(), srv)
	c.Run(10 * time.Second)
	late := Sample{Sent: c.clock.Read().Base, Arrived: c.Now(), Answered: c.Now()}
	srv.refusal = errLost
	c.host.StepWall(time.Minute)
	c.Run(100 * µs)
	late.Received = c.clock.Read().Base
	c.servo.Observe(0, late, nil)
	for _, then := range []func(){
		func() {},
		func() { c.Run(10 * time.Second) },
		func() { c.follow(GroupPace(), srv) },
	} {
		then()
		if status := c.servo.Status(); status.State != Holdover || status.ErrorBound < time.Minute {
			t.Errorf("%+v", status)
		}
	}
}

func TestAServerThatAskedForFewerRequestsIsNotHurried(t *testing.T) {
	srv := serverOver(lan)
	c := newClient(1, PublicPace(), srv)
	c.Run(9 * time.Second)
	srv.refusal = ErrSlowDown
	c.Run(2 * time.Second)
	asked := len(srv.asked)
	c.host.StepWall(time.Hour)
	c.poll()
	c.Run(time.Minute)
	if more := len(srv.asked) - asked; more != 0 {
		t.Errorf("it was asked %d more times", more)
	}
}

func TestTheKernelsLeapSecondRaisesNoDoubt(t *testing.T) {
	for day, want := range map[int]time.Duration{30: 2 * time.Second, 31: 0} {
		wall := steadyclock.Wall(time.Date(2026, 12, day, 23, 59, 59, 950e6, time.UTC).UnixNano())
		after := steadyclock.Reading{Wall: wall - 900e6, Mono: 100e6}
		if got := Doubt(steadyclock.Reading{Wall: wall}, after); got != want {
			t.Errorf("a repeated second on %d December adds %v, want %v", day, got, want)
		}
	}
}
