package group

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/internal/testkit/simnet"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	µs = time.Microsecond
	ms = time.Millisecond
)

var (
	lan     = simnet.Path{Least: 40 * µs, Uniform: 10 * µs, Queue: 10 * µs}
	jittery = simnet.Path{Least: 5 * ms, Uniform: 10 * ms}
	grid    = steadyclock.Grid{Rate: steadyclock.Hz(120)}
	// Every world runs through NTP's rollover.
	dawn = time.Date(2036, 2, 7, 6, 28, 10, 0, time.UTC)
)

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// A world is real cores and servos on a simulated network. It stands in for
// memberlist: cards spread every 200 ms, and 3 s of silence is death.
type world struct {
	*simnet.World
	t        fataler
	path     simnet.Path
	sessions []*session
	// exact makes it a failure for two members to have different sim time at a tick.
	exact bool
	simAt map[steadyclock.Tick]timemanager.Position
}

func newWorld(t fataler, seed uint64, path simnet.Path) *world {
	w := &world{World: simnet.New(seed, dawn), t: t, path: path, simAt: map[steadyclock.Tick]timemanager.Position{}}
	w.Every(200*ms, w.gossip)
	return w
}

type session struct {
	core
	w     *world
	host  *simnet.Host
	servo *servo.Servo
	grid  steadyclock.Grid

	stopped bool // dead or stalled
	side    int  // of a partition
	source  *session
	wake    int
	opened  bool // whether the opening step is over
	unheard map[*session]steadyclock.Instant
	packets int // received

	frames   int64
	lastTick steadyclock.Tick
	last     steadyclock.Reading
	sim      timemanager.Position
	paused   bool
}

func (w *world) add(offset time.Duration, ppm float64, options ...func(*session)) *session {
	n := len(w.sessions)
	s := &session{w: w, host: w.Host(offset, ppm), grid: grid, unheard: map[*session]steadyclock.Instant{}}
	s.clock = steadyclock.New(steadyclock.Config{Host: s.host})
	s.servo, s.helm = servo.New(s.clock), s
	s.node = newNode(Card{ID: w.Rand.Uint64() | 1, Name: fmt.Sprint(n), Address: netip.AddrPortFrom(netip.IPv6Loopback(), uint16(n))}, steadyclock.Rate{})
	for _, option := range options {
		option(s)
	}
	w.sessions = append(w.sessions, s)
	w.Every(pulse, func() { s.pulse() })
	w.Every(time.Second/60, s.frame)
	return s
}

func founder(s *session)   { s.resolve(); s.opened = true }
func preferred(s *session) { s.prefer = true }

// group returns n members that have settled, with clocks 250 ms and 100 ppm wrong.
func (w *world) group(n int) []*session {
	w.add(0, 0, founder)
	for i := 1; i < n; i++ {
		w.Run(500 * ms)
		sign := 1 - i%2*2
		w.add(time.Duration(sign)*250*ms, float64(sign)*100)
	}
	w.Run(10 * time.Second)
	return w.sessions
}

func reaches(a, b *session) bool { return !a.stopped && !b.stopped && a.side == b.side }

func (w *world) gossip() {
	for _, a := range w.sessions {
		for _, b := range w.sessions {
			switch since, unheard := a.unheard[b]; {
			case a.stopped:
			case reaches(a, b):
				delete(a.unheard, b)
				a.meet(b.card)
			case !unheard:
				a.unheard[b] = w.Now()
			case w.Now().Sub(since) > 3*time.Second:
				a.lose(b.card.ID)
			}
		}
	}
}

func (w *world) carry(from, to *session, deliver func()) {
	w.Send(w.path, func() {
		if reaches(from, to) {
			to.packets++
			deliver()
		}
	})
}

func (s *session) flush() {
	for _, e := range s.outbox {
		packet, to := e.message.encode(), s.w.sessions[e.to.Port()]
		s.w.carry(s, to, func() {
			m, err := decodeMessage(packet)
			if err != nil || len(packet) > maxMessage {
				s.w.t.Fatalf("a message of %d bytes: %v", len(packet), err)
			}
			to.deliver(m)
			to.flush()
		})
	}
	s.outbox = nil
}

func (s *session) pulse(changes ...simtime.Change) {
	if s.stopped {
		return
	}
	s.beginPulse(Local{FrameOffset: s.grid.Offset, Cap: 120})
	for _, c := range changes {
		s.write(c)
	}
	s.endPulse()
	s.flush()
}

// frame fails the test if a clock jumps unasked, or sim time goes back.
func (s *session) frame() {
	if s.stopped || !s.opened {
		return
	}
	now := s.clock.Read()
	tick := s.grid.TickAt(now.Steady)
	a := timemanager.Advance{Frame: s.frames, Grid: s.grid, Tick: tick, From: s.sim, To: s.sim, Speed: timemanager.RealTime}
	if s.frames > 0 {
		a.Steps = max(0, min(int64(tick-s.lastTick), 120))
		passed := now.Mono.Sub(s.last.Mono)
		if gained := now.Steady.Sub(s.last.Steady) - passed - (now.Jumped - s.last.Jumped); gained.Abs() > passed/300 {
			s.w.t.Fatalf("member %s: its clock gained %v in %v", s.card.Name, gained, passed)
		}
	}
	s.govern(&a)
	if a.To.Compare(s.sim) < 0 {
		s.w.t.Fatalf("member %s went back from %v to %v", s.card.Name, s.sim, a.To)
	}
	if other, seen := s.w.simAt[tick]; s.w.exact && seen && other != a.To {
		s.w.t.Fatalf("at tick %d member %s has %v, and another had %v", tick, s.card.Name, a.To, other)
	}
	s.w.simAt[tick] = a.To
	s.frames, s.lastTick, s.last, s.sim, s.paused = s.frames+1, tick, now, a.To, a.Paused
}

func (s *session) Status() servo.Status  { return s.servo.Status() }
func (s *session) Jump(d time.Duration)  { s.servo.Jump(d) }
func (s *session) Shift(d time.Duration) { s.servo.Shift(d) }

func (s *session) lead() {
	s.source = nil
	s.servo.Follow(nil)
}

func (s *session) follow(reference Card) {
	s.source = s.w.sessions[reference.Address.Port()]
	s.servo.Follow([]servo.Source{sourceOf(reference)})
	s.poll()
}

func (s *session) poll() {
	due, wait := s.servo.Poll()
	if len(due) > 0 && !s.stopped {
		s.ask(s.source)
	}
	s.wake++
	wake := s.wake
	s.w.After(wait+µs, func() {
		if wake == s.wake {
			s.poll()
		}
	})
}

func (s *session) ask(source *session) {
	sample, done := servo.Sample{Sent: s.clock.Read().Mono}, false
	finish := func(err error) {
		if done || s.source != source || s.stopped {
			return
		}
		done, sample.Received = true, s.clock.Read().Mono
		s.servo.Observe(0, sample, err)
		if !s.opened && s.servo.Ready() {
			s.servo.Jump(s.servo.Status().Offset)
			s.opened = true
			s.pulse()
		}
		s.poll()
	}
	s.w.carry(s, source, func() {
		sample.Arrived = source.clock.Now()
		sample.Answered = sample.Arrived
		s.w.carry(source, s, func() { finish(nil) })
	})
	s.w.After(time.Second, func() { finish(errMalformed) })
}

// spread returns how far apart the running members' clocks are.
func (w *world) spread() time.Duration {
	var earliest, latest steadyclock.Instant
	for _, s := range w.sessions {
		if now := s.clock.Now(); !s.stopped && latest == 0 {
			earliest, latest = now, now
		} else if !s.stopped {
			earliest, latest = min(earliest, now), max(latest, now)
		}
	}
	return latest.Sub(earliest)
}

// expectUnity fails unless the running members have one reference and one timeline, and are on it.
func (w *world) expectUnity(reference *session) {
	w.t.Helper()
	want := reference.replica.Timeline().Last()
	for _, s := range w.sessions {
		if s.stopped {
			continue
		}
		if s.replica == nil {
			w.t.Fatalf("member %s has not joined", s.card.Name)
		}
		if got := s.reference(); got.ID != reference.card.ID {
			w.t.Fatalf("member %s follows %s, not %s", s.card.Name, got.Name, reference.card.Name)
		}
		if got, p := s.replica.Timeline().Last(), s.follower.Progress(); got != want || p.Converging {
			w.t.Fatalf("member %s is at %+v on %+v, not on %+v", s.card.Name, p, got, want)
		}
	}
}

func pause(on bool) simtime.Change { return simtime.Change{Kind: simtime.SetPaused, Paused: on} }
func step(n int64) simtime.Change  { return simtime.Change{Kind: simtime.Step, Steps: n} }
func speed(x float64) simtime.Change {
	return simtime.Change{Kind: simtime.SetSpeed, Speed: timemanager.SpeedOf(x)}
}
