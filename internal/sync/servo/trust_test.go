package servo

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/internal/testkit/simnet"
	"github.com/fgtime/fgtime/steadyclock"
)

// These tests are of cases in which a clock could be wrong and claim to be right.

var cut = simnet.Path{Loss: 1}

func TestFirstFixWaitsForAMajority(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		servers := []*server{{wrong: time.Hour}, {out: cut}, {out: cut}}
		c := newClient(rapid.Uint64().Draw(t, "seed"), PublicPace(), servers...)
		for _, honest := range servers[1:] {
			back := time.Duration(rapid.IntRange(1, 60).Draw(t, "seconds of silence")) * time.Second
			c.After(back, func() { honest.out = lan })
		}
		c.Run(20 * time.Minute)
		if status := c.servo.Status(); !c.stepped || c.error().Abs() > ms || status.Agreeing != 2 || status.Minority() {
			t.Fatalf("the error is %v: %+v", c.error(), status)
		}
	})
}

func TestAFixFromAMinoritySaysSo(t *testing.T) {
	c := newClient(1, PublicPace(), serverOver(lan), serverOver(cut), serverOver(cut))
	c.Run(5 * time.Second)
	if status := c.servo.Status(); c.stepped || status.State != Acquiring {
		t.Fatalf("it did not wait: %+v", status)
	}
	c.servo.AcceptMinority()
	if s := c.servo.Status(); !s.State.HasFix() || !s.Minority() || s.Agreeing != 1 || s.Voters != 3 {
		t.Errorf("got %+v", s)
	}
}

func TestNewSourcesNeedAMajorityToo(t *testing.T) {
	c := newClient(1, GroupPace(), serverOver(lan))
	c.watch(t, 100*ms)
	c.Run(10 * time.Second)
	first, second := serverOver(cut), serverOver(cut)
	c.follow(PublicPace(), &server{wrong: time.Second}, first, second)
	c.Run(3 * time.Second)
	c.expect(t, Holdover, 20*µs)
	first.out, first.back, second.out, second.back = lan, lan, lan, lan
	c.Run(10 * time.Second)
	c.expect(t, Locked, 50*µs)
}

func TestBoundIncludesTheServersPrecision(t *testing.T) {
	for seed := range uint64(10) {
		srv := serverOver(lan)
		srv.tick = 15625 * µs
		c := newClient(seed, FixedPace(1003*ms), srv)
		c.watch(t, 100*ms)
		c.Run(2 * time.Minute)
		c.expect(t, Locked, srv.tick)
	}
}

func TestBoundWidensAtOnceWhenTheServerSteps(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		pace := rapid.SampledFrom([]Pace{GroupPace(), FixedPace(time.Second)}).Draw(t, "pace")
		srv := serverOver(jittery)
		c := newClient(rapid.Uint64().Draw(t, "seed"), pace, srv)
		c.Run(time.Duration(rapid.IntRange(20, 100).Draw(t, "polls before")) * pace.Usual)
		// A step that is smaller than the jitter cannot show in every sample.
		step := rapid.IntRange(16, 40).Draw(t, "ms") * rapid.SampledFrom([]int{-1, 1}).Draw(t, "sign")
		srv.wrong = time.Duration(step) * ms
		c.Run(pace.Usual + 40*ms)
		c.Every(pace.Usual/3, func() {
			if status := c.servo.Status(); (c.error() - srv.wrong).Abs() > status.ErrorBound {
				t.Fatalf("the clock is %v from the server: %+v", c.error()-srv.wrong, status)
			}
		})
		c.Run(40 * pace.Usual)
	})
}

// A free reference goes along with its host's time daemon, and says nothing of it.
func TestBoundKeepsUpWithASourceThatIsBeingSlewed(t *testing.T) {
	for seed := range uint64(5) {
		for _, ppm := range []time.Duration{500, 2000, -3000, 5000, 83333} {
			srv := serverOver(lan)
			c := newClient(seed, GroupPace(), srv)
			c.Run(10 * time.Second)
			c.Every(ms, func() { srv.wrong += ppm })
			c.Run(2 * GroupPace().Usual)
			c.Every(20*ms, func() {
				if status := c.servo.Status(); (c.error() - srv.wrong).Abs() > status.ErrorBound {
					t.Fatalf("at %d ppm the clock is %v from the source: %+v", ppm, c.error()-srv.wrong, status)
				}
			})
			c.Run(10 * time.Second)
		}
	}
}

func TestAnOldBoundAndItsGrowthStillContainTheError(t *testing.T) {
	for _, pace := range []Pace{GroupPace(), FixedPace(time.Second), PublicPace()} {
		c := newClient(1, pace, serverOver(lan))
		c.host.Hasten(350)
		c.Every(30*ms, func() {
			if old := c.servo.Status(); old.State.HasFix() {
				c.After(time.Second, func() {
					if c.error().Abs() > old.BoundAfter(time.Second) {
						t.Fatalf("an error of %v, a second after %+v", c.error(), old)
					}
				})
			}
		})
		c.Run(30 * time.Second)
		if growth := c.servo.Status().GrowthPPM; growth < wanderPPM || growth > 2*wanderPPM {
			t.Errorf("a settled bound grows by %v ppm", growth)
		}
	}
}

func TestBoundHoldsWhenQueuesAppearOneWay(t *testing.T) {
	for seed := range uint64(40) {
		quick := simnet.Path{Least: µs, Uniform: µs, Queue: µs, Loss: 0.3}
		srv := serverOver(quick)
		c := newClient(seed, PublicPace(), srv)
		c.Run(30 * time.Minute)
		c.watch(t, 20*time.Second)
		srv.out.Queue = 50 * ms
		c.Run(30 * time.Minute)
	}
}

func TestAServerThatFollowsThisClockIsDroppedAtOnce(t *testing.T) {
	srv := serverOver(lan)
	c := newClient(1, FixedPace(time.Second), srv)
	c.Run(10 * time.Second)
	srv.refusal = ErrLoop
	c.Run(1100 * ms)
	c.expect(t, Holdover, 100*µs)
	if got := c.servo.Status().Sources[0].Problem; !errors.Is(got, ErrLoop) {
		t.Errorf("its problem is %v", got)
	}
	if voters := c.servo.Status().Voters; voters != 0 {
		t.Errorf("it counts as %d voters", voters)
	}
}

func TestANetworkThatComesLateIsUsedAtOnce(t *testing.T) {
	srv := serverOver(lan)
	srv.refusal = ErrNotSent
	c := newClient(1, PublicPace(), srv)
	c.Run(time.Hour)
	srv.refusal, srv.asked = nil, nil
	c.Run(15 * time.Second)
	c.expect(t, Locked, 100*µs)
	if len(srv.asked) != PublicPace().Burst {
		t.Errorf("the opening burst had %d requests", len(srv.asked))
	}
}

var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func TestClocksAgreeThroughALeapWheneverTheyStart(t *testing.T) {
	for _, by := range []time.Duration{time.Second, -time.Second} {
		leap := Leap{steadyclock.Instant(newYear.UnixNano()), by}
		world := simnet.New(1, newYear.Add(-2*time.Hour))
		var clients []*client
		for _, start := range []time.Duration{-7200_000, -1800_000, -30_000, -500, 500, 1500, 600_000} {
			world.After(2*time.Hour+start*ms, func() {
				clients = append(clients, newClientIn(world, PublicPace(), &server{out: lan, back: lan, leap: leap}))
			})
		}
		looks := 0
		world.Every(700*ms, func() {
			// True time runs on through the leap. The clock must lose it evenly in the hour before.
			done := max(0, min(1, 1+world.Now().Sub(leap.At.Add(by)).Seconds()/(3600+by.Seconds())))
			want := -time.Duration(done * float64(by))
			for i, c := range clients {
				status, off := c.servo.Status(), (c.error() - want).Abs()
				if len(c.servers[0].asked) < 6 {
					continue
				}
				looks++
				if status.State != Locked || off > min(status.ErrorBound, 200*µs) {
					t.Fatalf("leap %v: at %v clock %d is %v off: %+v", by, world.Now().Time(), i, off, status)
				}
			}
		})
		world.Run(3 * time.Hour)
		if looks < 40_000 {
			t.Errorf("only %d looks", looks)
		}
	}
}

func TestALeapIsFinishedInHoldover(t *testing.T) {
	srv := &server{leap: Leap{steadyclock.Instant(newYear.UnixNano()), time.Second}}
	c := newClientIn(simnet.New(1, newYear.Add(-2*time.Hour)), PublicPace(), srv)
	c.Run(30 * time.Minute)
	srv.out = cut
	c.Run(2 * time.Hour)
	if off := c.error() + time.Second; off.Abs() > 100*µs {
		t.Errorf("the clock is %v from UTC", off)
	}
}

func TestFalseLeapWarningsAreIgnored(t *testing.T) {
	warning := func(at time.Time) *server {
		return &server{leap: Leap{steadyclock.Instant(at.UnixNano()), time.Second}}
	}
	august := time.Date(2026, 8, 1, 0, 0, 0, 0, time.UTC)
	for at, servers := range map[time.Time][]*server{august: {warning(august)}, newYear: {warning(newYear), {}, {}}} {
		c := newClientIn(simnet.New(1, at.Add(-time.Hour)), PublicPace(), servers...)
		c.Run(59 * time.Minute)
		c.expect(t, Locked, 10*µs)
		if got := c.servo.Status().LeapDisputed; got != (len(servers) > 1) {
			t.Errorf("before %v, disputed is %v", at, got)
		}
	}
}

func TestUTCUndoesTheSmear(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		by := rapid.SampledFrom([]time.Duration{time.Second, -time.Second}).Draw(t, "by")
		leap := Leap{steadyclock.Instant(newYear.UnixNano()), by}
		reach := rapid.SampledFrom([]int64{2e9, 4000e9}).Draw(t, "reach")
		now := leap.At.Add(time.Duration(rapid.Int64Range(-reach, reach).Draw(t, "ns")/1000*1000 + 500))
		want := now
		if now >= leap.At.Add(min(0, by)) {
			want = now.Add(-by)
		}
		if got := leap.UTC(now.Add(leap.smear(now))); got.Sub(want).Abs() > 2 {
			t.Fatalf("got %v, want %v", got.Time(), want.Time())
		}
	})
}
