package stepper

import "github.com/fgtime/fgtime/internal/core/signals"

// This file joins the stepper to the records of --out-steps. st.rows is nil without them.

// lossless reports whether a slow output holds sim time, and does not lose rows.
func (st *Stepper) lossless() bool { return st.rules.fast || st.racing || st.rules.late == Hold }

// bindRows finds the recorded properties anew, since a model that was added may have filled a folder.
func (st *Stepper) bindRows() error {
	if st.records == nil {
		return nil
	}
	columns, err := st.records.Bind(st.tree)
	if err != nil || st.rows == nil {
		return err
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.begun {
		return nil
	}
	recorded := make([]*signals.Signal, len(columns.Nodes))
	for i, n := range columns.Nodes {
		if recorded[i], err = st.table.Signal(n); err != nil {
			return err
		}
	}
	st.rows.Bind(columns.Names, recorded)
	return nil
}

// addRow is the Row of the records' tap.
func (st *Stepper) addRow(m Moment) bool {
	if st.rows.Gathered() {
		st.rows.Flush(st.lossless())
	}
	// The last rows are kept until the output takes them.
	if st.rows.Full() && !st.closing {
		return false
	}
	st.rows.Add(m.Run, m.Step, m.Sim, m.Exact)
	return true
}

// workDone sends the rows that waited for the program's work on a frame, or for room in the output.
func (st *Stepper) workDone() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.rows.EndWork()
	st.rows.Flush(st.lossless())
	st.advance()
	// A run of set length would otherwise wait for ever on a full disk. Closing the output says what was lost.
	if st.limit != noEnd && st.lossless() && st.rows.Failing() {
		st.abort(nil)
	}
	st.stopAtEnd()
}

// rowsDelayEnd reports whether a run that may lose no row still has some to write.
func (st *Stepper) rowsDelayEnd() bool { return st.rows != nil && st.lossless() && !st.rows.Written() }
