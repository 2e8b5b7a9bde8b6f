package group

import (
	"fmt"
	"net/netip"
	"slices"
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

// A world is real nodes and servos on a simulated network. It stands in for
// memberlist: info spreads every 200 ms, and 3 s of silence is death.
type world struct {
	*simnet.World
	t        fataler
	path     simnet.Path
	sessions []*session
	// exact makes it a failure for two members to have different sim time at a tick.
	exact bool
	simAt map[steadyclock.Tick]simTime
	// modelsMayWait lets a member with models be ahead, which it stays if the others have models too.
	modelsMayWait bool
	// cut has the directions in which no packet passes.
	cut map[[2]*session]bool
}

type simTime struct {
	run int64
	timemanager.Position
}

func newWorld(t fataler, seed uint64, path simnet.Path) *world {
	w := &world{World: simnet.New(seed, dawn), t: t, path: path, simAt: map[steadyclock.Tick]simTime{}, cut: map[[2]*session]bool{}}
	w.Every(200*ms, w.gossip)
	return w
}

type session struct {
	*node
	w     *world
	host  *simnet.Host
	servo *servo.Servo
	grid  steadyclock.Grid

	stopped bool // dead or stalled
	side    int  // of a partition
	server  *session
	sleeps  int
	limit   simtime.Limit
	opened  bool // whether the opening step is over
	unheard map[*session]steadyclock.Instant
	packets int // received

	frames   int64
	jumps    int // of the clock, since frame 0
	rejoined int // jumps of sim time
	lastTick steadyclock.Tick
	last     steadyclock.Reading
	sim      simTime
	epoch    steadyclock.Instant
	paused   bool
}

func (w *world) add(offset time.Duration, ppm float64, setUps ...func(*session)) *session {
	n := len(w.sessions)
	s := &session{w: w, host: w.Host(offset, ppm), grid: grid, unheard: map[*session]steadyclock.Instant{}}
	clock := steadyclock.New(steadyclock.Config{Host: s.host})
	s.servo = servo.New(clock)
	info := Info{ID: w.Rand.Uint64() | 1, Name: fmt.Sprint(n), Address: netip.AddrPortFrom(netip.IPv6Loopback(), uint16(n))}
	s.node = newNode(info, options{}, clock, s)
	for _, setUp := range setUps {
		setUp(s)
	}
	w.sessions = append(w.sessions, s)
	w.Every(pollPeriod, func() { s.command() })
	w.Every(time.Second/60, s.frame)
	return s
}

func founder(s *session)   { s.decideToFound(); s.opened = true }
func model(s *session)     { s.limit.Models = true }
func cutOff(s *session)    { s.side = 1 }
func preferred(s *session) { s.options.preferred = true }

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

func reaches(a, b *session) bool {
	return !a.stopped && !b.stopped && a.side == b.side && !a.w.cut[[2]*session{a, b}]
}

func linked(a, b *session) bool { return reaches(a, b) && reaches(b, a) }

// heardOf allows for memberlist's probes and gossip through a third member.
func (w *world) heardOf(a, b *session) bool {
	return linked(a, b) || len(w.cut) > 0 && slices.ContainsFunc(w.sessions, func(via *session) bool { return linked(a, via) && linked(via, b) })
}

func (w *world) gossip() {
	for _, a := range w.sessions {
		for _, b := range w.sessions {
			switch since, unheard := a.unheard[b]; {
			case a.stopped:
			case w.heardOf(a, b):
				delete(a.unheard, b)
				a.learn(b.info)
			case !unheard:
				a.unheard[b] = w.Now()
			case w.Now().Sub(since) > 3*time.Second:
				a.forget(b.info.ID)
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

func (s *session) flushOutbox() {
	for _, e := range s.outbox {
		packet, to := encode(e.message), s.w.sessions[e.to.Port()]
		if len(packet) > maxDatagram && e.message.State == nil {
			s.w.t.Fatalf("a message of %d bytes: %+v", len(packet), e.message)
		}
		// TCP needs both directions.
		if len(packet) > maxDatagram && !linked(s, to) {
			continue
		}
		s.w.carry(s, to, func() {
			m, err := decodeMessage(packet)
			if err != nil {
				s.w.t.Fatalf("%+v: %v", e.message, err)
			}
			to.receive(m)
			to.flushOutbox()
		})
	}
	s.outbox = nil
}

// command gives the node changes, and polls it.
func (s *session) command(changes ...simtime.Change) {
	if s.stopped {
		return
	}
	for _, c := range changes {
		s.Write(&simtime.Request{Changes: []simtime.Change{c}})
	}
	s.setLimit(s.limit)
	s.poll(Local{FrameOffset: s.grid.Offset, Stride: 2, Cap: 120, Running: s.frames > 0})
	s.flushOutbox()
}

func (s *session) commandResync() {
	s.Resync()
	s.command()
}

// frame fails the test if a clock does more than slew without a flag, or sim time goes back without one.
func (s *session) frame() {
	if s.stopped || !s.opened {
		return
	}
	now := s.clock.Read()
	tick := s.grid.TickAt(now.Steady)
	a := timemanager.Advance{Frame: s.frames, Grid: s.grid, Tick: tick, Run: s.sim.run, From: s.sim.Position, Epoch: s.epoch}
	if s.frames > 0 {
		a.Steps = max(0, min(int64(tick-s.lastTick), 120))
		passed := now.Mono.Sub(s.last.Mono)
		if gained := now.Steady.Sub(s.last.Steady) - passed - (now.Jumped - s.last.Jumped); gained.Abs() > passed/300 {
			s.w.t.Fatalf("member %s: its clock gained %v in %v", s.info.Name, gained, passed)
		}
		if now.Jumped != s.last.Jumped {
			s.jumps++
			a.Resync = true
		}
	}
	if s.follower.View() == nil {
		s.Found(s.grid.Rate, simtime.State{Tick: tick, Speed: timemanager.RealTime, Epoch: now.Steady, Paused: s.paused}, s.limit)
	}
	s.follower.Govern(&a, now)
	sim := simTime{a.Run, a.To}
	if a.Jump {
		s.rejoined++
	}
	if !a.Jump && sim.run == s.sim.run && a.To.Compare(s.sim.Position) < 0 {
		s.w.t.Fatalf("member %s went back from %v to %v", s.info.Name, s.sim, sim)
	}
	if other, seen := s.w.simAt[tick]; s.w.exact && seen && other != sim {
		s.w.t.Fatalf("at tick %d member %s has %v, and another had %v", tick, s.info.Name, sim, other)
	}
	if s.w.exact {
		s.w.simAt[tick] = sim
	}
	s.frames, s.lastTick, s.last, s.sim, s.epoch, s.paused = s.frames+1, tick, now, sim, a.Epoch, a.Paused
}

func (s *session) Status() servo.Status  { return s.servo.Status() }
func (s *session) Jump(d time.Duration)  { s.servo.Jump(d) }
func (s *session) Shift(d time.Duration) { s.servo.Shift(d) }

func (s *session) lead() {
	s.server = nil
	s.servo.Follow(nil)
}

func (s *session) follow(reference Info) {
	s.server = s.w.sessions[reference.Address.Port()]
	s.servo.Follow([]servo.Source{sourceOf(reference)})
	s.pollServo()
}

func (s *session) pollServo() {
	due, wait := s.servo.Poll()
	if len(due) > 0 && !s.stopped {
		s.ask(s.server)
	}
	s.sleeps++
	sleep := s.sleeps
	s.w.After(wait+µs, func() {
		if sleep == s.sleeps {
			s.pollServo()
		}
	})
}

func (s *session) ask(source *session) {
	sample, done := servo.Sample{Sent: s.clock.Read().Mono}, false
	finish := func(err error) {
		if done || s.server != source || s.stopped {
			return
		}
		done, sample.Received = true, s.clock.Read().Mono
		s.servo.Observe(0, sample, err)
		if !s.opened && s.servo.Ready() {
			s.servo.Jump(s.servo.Status().Offset)
			s.opened = true
			s.command()
		}
		s.pollServo()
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
	// Leases are renewed all the time, so the newest writes may be on their way.
	settled := reference.tickAfter(0)
	want := &reference.timeline.Anchors[reference.timeline.Index(settled)]
	for _, s := range w.sessions {
		if s.stopped {
			continue
		}
		if s.phase != following {
			w.t.Fatalf("member %s is in phase %d", s.info.Name, s.phase)
		}
		if got := s.reference(); got.ID != reference.info.ID {
			w.t.Fatalf("member %s follows %s, not %s", s.info.Name, got.Name, reference.info.Name)
		}
		if got, p := &s.timeline.Anchors[s.timeline.Index(settled)], s.follower.Progress(); got.History != want.History ||
			got.At != want.At || p.Converging && (!p.Ahead || !w.modelsMayWait || !s.limit.Models) {
			w.t.Fatalf("member %s is at %+v on %+v, not on %+v", s.info.Name, p, got, want)
		}
	}
}

func reset(steps int64) simtime.Change { return simtime.Change{Kind: simtime.Reset, Steps: steps} }
func pause(on bool) simtime.Change     { return simtime.Change{Kind: simtime.SetPaused, Paused: on} }
func step(n int64) simtime.Change      { return simtime.Change{Kind: simtime.Step, Steps: n} }
func speed(x float64) simtime.Change {
	return simtime.Change{Kind: simtime.SetSpeed, Speed: timemanager.SpeedOf(x)}
}
