package web

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

// A frameStream is one reader of /frames.
type frameStream struct {
	*server
	format       record.Format
	every, count int64
	cursor       *props.Cursor[timemanager.Frame]
	// write takes one line; flush follows when no more are ready.
	write func([]byte) error
	flush func() error
}

func (s *server) frames(w http.ResponseWriter, r *http.Request) (err error) {
	f := &frameStream{
		server: s, format: cmp.Or(record.Format(strings.ToLower(r.URL.Query().Get("format"))), record.JSONL),
	}
	if f.format != record.JSONL && f.format != record.CSV {
		return badRequest("format=%.40q is not jsonl or csv", f.format)
	}
	f.every, err = wholeNumber(r, "every", 1, 1)
	if err != nil {
		return err
	}
	f.count, err = wholeNumber(r, "count", math.MaxInt64, 1)
	if err != nil {
		return err
	}
	// Start following before the header is sent, so that the client misses no frame after it.
	f.cursor = s.env.Frames.Follow()
	defer f.cursor.Close()
	if wantsSocket(r) {
		f.overSocket(w, r)
	} else {
		f.overHTTP(w, r)
	}
	return nil
}

func (f *frameStream) overHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	if f.format == record.CSV {
		w.Header().Set("Content-Type", "text/csv")
	}
	control := http.NewResponseController(w)
	if r.Method == http.MethodHead || control.SetWriteDeadline(time.Time{}) != nil {
		return
	}
	f.write = func(line []byte) error { _, err := w.Write(line); return err }
	f.flush = control.Flush
	f.run(r.Context())
}

func (f *frameStream) overSocket(w http.ResponseWriter, r *http.Request) {
	conn := accept(w, r)
	if conn == nil {
		return
	}
	f.write = func(line []byte) error {
		return conn.Write(context.Background(), websocket.MessageText, line[:len(line)-1])
	}
	f.flush = func() error { return nil }
	f.run(conn.CloseRead(context.Background()))
	if f.count == 0 {
		_ = conn.Close(websocket.StatusNormalClosure, "") // All is sent.
	} else {
		closeGoingAway(conn)
	}
}

func (f *frameStream) run(ctx context.Context) {
	if header := f.format.Header(); header != nil && f.write(header) != nil {
		return
	}
	var frame timemanager.Frame
	var line []byte
	for ended := false; ; {
		missed, ok := f.cursor.Next(&frame)
		if missed > 0 {
			f.health.Dropped.Add(int64(missed))
			// CSV has no room for a notice; its frame column shows the gap.
			if f.format == record.JSONL && f.write(append(missedNotice(missed), '\n')) != nil {
				return
			}
		}
		switch {
		case ok && frame.Number%f.every == 0:
			line = f.format.Append(line[:0], &frame, f.env.Standing())
			if f.write(line) != nil {
				return
			}
			f.health.Sent.Add(1)
			f.count--
			if f.count == 0 {
				return
			}
		case ok:
		case f.flush() != nil || ended:
			return
		default:
			select {
			case <-f.cursor.Ready():
			case <-f.ending:
				ended = true
			case <-ctx.Done():
				return
			}
		}
	}
}
