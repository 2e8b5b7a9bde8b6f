package signals

// A Moment says which step a [Tap] is called for.
type Moment struct {
	// Step counts the steps from sim time 0 that are done, and Sim is their time. Inputs and
	// Opened see the time at which the step starts, and Outputs and Row that at which it ends.
	Run, Step int64
	Sim       float64
	// Starting marks a run's step 0, in which the models are initialized and no time passes.
	// Outputs is then called after each round of initialization.
	Starting bool
	// Exact is false once a step of this run has closed without an answer, or with a value that did not fit.
	Exact bool
	// Replayed says that the inputs come from a log, in a rewind or under --replay. A tap then gives no commands.
	Replayed bool
}

// A Tap takes part in every step, through those of its functions that are set. They run under the
// stepper's lock, in the order of these fields. They may use the table, but must not wait, or call
// the stepper or the tree. One that returns false makes the step wait, and is called again after
// the stepper's Wake or the next frame.
type Tap struct {
	// Name is who sim time is said to wait for.
	Name string
	// Inputs comes after the writes from outside are taken, and Opened after the connections are copied.
	Inputs, Opened func(Moment) (done bool)
	// Outputs comes after the models' answers are stored, and Row after the connections are copied again.
	Outputs, Row func(Moment) (done bool)
}
