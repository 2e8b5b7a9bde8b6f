package steadyclock

import "time"

// An Instant is a point of steady time, in nanoseconds since the Unix epoch.
type Instant int64

// Add returns t + d.
func (t Instant) Add(d time.Duration) Instant { return t + Instant(d) }

// Sub returns t - u.
func (t Instant) Sub(u Instant) time.Duration { return time.Duration(t - u) }

// Midnight returns the latest UTC midnight that is not after t.
func (t Instant) Midnight() Instant {
	const day = Instant(24 * time.Hour)
	return t - (t%day+day)%day
}

// Time returns t as a calendar time in UTC.
func (t Instant) Time() time.Time { return time.Unix(0, int64(t)).UTC() }

// Wall is a reading of a wall clock, in nanoseconds since the Unix epoch.
type Wall int64

// Mono is a reading of a monotonic clock, in nanoseconds since no time in
// particular. Only differences within one process mean anything.
type Mono int64

// Sub returns m - n.
func (m Mono) Sub(n Mono) time.Duration { return time.Duration(m - n) }
