package generic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/cadence"
	"github.com/fgtime/fgtime/internal/link"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/textfile"
	"github.com/fgtime/fgtime/timemanager"
)

// A playback feeds an input from a file, one record a beat. It stages each record
// as soon as the beat before it has passed, so the frame never waits for the disk.
type playback struct {
	channel
	in     *input
	file   *os.File
	health *link.Health

	beats atomic.Int64
	bell  chan struct{}
	ready func() // ends the start's wait for the first record
	taken int64
}

func startPlayback(ctx context.Context, env *part.Env, c channel, in *input) error {
	// Opening a named pipe would hang until someone writes to it.
	if info, err := os.Stat(c.target); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s: not a regular file", c.target)
	}
	f, err := os.Open(c.target)
	if err != nil {
		return fmt.Errorf("%s: %w", c.target, link.Cause(err))
	}
	ready := make(chan struct{})
	p := &playback{
		channel: c, in: in, file: f, health: env.Link("generic-in", c.target),
		bell: make(chan struct{}, 1), ready: sync.OnceFunc(func() { close(ready) }),
	}
	env.Go(p.run)
	select {
	case <-ready:
	case <-ctx.Done():
	}
	cadence.Run(env.TM, c.rate, p.beat)
	if model := env.TM.Config().ModelRate; c.rate.Float() > model.Float() {
		env.Log.Warn().Str("link", c.target).Msg(cadence.Caveat(c.rate, env.TM.Config()))
	}
	return nil
}

func (p *playback) beat(_ *timemanager.Frame, beats int64) {
	p.in.store()
	p.beats.Add(beats)
	select {
	case p.bell <- struct{}{}:
	default:
	}
}

func (p *playback) run(ctx context.Context) {
	defer p.file.Close()
	defer p.ready()
	p.health.Set(link.Up, "")
	for pass := 0; pass != p.passes; pass++ {
		before := p.taken
		err := p.playOnce(ctx)
		if err == nil && p.taken == before {
			err = errors.New("the file has no records")
		}
		if ctx.Err() != nil {
			return
		} else if err != nil {
			p.health.Set(link.Down, link.Cause(err).Error())
			return
		}
	}
	_, fault := p.health.State()
	p.health.Set(link.Waiting, strings.TrimSuffix("the file has ended; "+fault, "; "))
}

func (p *playback) playOnce(ctx context.Context) error {
	if _, err := p.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var r io.Reader = p.file
	l := *p.layout
	if !l.binary {
		r = textfile.NewReader(r)
		lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n") // as that reader leaves them
		l.lineEnd = lineEnds.Replace(l.lineEnd)
	}
	var c *cutter
	c = newCutter(&l, func(record []byte, err error) {
		if p.await(ctx) {
			p.take(c.lines, record, err)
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

// await waits until the next record's turn, and reports whether that came.
func (p *playback) await(ctx context.Context) bool {
	for p.taken > p.beats.Load() && ctx.Err() == nil {
		select {
		case <-p.bell:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// take spends a beat on a malformed record too, so that the rest keep their times.
func (p *playback) take(line int, record []byte, err error) {
	defer p.ready()
	p.taken++
	if err == nil {
		err = p.in.take(record)
	}
	if err == nil {
		p.health.Received.Add(1)
		return
	}
	unit := "line"
	if p.binary {
		unit = "record"
	}
	p.health.Set(link.Up, fmt.Sprintf("malformed: %s %d: %v", unit, line, err))
	p.health.Malformed.Add(1)
}
