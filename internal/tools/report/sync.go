package report

import (
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// maxStates limits the list of sync states, which only a damaged trace can fill.
const maxStates = 16

// Sync is how a trace's clock stood with its source.
type Sync struct {
	// States are in the order of their first use.
	States []SyncState `json:"states"`
	// MaxErrorBound is nil if the clock never had a bound.
	MaxErrorBound *time.Duration `json:"max_error_bound_ns"`
}

// A SyncState counts the frames in one state.
type SyncState struct {
	State  string `json:"state"`
	Frames int64  `json:"frames"`
}

type syncMeter struct {
	states []SyncState
	bound  time.Duration
}

func (m *syncMeter) add(rec *trace.Record) {
	m.bound = max(m.bound, time.Duration(rec.Get(trace.ErrorBound)))
	i := slices.IndexFunc(m.states, func(s SyncState) bool { return s.State == rec.Sync })
	if i >= 0 {
		m.states[i].Frames++
	} else if rec.Sync != "" && len(m.states) < maxStates {
		m.states = append(m.states, SyncState{rec.Sync, 1})
	}
}

func (m *syncMeter) result() *Sync {
	if len(m.states) == 0 {
		return nil
	}
	s := &Sync{States: m.states}
	if m.bound > 0 {
		s.MaxErrorBound = new(m.bound)
	}
	return s
}
