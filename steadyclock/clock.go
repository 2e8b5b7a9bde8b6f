package steadyclock

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// Config describes where a [Clock] gets its time. The zero Config is this machine.
type Config struct {
	Host Host
	// ErrorOffset and ErrorPPM make the host's clocks wrong on purpose, to
	// rehearse a rig on one machine. Positive values put them ahead and make
	// them fast.
	ErrorOffset time.Duration
	ErrorPPM    float64
}

// A Clock is a steady clock: it takes the wall clock once, then follows the
// monotonic clock, so a wall-clock step or a suspend does not move it.
// It is safe for concurrent use, and reading it never blocks.
type Clock struct {
	cfg      Config
	origin   Mono // where the deliberate frequency error starts to add up
	steering sync.Mutex
	mapping  atomic.Pointer[mapping]
}

// A Reading holds every clock at one moment.
type Reading struct {
	Steady Instant
	// Wall and Mono are the host's clocks, with any deliberate error.
	Wall Wall
	Mono Mono
	// Machine is the wall clock without the deliberate error.
	Machine Wall
	// Jumped is the sum of all calls to [Clock.Jump] so far.
	Jumped time.Duration
}

// Drift returns steady time minus wall time.
func (r Reading) Drift() time.Duration { return time.Duration(int64(r.Steady) - int64(r.Wall)) }

// New starts a steady clock at the present wall time.
func New(cfg Config) *Clock {
	if cfg.Host == nil {
		cfg.Host = newSystemHost()
	}
	c := &Clock{cfg: cfg}
	_, c.origin = cfg.Host.Now()
	c.mapping.Store(&mapping{})
	r := c.ReadClosely()
	c.mapping.Store(&mapping{mono: r.Mono, steady: Instant(r.Wall)})
	return c
}

// Host returns the source of the clock's time.
func (c *Clock) Host() Host { return c.cfg.Host }

// Now returns the steady time.
func (c *Clock) Now() Instant { return c.Read().Steady }

// Read reads the host once.
func (c *Clock) Read() Reading {
	machine, mono := c.cfg.Host.Now()
	wall := machine + Wall(c.cfg.ErrorOffset)
	if c.cfg.ErrorPPM != 0 {
		gained := math.Round(float64(mono-c.origin) * c.cfg.ErrorPPM / 1e6)
		wall += Wall(gained)
		mono += Mono(gained)
	}
	mapping := c.mapping.Load()
	return Reading{Steady: mapping.at(mono), Wall: wall, Mono: mono, Machine: machine, Jumped: mapping.jumped}
}

// ReadClosely is Read for callers that compare the wall clock with the others.
// A thread can be interrupted between the host's two clocks, so this reads
// three times and drops the outliers.
func (c *Clock) ReadClosely() Reading {
	gap := func(r Reading) int64 { return int64(r.Wall) - int64(r.Mono) }
	a, b, d := c.Read(), c.Read(), c.Read()
	if gap(a) > gap(b) {
		a, b = b, a
	}
	switch {
	case gap(d) < gap(a):
		return a
	case gap(d) > gap(b):
		return b
	}
	return d
}
