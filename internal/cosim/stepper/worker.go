package stepper

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/props"
)

// A worker passes a seat's jobs to one model.
type worker struct {
	seat  *Seat
	model Model
	// prompt is the same model, if it can be lent.
	prompt Prompt
	ctx    context.Context
	// asks counts the steps that hurries have asked for.
	asks  atomic.Int64
	timer *time.Timer

	// mu is held by whoever uses the model. That is the worker's goroutine, unless the model is lent.
	mu    sync.Mutex
	grant Grant
	// epoch is the seat's for that grant. started and ready are the last in which the model was started, and initialized.
	epoch, started, ready int64
	// asked says that a hurry has begun the grant's step. leads says that the worker has begun a hurry.
	asked, leads bool
	ended        bool
	err          error
}

// Serve steps a model in the seat. It returns nil when the session has ended, and else the error
// with which the model went. The seat may then serve another model.
func (s *Seat) Serve(ctx context.Context, m Model) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	w := &worker{seat: s, model: m, ctx: ctx, timer: time.NewTimer(lendFor)}
	w.prompt, _ = m.(Prompt)
	w.mu.Lock()
	defer w.mu.Unlock()
	s.arrive(w)
	w.run()
	if ctx.Err() != nil {
		w.err = nil // The stepper names a model that it gave up on.
	}
	s.depart(w.err)
	return w.err
}

func (w *worker) run() {
	for lends := false; w.err == nil && !w.ended; {
		if w.work() {
			lends = w.prompt != nil
		} else if !lends {
			w.err = w.model.Idle(w.ctx, w.seat.bell)
		}
		if lends && w.err == nil && !w.ended {
			lends = w.lend()
		}
	}
}

// work does the next job, if there is one.
func (w *worker) work() (worked bool) {
	job := stepJob
	if !w.asked {
		job, w.epoch = w.seat.take(&w.grant)
	}
	if job != noJob {
		w.finish(job, w.prompt != nil && job != endJob)
	}
	return job != noJob
}

// finish has the model do a job, and gives the seat its answer. mayLead says that the answer may begin a hurry.
func (w *worker) finish(job job, mayLead bool) {
	outputs, err := w.call(job)
	w.asked = false
	if err == nil {
		err = w.seat.admit(outputs, w.grant.replayed)
	}
	if w.err = err; err == nil {
		w.leads = w.seat.answer(job, &w.grant, outputs, mayLead)
	}
}

func (w *worker) call(job job) ([]props.Value, error) {
	g := &w.grant
	if job == endJob {
		w.ended = true
		return w.model.End(w.ctx, g)
	}
	if w.started != w.epoch {
		w.started = w.epoch
		if err := w.model.Start(w.ctx, g); err != nil {
			return nil, err
		}
	}
	// A model that comes late to a run is initialized with the inputs of its first step.
	if w.ready != w.epoch {
		g.Final = g.Final || job == stepJob
		if g.Final {
			w.ready = w.epoch
		}
		if outputs, err := w.model.Initialize(w.ctx, g); err != nil || job == initializeJob {
			return outputs, err
		}
	}
	if w.prompt != nil && !w.asked {
		w.prompt.Ask(g)
	}
	return w.model.Step(w.ctx, g)
}
