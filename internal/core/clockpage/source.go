package clockpage

import (
	"math"
	"slices"
	"sync"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// boundGrowth is in ns a second: the 15 ppm by which the servo assumes that a crystal may stray.
const boundGrowth = 15_000

// A Source takes snapshots of a running session. It is safe for concurrent use.
type Source struct {
	env              *feature.Env
	syncState, bound *props.Node // nil in a session without network time

	mu     sync.Mutex
	rates  [2]steadyclock.Rate // the model and frame rates that stride is for
	stride throttle.Stride
}

func newSource(env *feature.Env) *Source {
	s := &Source{env: env}
	s.syncState, _ = env.Tree.Find("/sim/time/sync/state")
	s.bound, _ = env.Tree.Find("/sim/time/sync/error-bound-ms")
	return s
}

// A view is a snapshot that is anchored on the clocks of the session's [steadyclock.Host].
type view struct {
	Snapshot
	course steadyclock.Course
	grid   steadyclock.Grid
	// framed says that frame 0 has run. Until then sim time is unknown, and shows as paused at 0.
	framed bool
}

// take fills v as of now.
func (s *Source) take(v *view) {
	cfg := s.env.TM.Config()
	v.grid = steadyclock.Grid{Rate: cfg.ModelRate, Offset: cfg.Offset}
	v.RateNum, v.RateDen = cfg.ModelRate.Fraction()
	v.Offset, v.Stride = cfg.Offset, int64(s.strideOf(&cfg))

	frame, framed := s.env.Frames.Newest()
	v.framed, v.Count = framed, 1
	v.Segments[0] = standingAt(&frame, cfg.ModelRate)
	if !framed {
		v.Segments[0].Paused = 1
	} else if cfg.Policy.Kind == timemanager.Grid && frame.ModelRate == cfg.ModelRate {
		v.Segments[0].Limit = math.MaxInt64
	}

	v.course = s.env.Clock.Course()
	v.Course = Course{
		Host: int64(v.course.Host), Steady: v.course.Steady, SlewFor: v.course.SlewFor,
		SlewRate: int64(math.Round(v.course.SlewRate * billion)), Rate: int64(math.Round(v.course.Rate * billion)),
	}
	s.addBound(&v.Snapshot)
}

// strideOf remembers its result, because snapping a rate allocates.
func (s *Source) strideOf(cfg *timemanager.Config) throttle.Stride {
	s.mu.Lock()
	defer s.mu.Unlock()
	if rates := [2]steadyclock.Rate{cfg.ModelRate, cfg.FrameRate}; rates != s.rates {
		s.rates, s.stride = rates, max(1, throttle.Snap(cfg.ModelRate, cfg.FrameRate))
	}
	return s.stride
}

// standingAt returns a segment that stays at a frame's sim time, for when there is no plan to compute it from.
func standingAt(f *timemanager.Frame, rate steadyclock.Rate) Segment {
	steps, fraction := math.Modf(float64(f.Sim) * rate.Float())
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

func (s *Source) addBound(snapshot *Snapshot) {
	if s.syncState == nil {
		return
	}
	state := s.syncState.Value().String()
	snapshot.Sync = int64(slices.Index(SyncStates, state))
	switch state {
	case "free":
	case "acquiring":
		snapshot.Bound = UnknownBound
	default:
		// The property may be as old as one poll.
		snapshot.Bound = units.FromMillis(s.bound.Value().Float()) + feature.PollPeriod*boundGrowth/billion
		snapshot.BoundGrowth = boundGrowth
	}
}
