// Package clockpage turns a session's clock into a value, the [Snapshot], and
// publishes that in a memory-mapped file for other processes.
//
// docs/clock-page.md has the file's layout. clients/c/fgtime.h and clients/python
// repeat the arithmetic of this file, in integers, and must agree with it exactly.
package clockpage

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// MaxSegments is how many segments of sim time a snapshot holds.
	MaxSegments = 8
	// UnknownBound is the error bound of a clock whose source has yet to answer.
	UnknownBound = math.MaxInt64

	billion = 1_000_000_000
)

// A HostClock names the operating system's clock that a snapshot is anchored on.
type HostClock int64

// The host clocks.
const (
	Monotonic          HostClock = 1 // Linux's CLOCK_MONOTONIC
	MonotonicRaw       HostClock = 2 // Linux's CLOCK_MONOTONIC_RAW
	UptimeRaw          HostClock = 3 // macOS's CLOCK_UPTIME_RAW
	PerformanceCounter HostClock = 4 // Windows' QueryPerformanceCounter
)

// A Snapshot says all that a reader needs to compute the time alone. Its fields are
// 64-bit words in the order of the page, so a new field must go at the end.
type Snapshot struct {
	Course
	// The snapshot is stale once the host clock passes ValidUntil. Ended is 1 after a clean end.
	ValidUntil int64
	Ended      int64
	// Resyncs changes when steady time has jumped, or the writer has restarted.
	Resyncs int64
	// Sync is the index of the sync state in [SyncStates].
	Sync int64
	// Bound is the error bound at the anchor. It grows by BoundGrowth ns a second.
	Bound       time.Duration
	BoundGrowth int64

	RateNum, RateDen int64
	Offset           time.Duration
	// Stride is at least 1.
	Stride int64

	// Count is from 1 to MaxSegments.
	Count    int64
	Segments [MaxSegments]Segment
}

// SyncStates lists the values of /sim/time/sync/state.
var SyncStates = []string{"free", "acquiring", "locked", "slewing", "too-far", "holdover"}

// A Course maps a host clock to steady time.
type Course struct {
	Clock HostClock
	// The anchor: the steady time is Steady when the host clock shows Host.
	Host   int64
	Steady steadyclock.Instant
	// Steady time gains SlewRate ns a second for SlewFor, and Rate ns a second after that.
	SlewFor        time.Duration
	SlewRate, Rate int64
	// Steady time minus MonotonicZero is the rig's monotonic clock, which no resync moves.
	MonotonicZero steadyclock.Instant
}

// A Segment is sim time from a tick until the next segment begins.
type Segment struct {
	From  steadyclock.Tick
	Run   int64
	At    timemanager.Position
	Speed timemanager.Speed
	// Paused is 1 if sim time stays at At.
	Paused int64
	// Limit is the step at which sim time stops. PausesAtLimit is 1 if it counts as paused there.
	Limit         int64
	PausesAtLimit int64
	Epoch         steadyclock.Instant
}

// A Time is every clock of a session at one moment.
type Time struct {
	// Steady is the steady time, and Tick is the latest tick that it has passed.
	Steady steadyclock.Instant
	Tick   steadyclock.Tick
	// Sim is the sim time at Tick, and Date is the simulated date then.
	Sim  time.Duration
	Date steadyclock.Instant
	// Run, Speed and Paused are as in [timemanager.Frame].
	Run    int64
	Speed  timemanager.Speed
	Paused bool
	// Bound is how far Steady may be from its source's time. It is 0 with no source,
	// and the largest Duration until the source has answered.
	Bound time.Duration
}

// SteadyAt returns the steady time at a reading of the host clock.
func (c *Course) SteadyAt(host int64) steadyclock.Instant {
	passed := host - c.Host
	if passed < 0 {
		return c.Steady + steadyclock.Instant(passed)
	}
	slewing := min(passed, int64(c.SlewFor))
	return c.Steady + steadyclock.Instant(scale(slewing, c.SlewRate)+scale(passed-slewing, c.Rate))
}

// scale returns ns * perSecond / 1e9, rounded down. Neither may be negative.
func scale(ns, perSecond int64) int64 {
	return ns/billion*perSecond + ns%billion*perSecond/billion
}

// Grid returns the snapshot's grid.
func (s *Snapshot) Grid() steadyclock.Grid {
	rate, _ := steadyclock.NewRate(s.RateNum, s.RateDen) // The fraction came from a Rate.
	return steadyclock.Grid{Rate: rate, Offset: s.Offset}
}

// At returns the time at a reading of the host clock.
func (s *Snapshot) At(host int64) Time { return s.on(s.Grid(), host) }

// on is At for a caller that has the grid already.
func (s *Snapshot) on(grid steadyclock.Grid, host int64) Time {
	t := Time{Steady: s.SteadyAt(host), Bound: s.Bound}
	if t.Bound != UnknownBound {
		t.Bound += time.Duration(scale(max(0, host-s.Host), s.BoundGrowth))
	}
	t.Tick = grid.TickAt(t.Steady)
	segment := s.segmentAt(t.Tick)
	position, paused := segment.at(t.Tick)
	t.Sim, t.Run, t.Speed, t.Paused = s.duration(position), segment.Run, segment.Speed, paused
	t.Date = segment.Epoch.Add(t.Sim)
	return t
}

func (s *Snapshot) segmentAt(tick steadyclock.Tick) *Segment {
	i := s.Count - 1
	for i > 0 && s.Segments[i].From > tick {
		i--
	}
	return &s.Segments[i]
}

func (g *Segment) at(tick steadyclock.Tick) (position timemanager.Position, paused bool) {
	if g.Paused != 0 {
		return g.At, true
	}
	position = g.At
	if position.Steps < g.Limit {
		position = position.After(int64(max(0, tick-g.From)), g.Speed)
		if position.Steps >= g.Limit {
			position = timemanager.Position{Steps: g.Limit}
		}
	}
	return position, position.Steps >= g.Limit && g.PausesAtLimit != 0
}

// duration returns a position to the nearest nanosecond.
func (s *Snapshot) duration(p timemanager.Position) time.Duration {
	whole := p.Steps * s.RateDen
	rest := whole%s.RateNum*billion + p.Billionths*s.RateDen + s.RateNum/2
	return time.Duration(whole/s.RateNum*billion + rest/s.RateNum)
}
