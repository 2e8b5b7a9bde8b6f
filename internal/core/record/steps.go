package record

import (
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// maxRows is how many rows may wait before the steps have to.
	maxRows = 4096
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

	out    outlet.Outlet
	health *outlet.Health
	format Format
	names  []string
	nodes  []*props.Node
	// stepped says which of the nodes are written step by step, and so not by the program.
	stepped []bool
	buf     []byte

	// rows wait to be sent, with a value for each node in values. The first ready of them are complete.
	rows    []stepRow
	values  []props.Value
	ready   int
	working bool
}

type stepRow struct {
	run, step int64
	sim       float64
}

// RecordsSteps reports whether --out-steps is given.
func (o *Outputs) RecordsSteps() bool { return o.steps.Get() != "" }

// OpenSteps opens the output of --out-steps, after [Outputs.Start]. lossless says that the session holds
// sim time for it, so that the end should be patient too. Closing the session closes the output.
func (o *Outputs) OpenSteps(env *feature.Env, lossless bool) (*Steps, error) {
	s := &Steps{
		Target: env.OutputName(o.steps.Get()), format: Format(o.format.Get()),
		names: slices.Concat(stepFields, o.properties.Get()), nodes: o.nodes, stepped: make([]bool, len(o.nodes)),
	}
	stall := outlet.StallLimit
	if lossless {
		stall = losslessStall
	}
	var err error
	s.health = env.Link("steps", s.Target)
	s.out, err = o.open(env, s.Target, s.format.header(s.names), s.health, stall)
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

// Records reports whether a node is in the rows.
func (s *Steps) Records(n *props.Node) bool {
	return slices.ContainsFunc(s.nodes, func(recorded *props.Node) bool { return recorded.Target() == n.Target() })
}

// Stepped notes that a node is written between steps.
func (s *Steps) Stepped(n *props.Node) {
	for i, recorded := range s.nodes {
		s.stepped[i] = s.stepped[i] || recorded.Target() == n.Target()
	}
}

// Room returns how many more rows should be added before a [Steps.Flush] has made way.
func (s *Steps) Room() int64 { return int64(max(0, maxRows-len(s.rows))) }

// Add adds the row for a count of steps done, with the values that the properties have now.
func (s *Steps) Add(run, step int64, sim float64) {
	s.rows = append(s.rows, stepRow{run, step, sim})
	for _, n := range s.nodes {
		s.values = append(s.values, n.Value())
	}
	if !s.working {
		s.ready = len(s.rows)
	}
}

// BeginWork says that the program is about to work on a frame.
func (s *Steps) BeginWork() { s.working = true }

// EndWork completes the rows that were added since BeginWork.
func (s *Steps) EndWork() {
	for column, n := range s.nodes {
		if s.stepped[column] {
			continue
		}
		value := n.Value()
		for row := s.ready; row < len(s.rows); row++ {
			s.values[row*len(s.nodes)+column] = value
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
		for _, v := range s.values[done*len(s.nodes):][:len(s.nodes)] {
			l.property(v)
		}
		s.buf = l.end()
		s.out.Send(s.buf)
	}
	if !lossless {
		s.health.Dropped.Add(int64(s.ready - done))
		done = s.ready
	}
	s.rows, s.values = slices.Delete(s.rows, 0, done), slices.Delete(s.values, 0, done*len(s.nodes))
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
