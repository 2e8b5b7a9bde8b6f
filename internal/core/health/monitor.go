package health

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// historyLength is the samples of five minutes.
const historyLength = int(5 * time.Minute / feature.PollPeriod)

// NotReadyPath names what the session is still waiting for.
const NotReadyPath = "/sim/time/grid/not-ready"

const firstFrame = "the first frame"

// A Sample sums up the time between two polls.
type Sample struct {
	// At is the time since the session started.
	At time.Duration
	// Frames is 0 if none ran; the lateness means nothing then.
	Frames              int64
	LateMedian, LateMax time.Duration
	Drift               time.Duration
	// Synced says that there is an Offset from a time source.
	Synced bool
	Offset time.Duration

	counts counts
}

// A Monitor watches a session's frames, away from the frame goroutine.
type Monitor struct {
	level, reason, awaited props.Handle[string]

	mu       sync.Mutex
	env      *feature.Env
	origin   steadyclock.Mono
	cursor   *props.Cursor[timemanager.Frame]
	last     timemanager.Frame
	started  bool
	open     counts // of the frames since the last poll
	lateness *lateness
	history  []Sample
}

// Declare declares the verdict and the percentiles of lateness.
func Declare(tree *props.Tree) *Monitor {
	return &Monitor{
		lateness: declareLateness(tree),
		level: props.Declare[string](tree, props.Spec{
			Path: "/sim/time/grid/verdict", Default: string(Starting), Meaning: "Whether the session is on the grid",
			Choices: []string{string(OnGrid), string(Degraded), string(OffGrid), string(Stalled), string(Starting)},
		}),
		reason: props.Declare[string](tree, props.Spec{
			Path: "/sim/time/grid/verdict-reason", Meaning: "Why it is not on-grid",
		}),
		awaited: props.Declare[string](tree, props.Spec{
			Path: NotReadyPath, Default: firstFrame, Meaning: "This session's models and views that are not up yet",
		}),
	}
}

// Start is a [feature.Start]. It comes before any other method but Lateness.
func (m *Monitor) Start(_ context.Context, env *feature.Env) error {
	m.env, m.origin, m.cursor = env, env.Clock.Read().Mono, env.Frames.Follow()
	env.OnPoll(m.poll)
	return nil
}

// Lateness returns the median and the 99th percentile of recent frames, which are 0 before Start.
func (m *Monitor) Lateness() (p50, p99 time.Duration) { return m.lateness.percentiles() }

// Verdict judges the session as it is now.
func (m *Monitor) Verdict() Verdict {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.gather().judge()
}

// Shown returns the verdict of the last poll. It takes no lock, so a feature's own poll may call it.
func (m *Monitor) Shown() Verdict {
	verdict := Verdict{Level: Level(m.level.Get())}
	if reason := m.reason.Get(); reason != "" {
		verdict.Reasons = []string{reason}
	}
	return verdict
}

// Ready reports whether the session's models and views were up at the last poll. It takes no lock.
func (m *Monitor) Ready() bool { return m.awaited.Get() == "" }

// History returns the samples taken after a time, the oldest first.
func (m *Monitor) History(after time.Duration) []Sample {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.since(after))
}

// Uptime returns the present on the scale of [Sample.At].
func (m *Monitor) Uptime() time.Duration { return time.Duration(m.env.Clock.Read().Mono - m.origin) }

func (m *Monitor) since(after time.Duration) []Sample {
	first := len(m.history)
	for first > 0 && m.history[first-1].At > after {
		first--
	}
	return m.history[first:]
}

func (m *Monitor) poll() {
	m.mu.Lock()
	defer m.mu.Unlock()
	e := m.gather()
	v := e.judge()
	m.level.Publish(string(v.Level))
	m.reason.Publish(strings.Join(v.Reasons, "; "))
	if !e.started {
		e.Awaited = []string{firstFrame}
	}
	m.awaited.Publish(strings.Join(e.Awaited, ", "))

	s := Sample{At: m.Uptime(), Frames: m.open.frames, counts: m.open, Drift: e.drift, Synced: e.Offset != nil}
	if s.Synced {
		s.Offset = *e.Offset
	}
	s.LateMedian, s.LateMax = m.lateness.publish()
	if m.open.lostSteps > 0 {
		m.env.Log.Warn().Int64("lost_steps", m.open.lostSteps).
			Msg("a frame took longer than max-simtime-per-frame; the clock is still on the grid")
	}
	m.open = counts{}
	if len(m.history) == historyLength {
		m.history = slices.Delete(m.history, 0, 1)
	}
	m.history = append(m.history, s)
}

func (m *Monitor) readFrames() {
	f := &m.last
	for {
		lost := f.Totals.LostSteps
		if _, ok := m.cursor.Next(f); !ok {
			return
		}
		m.started = true
		m.open.frames++
		m.open.lostSteps += f.Totals.LostSteps - lost
		if f.Late > timemanager.LateAfter {
			m.open.late++
			if f.Late >= span(f.ModelRate, 1) {
				m.open.oversteps++
			}
		}
		m.lateness.add(f)
	}
}

func (m *Monitor) gather() *evidence {
	m.readFrames()
	now, cfg := m.env.Clock.ReadClosely(), m.env.TM.Config()
	// After a change of rate, either period may be the one being waited out.
	period := max(span(m.last.ModelRate, m.last.Stride), span(cfg.ModelRate, throttle.Snap(cfg.ModelRate, cfg.FrameRate)))
	switch cfg.Policy.Kind {
	case timemanager.Capped:
		period += span(cfg.Policy.Rate, 1)
	case timemanager.Uncapped:
		period += span(cfg.Policy.MaxFrameRate, 1)
	}
	if m.started {
		// A later offset delays the next frame by that much.
		period += max(0,
			steadyclock.Grid{Rate: m.last.ModelRate, Offset: cfg.Offset}.Instant(m.last.Tick).Sub(m.last.Instant))
	}
	e := &evidence{
		started: m.started, overdue: now.Steady.Sub(m.last.Start()) - period,
		recent: m.open, slow: m.last.Slow, drift: now.Drift(),
	}
	e.Step = span(cfg.ModelRate, 1)
	m.env.Judge(&e.Findings)
	for _, s := range m.since(m.Uptime() - window) {
		e.recent.add(s.counts)
	}
	return e
}

func span(rate steadyclock.Rate, steps throttle.Stride) time.Duration {
	if rate.IsZero() {
		return 0
	}
	return units.FromSeconds(rate.Seconds(int64(steps)))
}
