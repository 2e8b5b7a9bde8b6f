package web

import (
	"encoding/json"
	"io"
	"math"
	"strconv"

	"github.com/fgtime/fgtime/props"
)

// flushAt is how much of a large reply is gathered before it is sent.
const flushAt = 16 << 10

// An encoder writes nodes with FlightGear's keys, order and layout.
type encoder struct {
	buf    []byte
	indent bool
	// ts is left out while it has no type.
	ts props.Value
	// out, if set, takes buf whenever that has grown large.
	out io.Writer
	err error
}

func (e *encoder) node(s *props.Snapshot, depth int) {
	// Paths and names hold nothing that JSON escapes.
	plain := func(text string) { e.buf = append(append(append(e.buf, '"'), text...), '"') }
	whole := func(n int) { e.buf = strconv.AppendInt(e.buf, int64(n), 10) }
	e.key('{', "path", depth)
	if s.Node.Parent() == nil {
		plain("") // As FlightGear has it.
	} else {
		plain(s.Node.Path())
	}
	e.key(',', "name", depth)
	plain(s.Node.Name())
	typeName := "-"
	if s.Value.Type() != props.None {
		typeName = s.Value.Type().String()
		e.key(',', "value", depth)
		e.buf = appendValue(e.buf, s.Value)
	}
	e.key(',', "type", depth)
	plain(typeName)
	e.key(',', "index", depth)
	whole(s.Node.Index())
	if e.ts.Type() != props.None {
		e.key(',', "ts", depth)
		e.buf = appendValue(e.buf, e.ts)
	}
	e.key(',', "nChildren", depth)
	whole(s.NumChildren)
	if len(s.Children) > 0 {
		e.key(',', "children", depth)
		e.children(s.Children, depth+2)
	}
	e.newLine(depth)
	e.buf = append(e.buf, '}')
}

func (e *encoder) children(children []props.Snapshot, depth int) {
	e.buf = append(e.buf, '[')
	for i := 0; i < len(children) && e.err == nil; i++ {
		if i > 0 {
			e.buf = append(e.buf, ',')
			if e.indent {
				e.buf = append(e.buf, ' ')
			}
		}
		e.node(&children[i], depth)
		if len(e.buf) >= flushAt && e.out != nil {
			e.flush()
		}
	}
	e.buf = append(e.buf, ']')
}

func (e *encoder) key(before byte, name string, depth int) {
	e.buf = append(e.buf, before)
	e.newLine(depth + 1)
	e.buf = append(append(append(e.buf, '"'), name...), '"', ':')
	if e.indent {
		e.buf = append(e.buf, '\t')
	}
}

func (e *encoder) newLine(depth int) {
	if e.indent {
		e.buf = append(e.buf, '\n')
		for range depth {
			e.buf = append(e.buf, '\t')
		}
	}
}

func (e *encoder) flush() {
	_, e.err = e.out.Write(e.buf)
	e.buf = e.buf[:0]
}

// appendValue gives numbers in full precision, and null where JSON has none.
func appendValue(buf []byte, v props.Value) []byte {
	switch v.Type() {
	case props.String, props.Unspecified:
		text, _ := json.Marshal(v.String()) // Encoding a string cannot fail.
		return append(buf, text...)
	case props.Float, props.Double:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			return append(buf, "null"...)
		}
	case props.None:
		return append(buf, "null"...)
	}
	return append(buf, v.String()...)
}
