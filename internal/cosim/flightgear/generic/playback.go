package generic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/channel"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/timemanager"
)

// A playback feeds an input from a file, one record a beat. It stages each record
// as soon as the beat before it has passed, so the frame never waits for the disk.
type playback struct {
	link
	in     *input
	file   *os.File
	health *outlet.Health
	log    zerolog.Logger

	beats atomic.Int64
	wake  chan struct{}
	ready func() // ends the start's wait for the first record
	taken int64
}

// openPlayback checks the file. Which clock it plays on is settled once the models are known.
func openPlayback(ctx context.Context, env *feature.Env, c link, in *input) (*playback, error) {
	f, err := files.Open(c.target)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.target, err)
	}
	p := &playback{link: c, in: in, file: f, log: env.Log, wake: make(chan struct{}, 1)}
	if err := p.sample(ctx); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", c.target, netio.Cause(err))
	}
	env.Go(func(ctx context.Context) {
		<-ctx.Done()
		f.Close()
	})
	p.health = env.Link("generic-in", c.target)
	// Hooks run in the order of their making, and inputs come before outputs.
	channel.Run(env.TM, c.rate, p.beat)
	return p, nil
}

// play starts the file on sim time if it feeds a signal, and else on real time. st may be nil.
func (p *playback) play(ctx context.Context, env *feature.Env, st *stepper.Stepper) error {
	if st != nil && p.in.feeds(st) {
		return p.playOnSteps(env, st)
	}
	ready := make(chan struct{})
	p.ready = sync.OnceFunc(func() { close(ready) })
	env.Go(p.run)
	select {
	case <-ready:
	case <-ctx.Done():
	}
	if model := env.TM.Config().ModelRate; p.rate.Float() > model.Float() {
		env.Log.Warn().Str("link", p.target).Msg(channel.Caveat(p.rate, env.TM.Config()))
	}
	return nil
}

// sample refuses a file whose first records are all malformed, as they are when it has another layout.
func (p *playback) sample(ctx context.Context) error {
	const enough = 100
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	fault, seen := errNoRecords, 0
	err := p.scan(ctx, func(line int, record []byte, err error) {
		if err == nil {
			_, err = p.decode(record)
		}
		seen++
		if err == nil {
			fault = nil
		} else if seen == 1 {
			fault = p.at(line, err)
		}
		if err == nil || seen == enough {
			stop()
		}
	})
	return cmp.Or(err, fault)
}

var errNoRecords = errors.New("the file has no records")

func (p *playback) at(line int, err error) error {
	if p.binary {
		return fmt.Errorf("record %d: %w", line, err)
	}
	return fmt.Errorf("line %d: %w", line, err)
}

func (p *playback) beat(_ *timemanager.Frame, beats int64) {
	p.in.store()
	p.beats.Add(beats)
	bell.Ring(p.wake)
}

func (p *playback) run(ctx context.Context) {
	defer p.ready()
	p.each(ctx, func(line int, record []byte, err error) {
		if p.await(ctx) {
			p.take(line, record, err)
		}
	})
	if ctx.Err() == nil {
		p.sayEnded()
	}
}

// each passes the records of every pass over the file to use, until ctx ends.
func (p *playback) each(ctx context.Context, use func(line int, record []byte, err error)) {
	p.health.Set(outlet.Up, "")
	for pass := 0; pass != p.passes && ctx.Err() == nil; pass++ {
		fault := errNoRecords
		err := p.scan(ctx, func(line int, record []byte, err error) {
			fault = nil
			use(line, record, err)
		})
		if err = cmp.Or(err, fault); err != nil && ctx.Err() == nil {
			p.health.Set(outlet.Down, netio.Cause(err).Error())
			return
		}
	}
}

func (p *playback) sayEnded() {
	if state, fault := p.health.State(); state != outlet.Down {
		p.health.Set(outlet.Waiting, strings.TrimSuffix("the file has ended; "+fault, "; "))
	}
}

// scan passes each record of the file to use, until ctx ends.
func (p *playback) scan(ctx context.Context, use func(line int, record []byte, err error)) error {
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var r io.Reader = p.file
	l := *p.layout
	if !l.binary {
		r = files.NewTextReader(r)
		lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n") // as that reader leaves them
		l.lineEnd = lineEnds.Replace(l.lineEnd)
	}
	var c *splitter
	c = newSplitter(&l, func(record []byte, err error) {
		if ctx.Err() == nil {
			use(c.lines, record, err)
		}
	})
	for ctx.Err() == nil {
		if _, err := io.CopyN(c, r, 32<<10); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	c.finish()
	return nil
}

// await waits until the next record may be staged. It reports false if ctx ended first.
func (p *playback) await(ctx context.Context) bool {
	for p.taken > p.beats.Load() && ctx.Err() == nil {
		select {
		case <-p.wake:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// take stages a record. A malformed one also uses up a beat, so that later records keep their times.
func (p *playback) take(line int, record []byte, err error) {
	defer p.ready()
	p.taken++
	if err == nil {
		err = p.in.take(record)
	}
	if err == nil {
		p.health.Received.Add(1)
	} else {
		p.reject(line, err)
	}
}

func (p *playback) reject(line int, err error) {
	err = p.at(line, err)
	if p.health.Malformed.Load() == 0 {
		p.log.Warn().Str("link", p.target).Err(err).Msg("a malformed record was skipped")
	}
	p.health.Set(outlet.Up, "malformed: "+err.Error())
	p.health.Malformed.Add(1)
}
