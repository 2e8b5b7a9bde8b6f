package signals

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/fgtime/fgtime/props"
)

const (
	// BeforeStart is the step of an input that the models are initialized with.
	BeforeStart = -1

	// MaxLogBytes bounds the log of one run. A number takes about 12 bytes, so that is
	// six axes of a stick that change 100 times a second, for eight hours.
	MaxLogBytes = 256 << 20
	// A log grows by chunks, so that it never copies what it has.
	chunkBytes = 64 << 10
)

// An Input is a value from outside, and the step that opened with it.
type Input struct {
	Step   int64
	Signal *Signal
	Value  props.Value
}

// A Log is the inputs of one run, in order. It leaves out those that changed nothing.
type Log struct {
	chunks  []chunk
	signals map[int]*Signal
	// last is the step of the last input, or of the first that a full log had no room for.
	last int64
	size int
	full bool
}

// A chunk holds entries. Each is the steps since the one before, a signal's index, the value's type, and the value.
type chunk struct {
	entries []byte
	// first is the step of the first entry.
	first int64
}

// Full reports whether the log has reached [MaxLogBytes]. It then has the inputs only before that step.
func (l *Log) Full() (step int64, full bool) { return l.last, l.full }

func (l *Log) clear() { *l = Log{} }

func (l *Log) add(in Input) {
	var text string
	if IsText(in.Value.Type()) {
		text = in.Value.String()
	}
	if l.full || !l.makeRoom(3*binary.MaxVarintLen64+1+len(text), in.Step) {
		return
	}
	c := &l.chunks[len(l.chunks)-1]
	b := binary.AppendVarint(c.entries, in.Step-l.last)
	b = binary.AppendVarint(b, int64(in.Signal.index))
	b = append(b, byte(in.Value.Type()))
	switch t := in.Value.Type(); {
	case IsText(t):
		b = append(binary.AppendVarint(b, int64(len(text))), text...)
	case IsReal(t):
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(in.Value.Float()))
	default:
		b = binary.AppendVarint(b, in.Value.Int())
	}
	if l.signals == nil {
		l.signals = map[int]*Signal{}
	}
	c.entries, l.last, l.signals[in.Signal.index] = b, in.Step, in.Signal
}

// makeRoom adds a chunk if the last has not that many bytes free, and reports false if the log is full.
func (l *Log) makeRoom(bytes int, step int64) bool {
	if n := len(l.chunks); n > 0 && cap(l.chunks[n-1].entries)-len(l.chunks[n-1].entries) >= bytes {
		return true
	}
	bytes = max(bytes, chunkBytes)
	l.last, l.full = step, l.size+bytes > MaxLogBytes
	if !l.full {
		l.chunks, l.size = append(l.chunks, chunk{make([]byte, 0, bytes), step}), l.size+bytes
	}
	return !l.full
}

// cut drops the inputs from a step on. A full log that lacks earlier ones stays full.
func (l *Log) cut(step int64) {
	if l.full && l.last < step {
		return
	}
	l.full = false
	for n := len(l.chunks); n > 0 && l.chunks[n-1].first >= step; n-- {
		l.size -= cap(l.chunks[n-1].entries)
		l.chunks = slices.Delete(l.chunks, n-1, n)
	}
	if len(l.chunks) == 0 {
		return
	}
	last, kept := &l.chunks[len(l.chunks)-1], 0
	in := cursor{signals: l.signals, chunks: []chunk{*last}}
	for in.next(); in.Signal != nil && in.Step < step; in.next() {
		l.last, kept = in.Step, len(last.entries)-len(in.rest)
	}
	last.entries = last.entries[:kept]
}

// All yields the inputs.
func (l *Log) All() iter.Seq[Input] {
	return func(yield func(Input) bool) {
		for in := l.read(); in.Signal != nil && yield(in.Input); {
			in.next()
		}
	}
}

// A cursor is at one input of a log. After the last its Signal is nil.
type cursor struct {
	Input
	signals map[int]*Signal
	// rest is what is unread of the input's chunk, and chunks are the later ones.
	rest   []byte
	chunks []chunk
}

// read returns a cursor at the first input.
func (l *Log) read() cursor {
	c := cursor{signals: l.signals, chunks: l.chunks}
	c.next()
	return c
}

func (c *cursor) next() {
	if len(c.rest) == 0 && len(c.chunks) == 0 {
		c.Signal = nil
		return
	}
	if len(c.rest) == 0 {
		c.Step, c.rest, c.chunks = c.chunks[0].first, c.chunks[0].entries, c.chunks[1:]
	}
	c.Step += c.whole()
	c.Signal = c.signals[int(c.whole())]
	switch t := props.Type(c.take(1)[0]); {
	case t == props.None:
		c.whole()
		c.Value = props.Value{}
	case IsText(t):
		c.Value = props.Untyped(string(c.take(int(c.whole())))).As(t)
	case IsReal(t):
		c.Value = props.Of(math.Float64frombits(binary.LittleEndian.Uint64(c.take(8)))).As(t)
	default:
		c.Value = props.Of(c.whole()).As(t)
	}
}

func (c *cursor) take(n int) []byte {
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) whole() int64 {
	n, size := binary.Varint(c.rest)
	c.take(size)
	return n
}
