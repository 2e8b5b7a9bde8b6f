// Package record writes frames as JSON Lines or CSV.
package record

import (
	"strconv"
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
func (format Format) Header() []byte {
	if format != CSV {
		return nil
	}
	return []byte(strings.Join(fields[:], ",") + "\n")
}

// Append adds a frame and the session's standing to buf, as one line.
func (format Format) Append(buf []byte, f *timemanager.Frame, s feature.Standing) []byte {
	l := line{buf: buf, named: format != CSV}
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
	l.text(s.Sync)
	l.text(s.Member)
	if l.named {
		l.buf = append(l.buf, '}')
	}
	return append(l.buf, '\n')
}

type line struct {
	buf   []byte
	named bool
	field int
}

func (l *line) next() []byte {
	buf := l.buf
	if l.field > 0 {
		buf = append(buf, ',')
	} else if l.named {
		buf = append(buf, '{')
	}
	if l.named {
		buf = append(append(append(buf, '"'), fields[l.field]...), '"', ':')
	}
	l.field++
	return buf
}

func (l *line) whole(n int64)  { l.buf = strconv.AppendInt(l.next(), n, 10) }
func (l *line) real(x float64) { l.buf = strconv.AppendFloat(l.next(), x, 'f', -1, 64) }

// text takes printable text. In CSV, an apostrophe keeps a spreadsheet from running it as a formula.
func (l *line) text(s string) {
	buf := l.next()
	quoted := l.named || strings.ContainsAny(s, `",;| `)
	if quoted {
		buf = append(buf, '"')
	}
	if !l.named && strings.IndexAny(s, "=+-@'") == 0 {
		buf = append(buf, '\'')
	}
	for i := range len(s) {
		switch {
		case l.named && (s[i] == '"' || s[i] == '\\'):
			buf = append(buf, '\\')
		case s[i] == '"':
			buf = append(buf, '"')
		}
		buf = append(buf, s[i])
	}
	if quoted {
		buf = append(buf, '"')
	}
	l.buf = buf
}

// flag is 0 or 1 in CSV, so that it reads as a number.
func (l *line) flag(on bool) {
	switch {
	case l.named:
		l.buf = strconv.AppendBool(l.next(), on)
	case on:
		l.whole(1)
	default:
		l.whole(0)
	}
}
