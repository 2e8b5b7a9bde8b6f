package generic

import (
	"context"
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// readAhead is how many records of a file wait in memory for their steps.
const readAhead = 256

// feeds reports whether the input writes a signal. A program that joins later may read any plain property.
func (in *input) feeds(st *stepper.Stepper) bool {
	for i := range in.targets {
		n := in.node(i)
		if n == nil {
			continue
		}
		if _, declared := n.Spec(); !declared && (st.TakesJoiners() || st.Watches(n)) {
			return true
		}
	}
	return false
}

// announce tells the stepper which of its signals the input writes, so that a connection may start there.
func (in *input) announce(st *stepper.Stepper) error {
	for i := range in.targets {
		if n := in.node(i); n != nil && st != nil && st.Watches(n) {
			if _, err := st.Source(n); err != nil {
				return err
			}
		}
	}
	return nil
}

// A feed stores an input's records straight in the signal table, from a [stepper.Tap].
type feed struct {
	stepper *stepper.Stepper
	chunks  []chunk
	// targets has nil for a chunk that is skipped.
	targets []*signals.Signal
}

func newFeed(st *stepper.Stepper, in *input) (f *feed, err error) {
	f = &feed{stepper: st, chunks: in.layout.chunks, targets: make([]*signals.Signal, len(in.targets))}
	for i := range in.targets {
		if n := in.node(i); n != nil {
			if f.targets[i], err = st.Source(n); err != nil {
				return nil, err
			}
		}
	}
	return f, nil
}

// put stores a decoded record. The error names a field that does not fit its signal.
func (f *feed) put(record []props.Value) error {
	for i, sent := range record {
		target := f.targets[i]
		if target == nil {
			continue
		}
		v, err := f.chunks[i].toStore(sent, target.Value())
		if err == nil {
			err = f.stepper.Table().Put(target, v)
		}
		if err != nil {
			return fmt.Errorf("field %d: %w", i+1, err)
		}
	}
	return nil
}

// contradicts reports whether a record in a replayed step differs from what the log has.
func (f *feed) contradicts(record []props.Value) bool {
	table := f.stepper.Table()
	for i, sent := range record {
		// A relative field has been added to its signal already, by the log.
		if target := f.targets[i]; target != nil && !f.chunks[i].relative {
			if v, err := f.chunks[i].toStore(sent, target.Value()); err == nil && table.Contradicts(target, v) {
				return true
			}
		}
	}
	return false
}

// beatsBySteps returns the last beat of a channel that is due after that many model steps. Beat 0 is due at once.
func beatsBySteps(rate, model steadyclock.Rate, steps int64) int64 {
	num, den := rate.Fraction()
	modelNum, modelDen := model.Fraction()
	hi, lo := bits.Mul64(uint64(steps), uint64(num*modelDen))
	beats, _ := bits.Div64(hi, lo, uint64(den*modelNum))
	return int64(beats)
}

// A stepPlayback plays a file on sim time: record k is stored k / HZ seconds into each run. A goroutine
// reads ahead, and a step waits for it if the disk is slow.
type stepPlayback struct {
	*playback
	env  *feature.Env
	feed *feed
	// reading lets one reader at a time have the file. starved says that a step waits for it.
	reading sync.Mutex
	starved atomic.Bool

	// Only the tap uses the rest. queue is closed after the last record.
	queue       chan numbered
	stopReading context.CancelFunc
	// origin is the run's first step, and played counts the records since. underWay is false until step 0 has its record.
	origin, played int64
	underWay       bool
}

// numbered is a record and its line. A malformed record has no values.
type numbered struct {
	line   int
	values []props.Value
}

func (p *playback) playOnSteps(env *feature.Env, st *stepper.Stepper) error {
	f, err := newFeed(st, p.in)
	if err != nil {
		return fmt.Errorf("%s: %w", p.target, err)
	}
	s := &stepPlayback{playback: p, env: env, feed: f}
	s.rewind()
	st.Tap(stepper.Tap{Name: "the file " + p.target, Inputs: s.step})
	env.Log.Info().Str("link", p.target).Msg("a file that feeds the models plays on sim time")
	return nil
}

// rewind starts a reader at the first line.
func (s *stepPlayback) rewind() {
	queue := make(chan numbered, readAhead)
	ctx, stop := context.WithCancel(context.Background())
	s.queue, s.stopReading, s.played, s.underWay = queue, stop, 0, false
	s.env.Go(func(life context.Context) {
		defer context.AfterFunc(life, stop)()
		s.read(ctx, queue)
		close(queue)
		s.wakeStep()
	})
}

func (s *stepPlayback) read(ctx context.Context, queue chan<- numbered) {
	s.reading.Lock()
	defer s.reading.Unlock()
	s.each(ctx, func(line int, record []byte, err error) {
		next := numbered{line: line}
		if err == nil {
			next.values, err = s.in.decode(record)
		}
		if err != nil {
			s.reject(line, err)
		}
		select {
		case queue <- next:
			s.wakeStep()
		case <-ctx.Done():
		}
	})
}

func (s *stepPlayback) wakeStep() {
	if s.starved.Swap(false) {
		s.feed.stepper.Wake()
	}
}

// step stores the records that are due as a step opens, and reports false if one has yet to be read.
func (s *stepPlayback) step(m stepper.Moment) bool {
	if m.Starting {
		if s.underWay {
			s.stopReading()
			s.rewind()
		}
		s.origin = m.Step
	}
	for due := beatsBySteps(s.rate, s.feed.stepper.Rate(), m.Step-s.origin); s.queue != nil && s.played <= due; {
		s.starved.Store(true)
		select {
		case record, more := <-s.queue:
			s.starved.Store(false)
			s.play(record, more)
		default:
			return false
		}
	}
	s.underWay = true
	return true
}

func (s *stepPlayback) play(record numbered, more bool) {
	if !more {
		s.queue = nil
		s.sayEnded()
		return
	}
	s.played++
	if err := s.feed.put(record.values); err != nil {
		s.feed.stepper.Misfit(fmt.Errorf("%s: %w", s.target, s.at(record.line, err)))
	} else if record.values != nil {
		s.health.Received.Add(1)
	}
}
