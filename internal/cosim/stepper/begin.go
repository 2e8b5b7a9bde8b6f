package stepper

// BeginAt has a lone session's runs begin at that step where they would begin at 0. Call it before the first frame.
func (st *Stepper) BeginAt(step int64) error { return st.sim.BeginAt(step) }
