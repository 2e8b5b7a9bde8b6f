package share

import (
	"math"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// This file writes and reads rows. They are CBOR, but a step must not allocate, and so cannot use reflection.
//
//	[run, step, phase, round, flags, calm, [member, size...], [pending index...], {index: value...}]

const rowHead = cborArray | 9

// A row's flags.
const (
	inexactRow = 1 << iota
	// quietRow stands for the next opening too.
	quietRow
	// firstRow has no row before it.
	firstRow
	// undatedRow is a glance whose values belong to no step.
	undatedRow
)

// A header is a row without its values.
type header struct {
	signals.Point
	flags uint64
	// calm and sizes are for rounds of initialization: see [exchange.settle].
	calm  int
	sizes []uint64
	// pending lists the signals that wait for a third member. Another row for this point will have them.
	pending []int
}

// A row has the values that changed at a point.
type row struct {
	header
	changes []change
}

type change struct {
	index int
	value props.Value
}

// appendRow appends a row as a frame.
func appendRow(b []byte, r *row) []byte {
	start := len(b)
	b = append(openFrame(b), rowHead)
	for _, n := range [...]uint64{
		uint64(r.Run), uint64(r.Step), uint64(r.Phase), uint64(r.Round), r.flags, uint64(r.calm),
	} {
		b = appendHead(b, cborUint, n)
	}
	b = appendHead(b, cborArray, uint64(len(r.sizes)))
	for _, n := range r.sizes {
		b = appendHead(b, cborUint, n)
	}
	b = appendHead(b, cborArray, uint64(len(r.pending)))
	for _, index := range r.pending {
		b = appendHead(b, cborUint, uint64(index))
	}
	b = append(b, cborOpenMap)
	for i := range r.changes {
		b = appendValue(appendHead(b, cborUint, uint64(r.changes[i].index)), r.changes[i].value)
	}
	return closeFrame(append(b, cborBreak), start)
}

// decode reads a frame's content into r, reusing its slices. Every index must be below count.
func (r *row) decode(content []byte, count int) error {
	d := decoder{rest: content}
	d.expect(rowHead)
	r.Run, r.Step = int64(d.number(cborUint, math.MaxInt64)), int64(d.number(cborUint, math.MaxInt64))
	r.Phase, r.Round = signals.Phase(d.number(cborUint, uint64(signals.Opens))), int(d.number(cborUint, math.MaxInt32))
	r.flags, r.calm = d.number(cborUint, math.MaxUint8), int(d.number(cborUint, math.MaxInt32))
	r.sizes, r.pending, r.changes = r.sizes[:0], r.pending[:0], r.changes[:0]
	for range d.number(cborArray, 2*maxMembers) {
		r.sizes = append(r.sizes, d.number(cborUint, math.MaxUint64))
	}
	for range d.number(cborArray, uint64(count)) {
		r.pending = append(r.pending, d.index(count))
	}
	d.expect(cborOpenMap)
	for len(d.rest) > 1 && len(r.changes) < count {
		r.changes = append(r.changes, change{d.index(count), d.value()})
	}
	d.expect(cborBreak)
	if d.failed || len(d.rest) > 0 || len(r.sizes)%2 != 0 {
		return errMalformed
	}
	return nil
}
