package clockpage

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// A Source takes snapshots of a running session. It is safe for concurrent use.
type Source struct {
	env     *feature.Env
	sim     *conductor.Conductor
	waiters sync.Pool

	mu   sync.Mutex
	plan [MaxSegments]simtime.Segment
	// jumped is the clock's total of jumps. Frames before settled may have their ticks from before the last.
	jumped  time.Duration
	settled int64
	// last is what Now gave last, and lastJumped is the total of jumps then.
	last        Time
	lastJumped  time.Duration
	lastRejoins int64
}

// NewSource returns a source for a session whose clock is set and whose conductor has started.
func NewSource(env *feature.Env, sim *conductor.Conductor) *Source {
	s := &Source{env: env, sim: sim, jumped: env.Clock.Read().Jumped}
	s.waiters.New = func() any { return throttle.NewWaiter(env.Clock) }
	return s
}

// A view is a snapshot that is anchored on the clocks of the session's [steadyclock.Host].
type view struct {
	Snapshot
	course steadyclock.Course
	grid   steadyclock.Grid
	// framed says that frame 0 has run. Until then sim time is unknown, and shows as paused at 0.
	framed bool
	// rejoins counts the jumps of sim time, after which it may be earlier within the run.
	rejoins int64
}

// take fills v as of now. Calls must not overlap.
func (s *Source) take(v *view) {
	v.rejoins = s.sim.Jumps()
	// The order of these three readings is what planHolds relies on.
	frame, framed := s.env.Frames.Newest()
	plan := s.sim.Plan(s.plan[:0])
	v.course = s.env.Clock.Course()

	cfg := s.env.TM.Config()
	v.framed = framed
	if framed {
		v.grid = steadyclock.Grid{Rate: frame.ModelRate}
		v.grid.Offset = frame.Instant.Sub(v.grid.Instant(frame.Tick))
	} else {
		v.grid = steadyclock.Grid{Rate: cfg.ModelRate, Offset: cfg.Offset}
		frame.Stride, frame.Paused = throttle.Snap(cfg.ModelRate, cfg.FrameRate), true
	}
	v.RateNum, v.RateDen = v.grid.Rate.Fraction()
	v.Offset, v.Stride = v.grid.Offset, int64(max(1, frame.Stride))
	v.Course = Course{
		Host: int64(v.course.Host), Steady: v.course.Steady, SlewFor: v.course.SlewFor,
		SlewRate: int64(math.Round(v.course.SlewRate * billion)), Rate: int64(math.Round(v.course.Rate * billion)),
	}
	v.setStanding(s.env.Standing())

	if v.course.Jumped != s.jumped {
		// The next frame may have read the clock already.
		s.jumped, s.settled = v.course.Jumped, frame.Number+2
	}
	if !framed || frame.Number < s.settled || !planHolds(plan, &frame, v) {
		v.Count, v.Segments[0] = 1, standingAt(&frame, v.grid.Rate)
		return
	}
	v.follow(plan)
	if !s.sim.Shared() && cfg.MaxDt != timemanager.NoCap {
		// If a lone session's next frame is later than this, the cap drops the rest.
		v.stopAt(frame.Tick + steadyclock.Tick(cfg.MaxSteps()))
	}
}

// planHolds reports whether a plan starts between a frame and the present. If it does not, the model rate
// or the group's clock has just changed, and its ticks are numbered in another way.
func planHolds(plan []simtime.Segment, frame *timemanager.Frame, v *view) bool {
	return len(plan) > 0 && plan[0].From >= frame.Tick && plan[0].From <= v.grid.TickAt(v.Steady)
}

func (s *Snapshot) follow(plan []simtime.Segment) {
	s.Count = int64(len(plan))
	for i, g := range plan {
		s.Segments[i] = Segment{
			From: g.From, Run: g.Run, At: g.At, Speed: g.Speed, Paused: flag(g.Paused),
			Limit: g.Bound, PausesAtLimit: flag(g.PausesAtBound), Epoch: g.Epoch,
		}
	}
}

// stopAt makes sim time stand from a tick on.
func (s *Snapshot) stopAt(tick steadyclock.Tick) {
	last := *s.segmentAt(tick)
	position, paused := last.at(tick)
	last.From, last.At, last.Limit, last.Paused = tick, position, position.Steps, flag(paused)
	for s.Count == MaxSegments || s.Segments[s.Count-1].From > tick {
		s.Count--
	}
	s.Segments[s.Count] = last
	s.Count++
}

// standingAt returns a segment that stays at a frame's sim time, for when there is no plan to compute it from.
func standingAt(f *timemanager.Frame, rate steadyclock.Rate) Segment {
	steps, fraction := math.Modf(float64(f.Sim)*rate.Float() + 0.5/billion)
	return Segment{
		From: f.Tick, Run: f.Run, Speed: f.Speed, Epoch: f.Epoch, Paused: flag(f.Paused), Limit: int64(steps),
		At: timemanager.Position{Steps: int64(steps), Billionths: int64(fraction * billion)},
	}
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func (s *Snapshot) setStanding(standing feature.Standing) {
	s.Sync = int64(slices.Index(SyncStates, standing.Sync))
	s.Bound, s.BoundGrowth = standing.ErrorBound, int64(standing.GrowthPPM*billion/1e6)
	if standing.Sync == feature.SyncAcquiring {
		s.Bound = UnknownBound
	}
}
