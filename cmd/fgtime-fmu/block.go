package main

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
	"github.com/fgtime/fgtime/props"
)

// A block is variables of one kind that one call gets or sets.
type block struct {
	library  *library
	name     string
	function uintptr // 0 until the first call
	kind     wire.Kind
	refs     []uint32
	// cells has a word for each value. Narrower values are packed into its start, and a string is a C pointer.
	cells []uint64
}

func (l *library) newBlock(function string, kind wire.Kind) *block {
	return &block{library: l, name: function, kind: kind}
}

func (b *block) add(v wire.Variable) {
	b.refs = append(b.refs, v.Ref)
	b.cells = append(b.cells, make([]uint64, v.Size)...)
}

func (b *block) numbers() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(b.cells))), len(b.cells)*b.kind.Width())
}

// get appends the variables' values to a reply.
func (b *block) get(reply []byte) ([]byte, error) {
	if err := b.call(); err != nil {
		return nil, err
	}
	if b.kind != wire.String {
		return append(reply, b.numbers()...), nil
	}
	for _, pointer := range b.cells {
		reply = wire.AppendText(reply, cText(uintptr(pointer), props.MaxText))
	}
	return reply, nil
}

func (b *block) set(values []byte) error {
	if b.kind != wire.String {
		copy(b.numbers(), values)
		return b.call()
	}
	var pinned runtime.Pinner
	defer pinned.Unpin()
	for i := range b.cells {
		text, rest, err := wire.CutText(values)
		if err != nil {
			return err
		}
		terminated := &append(text[:len(text):len(text)], 0)[0]
		pinned.Pin(terminated)
		b.cells[i], values = uint64(uintptr(unsafe.Pointer(terminated))), rest
	}
	return b.call()
}

// call serves both versions of FMI: a function of FMI 2 has no use for the last argument.
func (b *block) call() (err error) {
	if b.function == 0 {
		b.function, err = b.library.find(b.name)
		if err != nil {
			return err
		}
	}
	status, _, _ := purego.SyscallN(b.function, b.library.instance,
		uintptr(unsafe.Pointer(unsafe.SliceData(b.refs))), uintptr(len(b.refs)),
		uintptr(unsafe.Pointer(unsafe.SliceData(b.cells))), uintptr(len(b.cells)))
	return check(b.name, wire.FMIStatus(status))
}

// cText returns at most limit bytes of a C string, without copying them.
func cText(address uintptr, limit int) []byte {
	start := *(*unsafe.Pointer)(unsafe.Pointer(&address)) // The garbage collector does not own this memory.
	length := 0
	for start != nil && length < limit && *(*byte)(unsafe.Add(start, length)) != 0 {
		length++
	}
	return unsafe.Slice((*byte)(start), length)
}
