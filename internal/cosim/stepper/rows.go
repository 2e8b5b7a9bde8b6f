package stepper

// This file joins the stepper to the records of --out-steps. st.rows is nil without them.

// lossless reports whether a slow output holds sim time, and does not lose rows.
func (st *Stepper) lossless() bool { return st.rules.fast || st.racing || st.rules.late == Hold }

// rowRoom returns how many steps may close before their rows have to be written.
func (st *Stepper) rowRoom() int64 {
	if st.rows == nil || st.closing {
		return st.due - st.cursor // The last rows are kept until the output takes them.
	}
	if st.rows.Gathered() {
		st.rows.Flush(st.lossless())
	}
	return st.rows.Room()
}

// addRows records the steps from the cursor up to end, all of which leave the same values.
func (st *Stepper) addRows(end int64) {
	for done := st.cursor + 1; st.rows != nil && !st.incomplete && done <= end; done++ {
		st.rows.Add(st.run, done, st.rate.Seconds(done))
	}
}

// waitsForRows reports whether the open step cannot close because the output is behind.
func (st *Stepper) waitsForRows() bool { return st.open && st.rowRoom() == 0 }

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
