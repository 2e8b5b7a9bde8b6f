package servo

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/testkit/simnet"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	µs = time.Microsecond
	ms = time.Millisecond
)

var (
	lan     = simnet.Path{Least: 40 * µs, Uniform: 10 * µs, Queue: 10 * µs}
	jittery = simnet.Path{Least: 5 * ms, Uniform: 10 * ms}
	errLost = errors.New("no reply")
	someDay = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

type server struct {
	out, back simnet.Path
	wrong     time.Duration
	refusal   error
	tick      time.Duration // of its stamps
	leap      Leap          // which it warns of, and then makes
	asked     []steadyclock.Instant
}

func serverOver(p simnet.Path) *server { return &server{out: p, back: p} }

// A slewedHost has a time daemon, which slews its wall and monotonic clocks but not its raw one.
type slewedHost struct {
	*simnet.Host
	since, slewed steadyclock.Mono
	ppm           float64
}

func (h *slewedHost) Raw() steadyclock.Mono {
	_, raw := h.Host.Now()
	return raw
}

func (h *slewedHost) Now() (steadyclock.Wall, steadyclock.Mono) {
	wall, raw := h.Host.Now()
	slewed := h.slewed + steadyclock.Mono(float64(raw-h.since)*h.ppm/1e6)
	return wall + steadyclock.Wall(slewed), raw + slewed
}

func (h *slewedHost) slew(ppm float64) {
	_, mono := h.Now()
	h.since, h.slewed, h.ppm = h.Raw(), mono-h.Raw(), ppm
}

// A client is a servo on a host that starts 250 ms and 100 ppm wrong.
type client struct {
	*simnet.World
	host    *slewedHost
	clock   *steadyclock.Clock
	servo   *Servo
	servers []*server
	stepped bool
	wake    int
}

func newClient(seed uint64, pace Pace, servers ...*server) *client {
	return newClientIn(simnet.New(seed, someDay), pace, servers...)
}

func newClientIn(world *simnet.World, pace Pace, servers ...*server) *client {
	c := &client{World: world}
	c.host = &slewedHost{Host: c.Host(250*ms, 100)}
	c.clock = steadyclock.New(steadyclock.Config{Host: c.host})
	c.servo = New(c.clock)
	c.follow(pace, servers...)
	return c
}

func (c *client) follow(pace Pace, servers ...*server) {
	var sources []Source
	for i := range servers {
		sources = append(sources, Source{Name: fmt.Sprint(i), Pace: pace})
	}
	c.servers = servers
	c.servo.Follow(sources)
	c.poll()
}

func (c *client) poll() {
	due, wait := c.servo.Poll()
	for _, i := range due {
		c.ask(i, c.servers[i])
	}
	c.wake++
	wake := c.wake
	c.After(wait+µs, func() {
		if wake == c.wake {
			c.poll()
		}
	})
}

func (c *client) ask(i int, srv *server) {
	srv.asked = append(srv.asked, c.Now())
	sample, done := Sample{Sent: c.clock.Read().Base}, false
	finish := func(err error) {
		if done || !slices.Contains(c.servers, srv) {
			return
		}
		done, sample.Received = true, c.clock.Read().Base
		c.servo.Observe(i, sample, err)
		if !c.stepped && c.servo.Ready() {
			c.stepped = true
			c.servo.Jump(c.servo.Status().Offset)
		}
		c.poll()
	}
	c.Send(srv.out, func() {
		sample.Arrived = c.Now().Add(srv.wrong)
		if srv.tick > 0 {
			sample.Arrived, sample.Precision = sample.Arrived-sample.Arrived%steadyclock.Instant(srv.tick), srv.tick
		}
		if sample.Arrived < srv.leap.At.Add(min(0, srv.leap.By)) {
			sample.Leap = srv.leap.By
		} else {
			sample.Arrived = sample.Arrived.Add(-srv.leap.By)
		}
		sample.Answered = sample.Arrived
		c.Send(srv.back, func() { finish(srv.refusal) })
	})
	c.After(time.Second, func() { finish(errLost) })
}

func (c *client) error() time.Duration { return c.clock.Now().Sub(c.Now()) }

// watch fails the test if, after the opening step, the error ever leaves its bound
// or the clock moves at other than its host's rate give or take the steering.
func (c *client) watch(t *testing.T, period time.Duration) {
	var last steadyclock.Reading
	c.Every(period, func() {
		if !c.stepped {
			return
		}
		now, status := c.clock.Read(), c.servo.Status()
		if c.error().Abs() > status.ErrorBound {
			t.Fatalf("at %v: error %v is outside the bound: %+v", time.Duration(now.Base), c.error(), status)
		}
		gained := now.Steady.Sub(last.Steady) - now.Base.Sub(last.Base)
		if last.Base != 0 && gained.Abs() > period*(maxSlewPPM+600)/1e6 {
			t.Fatalf("at %v: the clock gained %v in %v", time.Duration(now.Base), gained, period)
		}
		last = now
	})
}

func (c *client) expect(t *testing.T, state State, within time.Duration) {
	t.Helper()
	if status := c.servo.Status(); status.State != state || c.error().Abs() > within {
		t.Fatalf("want %v within %v, got an error of %v: %+v", state, within, c.error(), status)
	}
}

// overSeeds returns the median and the worst of a measured error.
func overSeeds(seeds uint64, measure func(seed uint64) time.Duration) (median, worst time.Duration) {
	var errs []time.Duration
	for seed := range seeds {
		errs = append(errs, measure(seed).Abs())
	}
	slices.Sort(errs)
	return errs[len(errs)/2], errs[len(errs)-1]
}
