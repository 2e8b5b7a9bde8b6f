package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// chunkBytes is about the memory of the rows that are read at once, and cellBytes that of a cell without its text.
	chunkBytes = 1 << 20
	cellBytes  = 64
	// chunksAhead is how many chunks are read before the steps need them.
	chunksAhead = 2
)

// A chunk is rows that follow each other. Its error is [io.EOF] if they are the last.
type chunk struct {
	rows []row
	err  error
}

func (r *rowReader) chunk(bytes int) (c chunk) {
	for size := 0; size < bytes; {
		var next row
		if next, c.err = r.next(); c.err != nil {
			break
		}
		c.rows = append(c.rows, next)
		size += cellBytes
		for _, cell := range next.cells {
			size += cellBytes + len(cell.text)
		}
	}
	return c
}

// A feed gives a table's values step by step. It keeps the first chunk, so a run starts at once.
// A goroutine reads the others ahead, so no step waits for the file under the stepper's lock.
type feed struct {
	*table
	rate steadyclock.Rate
	size int
	// spawn starts a goroutine. wake tells the stepper that rows have come.
	spawn func(func(context.Context))
	wake  func()
	// unchanged returns an error if the file is no longer the one that was checked.
	unchanged func() error

	head chunk
	// current has the rows whose time has not come, and before is the last one whose time has.
	current chunk
	before  *row
	// ahead brings the later chunks of this run, until abandoned is closed.
	ahead     chan chunk
	abandoned chan struct{}
}

func (f *feed) readHead() error {
	r, err := f.rows()
	if err != nil {
		return err
	}
	if f.head = r.chunk(f.size); len(f.head.rows) == 0 {
		return fmt.Errorf("%s has changed while it was read", f.name)
	}
	return nil
}

// restart goes back to the first row.
func (f *feed) restart() {
	f.current, f.before = f.head, nil
	if f.head.err != nil {
		return
	}
	if f.abandoned != nil {
		close(f.abandoned)
	}
	ahead, abandoned := make(chan chunk, chunksAhead), make(chan struct{})
	f.ahead, f.abandoned = ahead, abandoned
	f.spawn(func(ctx context.Context) { f.readAhead(ctx, ahead, abandoned) })
}

func (f *feed) readAhead(ctx context.Context, ahead chan<- chunk, abandoned <-chan struct{}) {
	r, err := f.rows()
	if err == nil {
		r.chunk(f.size) // That is the head.
	}
	for c := (chunk{}); c.err == nil; {
		if c.err = err; err == nil {
			c = r.chunk(f.size)
		}
		if changed := f.unchanged(); changed != nil {
			c = chunk{err: changed}
		}
		select {
		case ahead <- c:
			f.wake()
		case <-abandoned:
			return
		case <-ctx.Done():
			return
		}
	}
}

// seek moves on to a step. It reports false if the rows around that step have not been read yet.
func (f *feed) seek(step int64) (ready bool, err error) {
	for {
		for rows := f.current.rows; len(rows) > 0; rows = f.current.rows {
			if conductor.StepsIn(rows[0].time, f.rate) > step {
				return true, nil
			}
			f.before, f.current.rows = &rows[0], rows[1:]
		}
		if errors.Is(f.current.err, io.EOF) {
			return true, nil
		} else if f.current.err != nil {
			return false, f.current.err
		}
		select {
		case f.current = <-f.ahead:
		default:
			return false, nil
		}
	}
}

// value returns a column's value at the step that was sought, whose time is sec, and the line that it comes from.
func (f *feed) value(i int, sec float64) (_ props.Value, line int) {
	c, before := f.columns[i], f.before
	if before == nil {
		before = &f.current.rows[0]
	}
	from := before.cells[i]
	if !signals.IsReal(c.holds) || len(f.current.rows) == 0 || sec <= before.time {
		return c.valueOf(from), before.line
	}
	after := &f.current.rows[0]
	to := after.cells[i]
	if !from.isNumber() || !to.isNumber() || from.value == to.value {
		return from.value, before.line
	}
	share := (sec - before.time) / (after.time - before.time)
	x, y := from.value.Float(), to.value.Float()
	// The conversion keeps the product from being fused with the sum, which only some processors do.
	return props.Of(x + float64(share*(y-x))), before.line
}
