package replay

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// savePeriod is how often the log is written and synced, which bounds what a crash takes.
	savePeriod = 250 * time.Millisecond
	// A record is closed at about recordBytes. The log is given up once over maxBacklog wait for the disk.
	recordBytes = 1 << 20
	maxBacklog  = 64 << 20
	// itemBytes is about what an input, a signal or a digest takes beside its text.
	itemBytes = 16
	// closeWait is how long the end of a session waits for the disk.
	closeWait = 30 * time.Second
)

var errBacklog = errors.New("the disk has fallen too far behind, so the log ends early")

// A logger writes --log-inputs. Steps only add to its records, and never wait for the file.
type logger struct {
	env    *feature.Env
	st     *stepper.Stepper
	name   string
	file   io.WriteCloser
	health *outlet.Health

	// The stepper's lock guards these. open is nil before the first run, and once the log is given up.
	open    *record
	closed  []*record
	numbers map[*signals.Signal]int
	// listed counts the table's signals that have been looked at.
	listed int
	// latest has, for each model, its last series in the open record.
	latest                  map[string]int
	openBytes, pendingBytes int
	givenUp                 bool

	// The saving goroutine owns these. setup is nil once it is among the unsaved bytes.
	setup   *setup
	unsaved []byte
}

func newLogger(env *feature.Env, st *stepper.Stepper, name string, file io.WriteCloser, s setup) *logger {
	l := &logger{
		env: env, st: st, name: name, file: file, health: env.Link("inputs", name), setup: &s,
		numbers: map[*signals.Signal]int{}, latest: map[string]int{},
	}
	l.health.Set(outlet.Up, "")
	st.Inspect(func(int64, bool, []*stepper.Role) { st.Table().OnInput(l.input) })
	st.Witness("", stepper.Witness{Began: l.began, Answered: l.answered})
	return l
}

// start returns the function that closes the log, after the last step.
func (l *logger) start() func() error {
	ending, ended := make(chan struct{}), make(chan error, 1)
	// The session does not wait for this goroutine, which a dead disk may keep for ever.
	go func() { ended <- l.keepSaving(ending) }()
	return func() (err error) {
		close(ending)
		select {
		case err = <-ended:
		case <-time.After(closeWait):
			err = fmt.Errorf("its end was not written within %v", closeWait)
		}
		if err != nil {
			return fmt.Errorf("--log-inputs %s: %w", l.name, files.Cause(err))
		}
		return nil
	}
}

func (l *logger) began(r stepper.Run, end int64) {
	if l.open != nil {
		l.open.Done = end
		l.closeRecord()
	}
	if !l.givenUp {
		l.open = &record{Run: (*run)(&r), Done: r.Start}
	}
}

func (l *logger) input(in signals.Input) {
	if l.open == nil {
		return
	}
	v := valueOf(in.Value)
	number := l.number(in.Signal)
	l.open.Inputs = append(l.open.Inputs, input{Step: in.Step, Signal: number, Value: v})
	l.open.Done = max(l.open.Done, in.Step)
	l.grow(len(v.Text))
}

// number returns a signal's number in the log, and lists a new one.
func (l *logger) number(s *signals.Signal) int {
	number, known := l.numbers[s]
	if !known {
		number = len(l.numbers)
		l.numbers[s] = number
		listed := signal{Path: s.Path(), Start: valueOf(s.Start())}
		l.open.Signals = append(l.open.Signals, listed)
		l.openBytes += itemBytes + len(listed.Path) + len(listed.Start.Text)
	}
	return number
}

func (l *logger) answered(a stepper.Answer) {
	if l.open == nil {
		return
	}
	i, known := l.latest[a.Model]
	if !known || !l.open.Answers[i].continuesWith(a) {
		i = len(l.open.Answers)
		l.latest[a.Model] = i
		l.open.Answers = append(l.open.Answers, series{Model: a.Model, Period: a.Period, Step: a.Step, Initial: a.Initial})
	}
	l.open.Answers[i].Digests = append(l.open.Answers[i].Digests, a.Digest)
	l.grow(0)
}

func (s *series) continuesWith(a stepper.Answer) bool {
	return !a.Initial && a.Period == s.Period && a.Step == s.Step+int64(len(s.Digests))*s.Period
}

// grow counts one more item of the open record.
func (l *logger) grow(textBytes int) {
	if l.openBytes += itemBytes + textBytes; l.openBytes >= recordBytes {
		l.closeRecord()
	}
}

func (l *logger) closeRecord() {
	l.closed = append(l.closed, l.open)
	l.open = &record{Done: l.open.Done}
	clear(l.latest)
	l.pendingBytes, l.openBytes = l.pendingBytes+itemBytes+l.openBytes, 0
	if l.pendingBytes > maxBacklog {
		l.open, l.givenUp = nil, true
	}
}

// listSignals adds the start values of the table's new signals. A model's output that has none needs no entry.
func (l *logger) listSignals() {
	all := l.st.Table().All()
	for ; l.listed < len(all) && l.open != nil; l.listed++ {
		if s := all[l.listed]; !s.Written() || s.Start().Type() != props.None {
			l.number(s)
			l.grow(0)
		}
	}
}

// collect takes the records so far.
func (l *logger) collect() (records []*record, givenUp bool) {
	l.st.Inspect(func(done int64, exact bool, _ []*stepper.Role) {
		l.listSignals()
		if r := l.open; r != nil && (done != r.Done || l.openBytes > 0 || r.Run != nil) {
			r.Done, r.Inexact = done, !exact
			l.closeRecord()
		}
		records, givenUp = l.closed, l.givenUp
		l.closed, l.pendingBytes = nil, 0
	})
	return records, givenUp
}

func (l *logger) keepSaving(ending <-chan struct{}) error {
	for ticks := time.Tick(savePeriod); ; {
		select {
		case <-ending:
			return errors.Join(l.save(true), l.file.Close())
		case <-ticks:
		}
		if err := l.save(false); err != nil {
			l.health.Set(outlet.Down, files.Cause(err).Error())
		} else {
			l.health.Set(outlet.Up, "")
		}
	}
}

// save writes what the steps have added. What a full disk does not take waits for the next call.
func (l *logger) save(last bool) error {
	if err := l.write(); err != nil {
		return err
	}
	records, givenUp := l.collect()
	for _, r := range records {
		if l.setup != nil {
			frame, _ := l.env.Frames.Newest()
			l.setup.Epoch = frame.Epoch
			l.unsaved, r.Setup, l.setup = appendHeader(l.unsaved), l.setup, nil
		}
		l.unsaved = appendRecord(l.unsaved, r)
		l.health.Sent.Add(int64(len(r.Inputs)))
	}
	if last && !givenUp && l.setup == nil {
		l.unsaved = appendRecord(l.unsaved, &record{Last: true})
	}
	if err := l.write(); err != nil || !givenUp {
		return err
	}
	return errBacklog
}

func (l *logger) write() error {
	if len(l.unsaved) == 0 {
		return nil
	}
	n, err := l.file.Write(l.unsaved)
	l.unsaved = l.unsaved[:copy(l.unsaved, l.unsaved[n:])]
	if file, onDisk := l.file.(interface{ Sync() error }); onDisk && err == nil {
		return file.Sync()
	}
	return err
}
