package props

// A streamFeed is the hub's cursor on a stream.
type streamFeed[T any] struct {
	stream *Stream[T]
	cursor *Cursor[T]
	last   []Value
	item   T
}

func (f *streamFeed[T]) fieldNodes() []*Node { return f.stream.nodes }

func (f *streamFeed[T]) follow(on bool, wakeup chan struct{}) {
	if on == (f.cursor != nil) {
		return
	}
	f.stream.relay.connect(wakeup, on)
	f.cursor = nil
	if on {
		// Follow first, so that an item published during the capture is not missed.
		f.cursor = f.stream.Follow()
		f.last = f.stream.capture()
	}
}

func (f *streamFeed[T]) drain(deliver func(Change)) (lost int) {
	// The limit ends the loop even if items are published faster than they are read.
	for n := 0; f.cursor != nil && n < streamHistory; n++ {
		missed, ok := f.cursor.Next(&f.item)
		lost += missed
		if !ok {
			break
		}
		for i := range f.last {
			if v := f.stream.fields[i].Get(&f.item); v != f.last[i] {
				f.last[i] = v
				deliver(Change{f.stream.nodes[i], v})
			}
		}
	}
	return lost
}
