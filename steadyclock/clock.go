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
	rawHost  RawHost      // cfg.Host, if it is one
	origin   Mono         // where the deliberate frequency error starts to add up
	wallGap  atomic.Int64 // the host's wall clock minus its monotonic clock, as last confirmed
	steering sync.Mutex
	mapping  atomic.Pointer[mapping]
}

// A Reading holds every clock at one moment.
type Reading struct {
	Steady Instant
	// Wall and Mono are the host's clocks, with any deliberate error.
	Wall Wall
	Mono Mono
	// Base is the clock that Steady advances with before any steering. It equals
	// Mono until [Clock.UseRaw] is called.
	Base Mono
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
	c.rawHost, _ = cfg.Host.(RawHost)
	_, c.origin = cfg.Host.Now()
	c.mapping.Store(&mapping{})
	r := c.Read()
	c.mapping.Store(&mapping{base: r.Base, steady: Instant(r.Wall)})
	return c
}

// Host returns the source of the clock's time.
func (c *Clock) Host() Host { return c.cfg.Host }

// Now returns the steady time.
func (c *Clock) Now() Instant { return c.Read().Steady }

// Read returns every clock at one moment.
func (c *Clock) Read() Reading {
	for {
		m := c.mapping.Load()
		var host hostReading
		if m.raw {
			host = c.readWithRaw()
		} else {
			host = c.readHost()
		}
		if m != c.mapping.Load() {
			continue // The clock was steered meanwhile, and m no longer holds.
		}
		base := m.source(host) + m.baseOffset
		base += c.gained(base)
		gained := c.gained(host.mono)
		return Reading{
			Steady: m.at(base), Base: base, Mono: host.mono + gained, Jumped: m.jumped,
			Machine: host.wall, Wall: host.wall + Wall(c.cfg.ErrorOffset) + Wall(gained),
		}
	}
}

// ReadClosely is the same as [Clock.Read].
func (c *Clock) ReadClosely() Reading { return c.Read() }

// gained returns what the deliberate frequency error has added up to.
func (c *Clock) gained(now Mono) Mono {
	if c.cfg.ErrorPPM == 0 {
		return 0
	}
	return Mono(math.Round(float64(now-c.origin) * c.cfg.ErrorPPM / 1e6))
}

// A hostReading is the host's clocks without any deliberate error.
type hostReading struct {
	wall      Wall
	mono, raw Mono
}

// maxTries limits how often an interrupted reading is taken again.
const maxTries = 4

// readHost reads the wall and monotonic clocks. An interruption between the two
// changes their difference, which otherwise stays put until the wall clock is set.
// So a new difference is believed only when the next reading confirms it.
func (c *Clock) readHost() (r hostReading) {
	const tolerance = 2 * time.Microsecond
	expected := c.wallGap.Load()
	for try := range maxTries {
		r.wall, r.mono = c.cfg.Host.Now()
		gap := int64(r.wall) - int64(r.mono)
		if time.Duration(gap-expected).Abs() <= tolerance {
			if try > 0 {
				c.wallGap.Store(gap)
			}
			break
		}
		expected = gap
	}
	return r
}
