package record

import (
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// maxRows is how many rows may wait before the steps have to, and maxValues how many values in them.
	maxRows, maxValues = 4096, 1 << 20
	// burstRows is how many rows are worth waking the writer for, while steps keep coming.
	burstRows = 256
	// losslessStall is how long the end of a session that holds waits for an output that makes no progress.
	losslessStall = 30 * time.Second
)

var stepFields = []string{"run", "step", "sim_sec"}

// Steps writes a record for each model step. It is not safe for concurrent use.
//
// Steps may close while a Go program is still working on the frame that made them due. Their
// rows wait for the end of that work, and then take its values for the program's properties.
type Steps struct {
	// Target is the output's name.
	Target string

	out     outlet.Outlet
	health  *outlet.Health
	format  Format
	names   []string
	signals []*signals.Signal
	// writes has each signal's count of writes when the program began its work.
	writes []int64
	// marked says that every row has the field exact, and inexact counts the rows in which it is false.
	marked  bool
	inexact int64
	buf     []byte

	// rows wait to be sent, with a value for each signal in values. The first ready of them are complete.
	rows    []stepRow
	values  []props.Value
	ready   int
	working bool
}

type stepRow struct {
	run, step int64
	sim       float64
	exact     bool
}

// RecordsSteps reports whether --out-steps is given.
func (o *Outputs) RecordsSteps() bool { return o.steps.Get() != "" }

// OpenSteps opens the output of --out-steps, after [Outputs.Start]. lossless says that the session holds
// sim time for it, so that the end should be patient too. Closing the session closes the output.
func (o *Outputs) OpenSteps(env *feature.Env, lossless bool) (*Steps, error) {
	s := &Steps{Target: env.OutputName(o.steps.Get()), format: Format(o.format.Get())}
	stall := outlet.StallLimit
	if lossless {
		stall = losslessStall
	}
	var err error
	s.health = env.Link("steps", s.Target)
	s.out, err = o.open(env, s.Target, s.fields, s.health, stall)
	if err != nil {
		return nil, feature.BadInput(fmt.Errorf("--out-steps: %w", err))
	}
	env.Defer(func() error {
		if err := s.close(stall); err != nil {
			return fmt.Errorf("output %s: %w", s.Target, err)
		}
		return nil
	})
	return s, nil
}

// Bind says which signals the rows have, and the names of their fields. It comes before the first row.
func (s *Steps) Bind(names []string, recorded []*signals.Signal) {
	s.names = slices.Concat(stepFields, names, []string{"exact"})
	s.signals, s.writes = recorded, make([]int64, len(recorded))
}

// Mark says whether every row ends with the field exact. It comes before the first row.
func (s *Steps) Mark(always bool) { s.marked = always }

// CanMark reports whether a row can show that it is not exact. In JSON any row can gain the field.
func (s *Steps) CanMark() bool { return s.marked || s.format != CSV }

// Inexact counts the rows that were not exact.
func (s *Steps) Inexact() int64 { return s.inexact }

func (s *Steps) fields() []string {
	if s.marked {
		return s.names
	}
	return s.names[:len(s.names)-1]
}

// Full reports whether a row should wait until a [Steps.Flush] has made way.
func (s *Steps) Full() bool { return len(s.rows) >= maxRows || len(s.values) >= maxValues }

// Add adds the row for a count of steps done, with the values that the signals have now.
func (s *Steps) Add(run, step int64, sim float64, exact bool) {
	s.rows = append(s.rows, stepRow{run, step, sim, exact})
	for _, signal := range s.signals {
		s.values = append(s.values, signal.Value())
	}
	if !exact {
		s.inexact++
	}
	if !s.working {
		s.ready = len(s.rows)
	}
}

// BeginWork says that the program is about to work on a frame.
func (s *Steps) BeginWork() {
	s.working = true
	for column, signal := range s.signals {
		s.writes[column] = signal.Writes()
	}
}

// EndWork completes the rows that were added since BeginWork. The program's results are its declared properties,
// and any other that it has written and no model reads. For a model's input a row shows what the step used.
func (s *Steps) EndWork() {
	for column, signal := range s.signals {
		isResult := signal.Declared() || !signal.Read() && signal.Writes() != s.writes[column]
		if signal.Written() || !isResult {
			continue
		}
		value := signal.Node().Value()
		for row := s.ready; row < len(s.rows); row++ {
			s.values[row*len(s.signals)+column] = value
		}
	}
	s.working, s.ready = false, len(s.rows)
}

// Gathered reports whether enough rows are complete that they should be flushed, though more are coming.
func (s *Steps) Gathered() bool { return s.ready >= burstRows }

// Flush sends the complete rows. If the output is full, they are kept if lossless is set, and else dropped.
func (s *Steps) Flush(lossless bool) {
	done := 0
	for ; done < s.ready && !outlet.Crowded(s.out); done++ {
		row, l := s.rows[done], s.format.line(s.buf[:0], s.names)
		l.whole(row.run)
		l.whole(row.step)
		l.real(row.sim)
		for _, v := range s.values[done*len(s.signals):][:len(s.signals)] {
			l.property(v)
		}
		if s.marked || !row.exact && s.CanMark() {
			l.flag(row.exact)
		}
		s.buf = l.end()
		s.out.Send(s.buf)
	}
	if !lossless {
		s.health.Dropped.Add(int64(s.ready - done))
		done = s.ready
	}
	s.rows, s.values = slices.Delete(s.rows, 0, done), slices.Delete(s.values, 0, done*len(s.signals))
	s.ready -= done
}

// Written reports whether every row has reached the output.
func (s *Steps) Written() bool { return len(s.rows) == 0 && outlet.Drained(s.out) }

// Failing reports whether the output's last write failed.
func (s *Steps) Failing() bool {
	state, _ := s.health.State()
	return state == outlet.Down
}

// close sends the last rows, for as long as the output makes progress.
func (s *Steps) close(stall time.Duration) error {
	s.EndWork()
	s.Flush(true)
	for sent, since := s.health.Sent.Load(), time.Now(); s.ready > 0 && !s.Failing() && time.Since(since) < stall; {
		time.Sleep(2 * time.Millisecond)
		s.Flush(true)
		if now := s.health.Sent.Load(); now != sent {
			sent, since = now, time.Now()
		}
	}
	s.Flush(false)
	return s.out.Close()
}
