// Package simnet is a seeded world for tests of time protocols: events in order
// of true time, hosts whose clocks are wrong, and paths that delay and lose.
package simnet

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A World runs events in order, on one goroutine.
type World struct {
	Rand   *rand.Rand
	now    steadyclock.Instant
	events events
	count  int
}

// New returns a World whose true time is start.
func New(seed uint64, start time.Time) *World {
	return &World{Rand: rand.New(rand.NewPCG(seed, 0)), now: steadyclock.Instant(start.UnixNano())}
}

// Now returns true time.
func (w *World) Now() steadyclock.Instant { return w.now }

// After schedules do.
func (w *World) After(d time.Duration, do func()) {
	w.count++
	heap.Push(&w.events, event{w.now.Add(max(d, 0)), w.count, do})
}

// Every calls do after each period.
func (w *World) Every(period time.Duration, do func()) {
	w.After(period, func() {
		do()
		w.Every(period, do)
	})
}

// Run lets d pass.
func (w *World) Run(d time.Duration) {
	end := w.now.Add(d)
	for len(w.events) > 0 && w.events[0].at <= end {
		e := heap.Pop(&w.events).(event)
		w.now = e.at
		e.do()
	}
	w.now = end
}

// A Host is a [steadyclock.Host] with a crystal of its own.
type Host struct {
	world *World
	since steadyclock.Instant
	mono  steadyclock.Mono
	wall  steadyclock.Wall // at Mono 0
	ppm   float64
}

// Host returns a host whose wall clock is ahead by offset and which runs ppm fast.
func (w *World) Host(offset time.Duration, ppm float64) *Host {
	return &Host{world: w, since: w.now, wall: steadyclock.Wall(w.now.Add(offset)), ppm: ppm}
}

// Now returns the host's clocks.
func (h *Host) Now() (steadyclock.Wall, steadyclock.Mono) {
	passed := h.world.now.Sub(h.since)
	mono := h.mono + steadyclock.Mono(passed) + steadyclock.Mono(math.Round(float64(passed)*h.ppm/1e6))
	return h.wall + steadyclock.Wall(mono), mono
}

// Hasten makes the host run ppm faster from now on.
func (h *Host) Hasten(ppm float64) {
	_, h.mono = h.Now()
	h.since = h.world.now
	h.ppm += ppm
}

// StepWall moves the wall clock alone.
func (h *Host) StepWall(d time.Duration) { h.wall += steadyclock.Wall(d) }

// Oversleep takes d off the monotonic clock, as if the host had been suspended for
// the last d.
func (h *Host) Oversleep(d time.Duration) {
	h.mono -= steadyclock.Mono(d)
	h.StepWall(d)
}

// A Path is one direction of a network. Packets overtake each other freely.
type Path struct {
	Least   time.Duration
	Uniform time.Duration // up to this much more
	Queue   time.Duration // and an exponential wait with this mean
	Loss    float64
}

// Send calls deliver when a packet arrives, unless it is lost.
func (w *World) Send(p Path, deliver func()) {
	if w.Rand.Float64() >= p.Loss {
		w.After(p.Least+time.Duration(w.Rand.Float64()*float64(p.Uniform)+w.Rand.ExpFloat64()*float64(p.Queue)), deliver)
	}
}

type event struct {
	at    steadyclock.Instant
	order int
	do    func()
}

type events []event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e events) Less(i, j int) bool {
	return e[i].at < e[j].at || e[i].at == e[j].at && e[i].order < e[j].order
}
func (e *events) Push(x any) { *e = append(*e, x.(event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
