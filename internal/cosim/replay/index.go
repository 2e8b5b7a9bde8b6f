package replay

import (
	"errors"
	"fmt"
	"io"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// An index is what a replay must know of a log before it starts. The inputs and digests stay in the file.
type index struct {
	setup
	rate    steadyclock.Rate
	signals []signal
	runs    []*span
	records int
	// closed says that the session ended in order, and inexact that it had steps without an answer.
	closed, inexact bool
}

// A span is one run of a log.
type span struct {
	run
	// first and last are the numbers of its records, and end is the step that it came to.
	first, last int
	end         int64
	// lastInput is the step of its last input.
	lastInput int64
	// entries says when each model first answered.
	entries map[string]entry
}

// An entry is the step of a model's first grant. late says that it was not initialized with the others.
type entry struct {
	step int64
	late bool
}

// scan reads a whole log, and refuses one that could not be replayed.
func scan(file io.ReaderAt, size int64) (*index, error) {
	r, err := newReader(file, size)
	if err != nil {
		return nil, err
	}
	x := new(index)
	for {
		at := r.offset()
		rec, err := r.next()
		if errors.Is(err, io.EOF) || errors.Is(err, errCut) {
			break
		} else if err != nil {
			return nil, err
		}
		if err := x.add(rec); err != nil {
			return nil, fmt.Errorf("the record at byte %d: %w", at, err)
		}
	}
	if len(x.runs) == 0 {
		return nil, errors.New("it ends before its first run")
	}
	return x, nil
}

func validStep(step int64) bool { return step >= 0 && step <= simtime.MaxSteps }

func (x *index) add(rec *record) (err error) {
	switch first := x.records == 0; {
	case x.closed:
		return errors.New("it comes after the log's end")
	case first != (rec.Setup != nil), first && (rec.Run == nil || rec.Run.Rewound):
		return errors.New("a log starts with its only set-up, and a run")
	case first:
		x.setup = *rec.Setup
		if x.rate, err = steadyclock.NewRate(x.RateNum, x.RateDen); err != nil {
			return err
		}
	}
	if r := rec.Run; r != nil {
		if !validStep(r.Number) || !validStep(r.Start) || !validStep(r.To) {
			return errors.New("its run is out of range")
		}
		x.runs = append(x.runs, &span{
			run: *r, first: x.records, end: max(r.Start, r.To), lastInput: signals.BeforeStart, entries: map[string]entry{},
		})
	}
	s := x.runs[len(x.runs)-1]
	if !validStep(rec.Done) {
		return errors.New("its step is out of range")
	}
	s.last, s.end = x.records, max(s.end, rec.Done)
	x.records, x.closed, x.inexact = x.records+1, rec.Last, x.inexact || rec.Inexact
	return errors.Join(x.addSignals(rec.Signals), s.addInputs(rec.Inputs, len(x.signals)), s.addAnswers(rec.Answers))
}

func (x *index) addSignals(more []signal) error {
	if len(x.signals)+len(more) > props.MaxNodes {
		return fmt.Errorf("it has over %d signals", props.MaxNodes)
	}
	for _, s := range more {
		if _, err := props.Resolve("/", s.Path); err != nil || s.Start.Type > props.Unspecified {
			return fmt.Errorf("its signal %.80q is not valid", s.Path)
		}
	}
	x.signals = append(x.signals, more...)
	return nil
}

func (s *span) addInputs(inputs []input, known int) error {
	for _, in := range inputs {
		if in.Step < s.lastInput || in.Signal < 0 || in.Signal >= known || in.Value.Type > props.Unspecified {
			return fmt.Errorf("its input for step %d is not valid", in.Step)
		}
		s.lastInput = in.Step
	}
	return nil
}

// maxModels bounds the names in one run.
const maxModels = 4096

func (s *span) addAnswers(answers []series) error {
	for _, a := range answers {
		if !validStep(a.Step) || a.Period < 1 || a.Period > 1<<30 || len(a.Digests) == 0 || len(s.entries) > maxModels {
			return fmt.Errorf("its answers of %.80q are not valid", a.Model)
		}
		if _, known := s.entries[a.Model]; known {
			continue
		}
		if a.Initial {
			s.entries[a.Model] = entry{step: s.Start}
		} else {
			s.entries[a.Model] = entry{step: a.Step - a.Period, late: true}
		}
	}
	return nil
}
