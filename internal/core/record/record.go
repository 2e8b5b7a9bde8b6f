// Package record writes frames and model steps as JSON Lines or CSV.
package record

import (
	"strings"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/timemanager"
)

// A Format is a way of writing records.
type Format string

// A CSV file starts with [Format.Header].
const (
	JSONL Format = "jsonl"
	CSV   Format = "csv"
)

// Fields names a record's fields in order. Later releases only add to its end.
func Fields() []string { return append([]string(nil), fields[:]...) }

var fields = [...]string{
	"frame", "tick", "grid_ns", "host_ns", "late_ns", "remainder_sec", "steps", "dt_sec",
	"sim_steps", "sim_dt_sec", "sim_sec", "steady_sec", "mp_sec",
	"drift_ns", "lost_steps", "paused", "resync", "render", "run",
	"speed", "dropped_sec", "overruns", "error_bound_ns", "machine", "sync_state", "member",
}

// Header returns what comes before the first record of a file.
func (format Format) Header() []byte { return format.header(fields[:]) }

func (format Format) header(names []string) []byte {
	if format != CSV {
		return nil
	}
	return []byte(strings.Join(names, ",") + "\n")
}

// Append adds a frame and the session's standing to buf, as one line.
func (format Format) Append(buf []byte, f *timemanager.Frame, s feature.Standing) []byte {
	l := format.line(buf, fields[:])
	l.frame(f, s)
	return l.end()
}

func (l *line) frame(f *timemanager.Frame, s feature.Standing) {
	l.whole(f.Number)
	l.whole(int64(f.Tick))
	l.whole(int64(f.Instant))
	l.whole(int64(f.Host))
	l.whole(int64(f.Late))
	l.real(units.Seconds(f.Remainder))
	l.whole(f.Steps)
	l.real(f.Dt)
	l.whole(int64(f.SimSteps))
	l.real(f.SimDt)
	l.real(float64(f.Sim))
	l.real(f.Steady)
	l.real(float64(f.MP))
	l.whole(int64(f.Drift))
	l.whole(f.Totals.LostSteps)
	l.flag(f.Paused)
	l.flag(f.Resync)
	l.flag(f.Render)
	l.whole(f.Run)
	l.real(f.Speed.Float())
	l.real(units.Seconds(f.Totals.Dropped))
	l.whole(s.Overruns)
	l.whole(int64(s.ErrorBound))
	l.whole(s.Machine)
	if s.Reference {
		s.Sync = feature.SyncReference
	}
	l.text(s.Sync)
	l.text(s.Member)
}
