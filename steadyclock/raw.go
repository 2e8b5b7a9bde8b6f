package steadyclock

import "time"

// A RawHost is a [Host] whose monotonic clock a time daemon may slew, and which
// also has a clock that nothing slews. Linux is one, with CLOCK_MONOTONIC_RAW.
type RawHost interface {
	Host
	Raw() Mono
}

// UseRaw makes the clock advance with the host's raw clock, or again with its
// monotonic clock. A clock that is steered after another machine needs the first,
// or its host's time daemon would pull it off course. The change causes no jump,
// and does nothing unless the host is a [RawHost].
func (c *Clock) UseRaw(raw bool) {
	c.steering.Lock()
	defer c.steering.Unlock()
	old := c.mapping.Load()
	if c.rawHost == nil || old.raw == raw {
		return
	}
	next := *old
	next.raw = raw
	// Reading.Base must carry on from its present value.
	now := c.readWithRaw()
	next.baseOffset += old.source(now) - next.source(now)
	c.mapping.Store(&next)
}

// readWithRaw reads the raw clock between two readings of the others, and pairs it
// with their mean. If the thread was interrupted it tries again, and keeps the best.
func (c *Clock) readWithRaw() (best hostReading) {
	const uninterrupted = time.Microsecond
	var shortest time.Duration
	for try := range maxTries {
		before := c.readHost()
		raw := c.rawHost.Raw()
		_, after := c.cfg.Host.Now()
		took := after.Sub(before.mono)
		if try == 0 || took < shortest {
			best, shortest = hostReading{before.wall + Wall(took/2), before.mono + Mono(took/2), raw}, took
		}
		if took <= uninterrupted {
			break
		}
	}
	return best
}
