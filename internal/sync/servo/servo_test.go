package servo

import (
	"errors"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/internal/testkit/simnet"
	"github.com/fgtime/fgtime/steadyclock"
)

func TestAccuracy(t *testing.T) {
	lossy := jittery
	lossy.Loss = 0.2
	for _, c := range []struct {
		name          string
		pace          Pace
		path          simnet.Path
		after         time.Duration
		wander        float64 // ppm per root second
		median, worst time.Duration
	}{
		{"public pace", PublicPace(), lan, 20 * time.Second, 0, 20 * µs, 100 * µs},
		{"a group's first second", GroupPace(), lan, time.Second, 0, 10 * µs, 50 * µs},
		{"a settled group", GroupPace(), lan, 10 * time.Second, 0, 2 * µs, 10 * µs},
		{"jitter", FixedPace(time.Second), jittery, time.Minute, 0, 200 * µs, 1000 * µs},
		{"jitter in a group", GroupPace(), jittery, time.Minute, 0, 100 * µs, 500 * µs},
		{"jitter and loss", GroupPace(), lossy, time.Minute, 0, 150 * µs, 800 * µs},
		{"long queues", GroupPace(), simnet.Path{Least: ms, Queue: 30 * ms}, time.Minute, 0, 300 * µs, 2 * ms},
		{"wander in a group", GroupPace(), lan, time.Minute, 0.3, 5 * µs, 20 * µs},
		{"wander at public pace", PublicPace(), lan, time.Hour, 0.02, 30 * µs, 200 * µs},
	} {
		t.Run(c.name, func(t *testing.T) {
			median, worst := overSeeds(21, func(seed uint64) time.Duration {
				cl := newClient(seed, c.pace, serverOver(c.path))
				cl.Every(time.Second, func() { cl.host.Hasten(c.wander * cl.Rand.NormFloat64()) })
				cl.watch(t, c.after/200)
				cl.Run(c.after)
				return cl.error()
			})
			t.Logf("median %v, worst %v", median, worst)
			if median > c.median || worst > c.worst {
				t.Errorf("want a median of %v and a worst of %v", c.median, c.worst)
			}
		})
	}
}

func TestBoundContainsTheErrorOnAnyPath(t *testing.T) {
	path := rapid.Custom(func(t *rapid.T) simnet.Path {
		delay := func(name string) time.Duration {
			return time.Duration(math.Pow(10, rapid.Float64Range(3, 7.7).Draw(t, name)))
		}
		loss := rapid.Float64Range(0, 0.3).Draw(t, "loss")
		return simnet.Path{Least: delay("least"), Uniform: delay("uniform"), Queue: delay("queue"), Loss: loss}
	})
	proptest.Check(t, func(t *rapid.T) {
		pace := rapid.SampledFrom([]Pace{PublicPace(), GroupPace(), FixedPace(time.Second)}).Draw(t, "pace")
		srv := &server{out: path.Draw(t, "out"), back: path.Draw(t, "back")}
		c := newClient(rapid.Uint64().Draw(t, "seed"), pace, srv)
		c.host.Hasten(rapid.Float64Range(-400, 200).Draw(t, "ppm"))
		c.Every(pace.Usual/3, func() {
			if status := c.servo.Status(); status.State.HasFix() && c.error().Abs() > status.ErrorBound {
				t.Fatalf("error %v is outside the bound: %+v", c.error(), status)
			}
		})
		c.Run(30 * pace.Usual)
		srv.out = path.Draw(t, "new route")
		c.host.StepWall(time.Hour)
		c.host.Hasten(rapid.Float64Range(-5, 5).Draw(t, "warming"))
		c.Run(30 * pace.Usual)
		srv.out.Loss = 1
		c.host.Hasten(rapid.Float64Range(-5, 5).Draw(t, "more warming"))
		c.Run(100 * pace.Usual)
	})
}

func TestAsymmetryShowsInTheBound(t *testing.T) {
	c := newClient(1, GroupPace(), &server{out: simnet.Path{Least: 20 * ms}})
	c.watch(t, 50*ms)
	c.Run(10 * time.Second)
	if bound := c.servo.Status().ErrorBound; (c.error()-10*ms).Abs() > 100*µs || bound > 11*ms {
		t.Errorf("error %v, bound %v; want both near 10 ms", c.error(), bound)
	}
}

func TestHoldover(t *testing.T) {
	_, worst := overSeeds(21, func(seed uint64) time.Duration {
		srv := serverOver(lan)
		c := newClient(seed, GroupPace(), srv)
		c.watch(t, 100*ms)
		c.Run(10 * time.Second)
		srv.out.Loss = 1
		c.Run(time.Minute)
		c.expect(t, Holdover, ms)
		if bound := c.servo.Status().ErrorBound; bound < 900*µs || bound > 3*ms {
			t.Fatalf("after a minute the bound is %v", bound)
		}
		held := c.error()
		srv.out.Loss = 0
		c.Run(5 * time.Second)
		c.expect(t, Locked, 20*µs)
		return held
	})
	if worst > 100*µs {
		t.Errorf("a minute of holdover left an error of %v", worst)
	}
}

func TestTheSteadierDirectionGivesTheFrequency(t *testing.T) {
	// The delays are those of a server that stamps its replies in user space.
	out, back := simnet.Path{Least: 2 * µs, Queue: 300}, simnet.Path{Least: 6 * µs, Queue: 20 * µs}
	median, _ := overSeeds(41, func(seed uint64) time.Duration {
		srv := &server{out: out, back: back}
		c := newClient(seed, FixedPace(time.Second), srv)
		c.Run(20 * time.Second)
		before := c.error()
		srv.out = cut
		c.Run(time.Minute)
		return c.error() - before
	})
	if median > µs {
		t.Errorf("a minute of holdover added an error of %v", median)
	}
}

func TestFalseServerIsOutvoted(t *testing.T) {
	for _, wrong := range []time.Duration{5 * ms, -time.Hour} {
		liar := &server{wrong: wrong} // It is also the nearest, and answers first.
		c := newClient(1, FixedPace(time.Second), liar, serverOver(lan), serverOver(lan))
		c.watch(t, 100*ms)
		c.Run(20 * time.Second)
		c.expect(t, Locked, 20*µs)
		if got := c.servo.Status().Sources[0].Problem; !errors.Is(got, errOutvoted) {
			t.Errorf("the false server's problem is %v", got)
		}
	}
}

func TestAServerThatIsRightWithinItsBoundIsNotCalledFalse(t *testing.T) {
	lopsided := &server{out: lan, back: jittery}
	c := newClient(1, FixedPace(time.Second), lopsided, serverOver(lan), serverOver(lan))
	c.Run(20 * time.Second)
	c.expect(t, Locked, 20*µs)
	if got := c.servo.Status().Sources[0]; got.Problem != nil || got.Offset.Abs() < ms {
		t.Errorf("got %+v", got)
	}
}

func TestServerThatTurnsFalseIsDropped(t *testing.T) {
	best := &server{}
	c := newClient(1, FixedPace(time.Second), best, serverOver(lan), serverOver(lan))
	c.watch(t, 100*ms)
	c.Run(20 * time.Second)
	best.wrong = 300 * ms
	c.Run(20 * time.Second)
	c.expect(t, Locked, 20*µs)
}

func TestTwoServersThatDisagreeGiveNoFix(t *testing.T) {
	c := newClient(1, FixedPace(time.Second), &server{wrong: time.Second}, serverOver(lan))
	c.Run(10 * time.Second)
	status := c.servo.Status()
	if status.State != Acquiring || !errors.Is(status.Sources[1].Problem, errDisputed) || c.clock.Read().Jumped != 0 {
		t.Errorf("got %+v", status)
	}
}

func TestSteppedSourceIsSlewedToAtTheStatedRate(t *testing.T) {
	srv := serverOver(lan)
	c := newClient(1, GroupPace(), srv)
	c.Run(10 * time.Second)
	srv.wrong = 50 * ms
	c.Run(21 * time.Second)
	c.expect(t, Slewing, 21*ms)
	if c.error() < 19*ms {
		t.Errorf("slewed only %v", c.error())
	}
	c.Run(40 * time.Second)
	c.expect(t, Locked, 51*ms)
	if (c.error() - 50*ms).Abs() > 10*µs {
		t.Errorf("ended %v ahead", c.error())
	}
}

func TestErrorTooLargeToSlewWaitsForAResync(t *testing.T) {
	srv := serverOver(lan)
	c := newClient(1, GroupPace(), srv)
	c.Run(10 * time.Second)
	srv.wrong = -time.Minute
	c.Run(time.Minute)
	c.expect(t, TooFar, 200*µs)
	if bound := c.servo.Status().ErrorBound; bound < time.Minute-ms {
		t.Errorf("the bound is %v", bound)
	}
	c.servo.Jump(c.servo.Status().Offset)
	c.expect(t, Locked, time.Hour)
	if (c.error() + time.Minute).Abs() > 10*µs {
		t.Errorf("ended %v ahead", c.error())
	}
}

func TestOneWildReplyMovesNothing(t *testing.T) {
	srv := serverOver(lan)
	c := newClient(1, FixedPace(time.Second), srv)
	c.Run(20500 * ms)
	srv.wrong = time.Second
	c.Run(time.Second)
	srv.wrong = 0
	c.Run(400 * ms)
	c.expect(t, Locked, 10*µs)
}

func TestNewSourceDoesNotShakeASettledClock(t *testing.T) {
	_, worst := overSeeds(11, func(seed uint64) (worst time.Duration) {
		c := newClient(seed, GroupPace(), serverOver(jittery))
		c.Run(2 * time.Minute)
		c.follow(GroupPace(), serverOver(jittery))
		c.Every(100*ms, func() { worst = max(worst, c.error().Abs()) })
		c.Run(5 * time.Second)
		return worst
	})
	if worst > 300*µs {
		t.Errorf("the change of source caused an error of %v", worst)
	}
}

func TestNegativeRoundTripIsRefused(t *testing.T) {
	c := newClient(1, PublicPace(), serverOver(simnet.Path{Loss: 1}))
	c.servo.Observe(0, Sample{Received: steadyclock.Mono(ms), Arrived: c.Now(), Answered: c.Now().Add(125 * ms)}, nil)
	if status := c.servo.Status(); status.State != Acquiring || !errors.Is(status.Sources[0].Problem, errImpossible) {
		t.Errorf("got %+v", status)
	}
}

func TestManners(t *testing.T) {
	for name, c := range map[string]struct {
		server      server
		least, most int // questions in an hour
	}{
		"answering": {server{}, 60, 64},
		"silent":    {server{out: simnet.Path{Loss: 1}}, 6, 12},
		"RATE":      {server{refusal: ErrSlowDown}, 2, 7},
	} {
		newClient(1, PublicPace(), &c.server).Run(time.Hour)
		asked := c.server.asked
		if len(asked) < c.least || len(asked) > c.most {
			t.Errorf("%s: asked %d times, want %d to %d", name, len(asked), c.least, c.most)
		}
		for i := 1; i < len(asked); i++ {
			if gap := asked[i].Sub(asked[i-1]); gap < 1999*ms || i >= 6 && gap < 15*time.Second {
				t.Errorf("%s: question %d came after %v", name, i, gap)
			}
		}
	}
}

func TestHonestServersOnOppositelyLopsidedPathsGiveAFix(t *testing.T) {
	slow := simnet.Path{Least: 20 * ms}
	c := newClient(1, FixedPace(time.Second), &server{out: slow}, &server{back: slow})
	c.watch(t, 100*ms)
	c.Run(10 * time.Second)
	c.expect(t, Locked, 11*ms)
}

func TestStaysLockedUnderLoss(t *testing.T) {
	lossy := jittery
	lossy.Loss = 0.2
	locked, looks := 0, 0
	for seed := range uint64(20) {
		c := newClient(seed, FixedPace(time.Second), serverOver(lossy))
		c.Run(30 * time.Second)
		c.Every(time.Second, func() {
			looks++
			if c.servo.Status().State == Locked {
				locked++
			}
		})
		c.Run(2 * time.Minute)
	}
	if locked < looks*99/100 {
		t.Errorf("locked at %d of %d looks", locked, looks)
	}
}

func TestFollowsAHostThatIsFarOffFrequency(t *testing.T) {
	for _, pace := range []Pace{GroupPace(), FixedPace(time.Second), PublicPace()} {
		for _, wrong := range []float64{-2400, -600, 2400} {
			c := newClient(1, pace, serverOver(lan))
			c.host.Hasten(wrong - 100)
			c.Run(time.Minute)
			c.expect(t, Locked, 200*µs)
		}
	}
}

func TestTheHostsTimeDaemonDoesNotMoveADisciplinedClock(t *testing.T) {
	for _, pace := range []Pace{GroupPace(), PublicPace()} {
		c := newClient(1, pace, serverOver(lan))
		c.watch(t, 100*ms)
		c.Run(time.Minute)
		for _, ppm := range []float64{3000, -83333, 0} { // The second is chrony's fastest slew.
			c.host.slew(ppm)
			c.Run(30 * time.Second)
			c.expect(t, Locked, 100*µs)
		}
	}
}
