package share

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/signals"
)

const (
	// historyBytes is how far a reader can be behind. All readers share that memory.
	historyBytes = 32 << 20
	// A chunk has room for chunkBytes, or for chunkRows of its first row.
	chunkBytes = 256 << 10
	chunkRows  = 8
	// directBytes is the largest row that a step encrypts and sends by itself.
	directBytes = 4 << 10
	// pieceBytes is how much a feed's goroutine writes at once.
	pieceBytes = 128 << 10
)

// A history is the newest rows of this member, encoded, and the feeds that send them to readers.
type history struct {
	health *outlet.Health

	mu      sync.Mutex
	catalog *catalog
	chunks  []chunk
	// end counts the bytes of all rows so far, and so is the offset of the next.
	end   int64
	feeds []*feed
	// farewell is the last message, once the session is ending.
	farewell []byte
}

// A chunk is rows in order. The first has every value, so a reader can start there.
type chunk struct {
	first  signals.Point
	offset int64
	rows   []byte
}

// A feed sends the history to one reader. While the reader keeps up, each step writes its own row.
// Otherwise the feed's goroutine does.
type feed struct {
	name string
	// steps says that the reader's steps need every row.
	steps  bool
	socket *eagerConn
	stream io.Writer
	bell   chan struct{}

	// The history's lock guards the rest.
	offset  int64
	catalog *catalog
	direct  bool
}

func (f *feed) handOver() {
	f.direct = false
	bell.Ring(f.bell)
}

func (h *history) currentCatalog() *catalog {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.catalog
}

// publish replaces the catalog. Each reader gets it before any further row.
func (h *history) publish(c *catalog) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.catalog = c
	for _, f := range h.feeds {
		f.handOver()
	}
}

// finish has each feed tell its reader of the end, after the last row.
func (h *history) finish(planned bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.farewell = encode(message{End: true, Planned: planned})
	for _, f := range h.feeds {
		f.handOver()
	}
}

// clear forgets the rows, when sim time has gone back.
func (h *history) clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.chunks = nil
	for _, f := range h.feeds {
		f.socket.Close() // Its reader calls again.
	}
}

// extend adds a row to the newest chunk, and reports false if that has no room.
func (h *history) extend(frame []byte) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	n := len(h.chunks)
	if n == 0 || cap(h.chunks[n-1].rows)-len(h.chunks[n-1].rows) < len(frame) {
		return false
	}
	h.add(frame)
	return true
}

// begin starts a chunk with a row that has every value, and drops the oldest chunks.
func (h *history) begin(at signals.Point, frame []byte) {
	rows := make([]byte, 0, max(chunkBytes, len(frame), min(chunkRows*len(frame), historyBytes/8)))
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.chunks) > 0 && h.end-h.chunks[0].offset+int64(cap(rows)) > historyBytes {
		h.chunks = slices.Delete(h.chunks, 0, 1)
	}
	h.chunks = append(h.chunks, chunk{at, h.end, rows})
	h.add(frame)
}

func (h *history) add(frame []byte) {
	last := &h.chunks[len(h.chunks)-1]
	last.rows = append(last.rows, frame...)
	h.end += int64(len(frame))
	h.health.Sent.Add(1)
	for _, f := range h.feeds {
		if !f.direct {
			continue
		}
		if len(frame) > directBytes {
			f.handOver()
			continue
		}
		_, err := f.stream.Write(frame)
		f.offset = h.end
		if err != nil || f.socket.backedUp() {
			f.handOver()
		}
	}
}

// straggler returns the name of a reader whose steps are half the history behind, or "".
func (h *history) straggler() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.feeds {
		if f.steps && h.end-f.offset > historyBytes/2 {
			return f.name
		}
	}
	return ""
}

// serve sends rows from a point on, or from the newest chunk, until the reader goes or has had the last.
func (h *history) serve(ctx context.Context, f *feed, since *signals.Point) error {
	h.attach(f, since)
	defer h.detach(f)
	for live := false; ; {
		fresh, rows, farewell := h.next(f, live)
		switch {
		case fresh != nil:
			rows = encode(message{Catalog: fresh})
		case len(rows) > 0:
		case !live:
			rows, live = encode(message{Live: true}), true
		case farewell != nil:
			return f.write(farewell)
		default:
			select {
			case <-f.bell:
			case <-ctx.Done():
				return nil
			}
		}
		if err := f.write(rows); err != nil {
			return err
		}
	}
}

func (f *feed) write(frames []byte) error {
	for piece := range slices.Chunk(frames, pieceBytes) {
		if _, err := f.stream.Write(piece); err != nil {
			return err
		}
		if err := f.socket.flush(); err != nil {
			return err
		}
	}
	return f.socket.flush()
}

func (h *history) attach(f *feed, since *signals.Point) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f.offset = h.end
	for _, c := range slices.Backward(h.chunks) {
		f.offset = c.offset
		// A point can have several rows, so the chunk must begin before it.
		if since == nil || c.first.Compare(*since) < 0 {
			break
		}
	}
	h.feeds = append(h.feeds, f)
}

func (h *history) detach(f *feed) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.feeds = slices.DeleteFunc(h.feeds, func(other *feed) bool { return other == f })
}

// next returns what a feed must send now: a new catalog, or rows. If there is neither, steps may write to it directly.
func (h *history) next(f *feed, live bool) (fresh *catalog, rows, farewell []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f.direct = false
	if f.catalog != h.catalog {
		f.catalog = h.catalog
		return h.catalog, nil, nil
	}
	if f.offset == h.end || len(h.chunks) == 0 {
		f.direct = live && h.farewell == nil
		return nil, nil, h.farewell
	}
	from := h.chunks[len(h.chunks)-1]
	if f.offset < h.chunks[0].offset {
		h.health.Dropped.Add(1)
		f.offset = from.offset
	}
	for i := len(h.chunks) - 1; from.offset > f.offset; i-- {
		from = h.chunks[i]
	}
	rows = from.rows[f.offset-from.offset:]
	f.offset += int64(len(rows))
	return nil, rows, nil
}
