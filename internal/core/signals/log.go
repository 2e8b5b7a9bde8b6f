package signals

import (
	"encoding/binary"
	"iter"
	"math"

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
	// An entry is the steps since the one before, a signal's index, the value's type, and the value.
	chunks  [][]byte
	signals map[int]*Signal
	last    int64
	size    int
}

// Full reports whether the log has reached [MaxLogBytes], and so takes no more inputs.
func (l *Log) Full() bool { return l.size >= MaxLogBytes }

func (l *Log) clear() { *l = Log{signals: map[int]*Signal{}} }

func (l *Log) add(in Input) {
	if l.Full() {
		return
	}
	var text string
	if isText(in.Value.Type()) {
		text = in.Value.String()
	}
	most := 3*binary.MaxVarintLen64 + 1 + len(text)
	if n := len(l.chunks); n == 0 || cap(l.chunks[n-1])-len(l.chunks[n-1]) < most {
		l.chunks = append(l.chunks, make([]byte, 0, max(chunkBytes, most)))
		l.size += max(chunkBytes, most)
	}
	chunk := l.chunks[len(l.chunks)-1]
	chunk = binary.AppendVarint(chunk, in.Step-l.last)
	chunk = binary.AppendVarint(chunk, int64(in.Signal.index))
	chunk = append(chunk, byte(in.Value.Type()))
	switch t := in.Value.Type(); {
	case isText(t):
		chunk = append(binary.AppendVarint(chunk, int64(len(text))), text...)
	case isReal(t):
		chunk = binary.LittleEndian.AppendUint64(chunk, math.Float64bits(in.Value.Float()))
	default:
		chunk = binary.AppendVarint(chunk, in.Value.Int())
	}
	l.chunks[len(l.chunks)-1], l.last, l.signals[in.Signal.index] = chunk, in.Step, in.Signal
}

// All yields the inputs. A copy of a Log keeps its inputs over a reset.
func (l *Log) All() iter.Seq[Input] {
	return func(yield func(Input) bool) {
		var in Input
		for _, chunk := range l.chunks {
			for r := logReader(chunk); len(r) > 0; {
				in.Step += r.whole()
				in.Signal = l.signals[int(r.whole())]
				in.Value = r.value()
				if !yield(in) {
					return
				}
			}
		}
	}
}

// A logReader is the unread rest of a chunk.
type logReader []byte

func (r *logReader) take(n int) []byte {
	taken := (*r)[:n]
	*r = (*r)[n:]
	return taken
}

func (r *logReader) whole() int64 {
	n, size := binary.Varint(*r)
	r.take(size)
	return n
}

func (r *logReader) value() props.Value {
	switch t := props.Type(r.take(1)[0]); {
	case isText(t):
		return props.Untyped(string(r.take(int(r.whole())))).As(t)
	case isReal(t):
		return props.Of(math.Float64frombits(binary.LittleEndian.Uint64(r.take(8)))).As(t)
	default:
		return props.Of(r.whole()).As(t)
	}
}
