package share

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/fgtime/fgtime/internal/base/poll"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

const (
	// MaxSignals is how many signals one member can share.
	MaxSignals = 20_000
	// maxFrame bounds a row, and a catalog.
	maxFrame   = 16 << 20
	maxMembers = 1000

	// A frame is a CBOR byte string with a length of 4 bytes. It holds a row or a message.
	frameHead   = cborBytes | (follows1 + 2)
	frameHeader = 5
)

// A message is anything but a row. Most of its fields are not set.
type message struct {
	// A caller begins with a greeting, and may then send batches.
	Greeting *greeting `cbor:"1,keyasint,omitempty"`
	Batch    *batch    `cbor:"2,keyasint,omitempty"`

	// The called member begins with its catalog, and sends it again when it changes.
	Catalog *catalog `cbor:"3,keyasint,omitempty"`
	Receipt *receipt `cbor:"4,keyasint,omitempty"`
	// Live follows the rows that were there before the call. End says that the session is ending.
	Live bool `cbor:"5,keyasint,omitempty"`
	End  bool `cbor:"6,keyasint,omitempty"`
	// Planned goes with End, and says that the run has had all of the member's steps.
	Planned bool `cbor:"7,keyasint,omitempty"`
}

// A greeting says who calls whom, and what for.
type greeting struct {
	From, To uint64
	Name     string
	Roots    []string
	// Rows asks for every row from the point Since on, or from the newest. Without it the caller gets glances.
	Rows  bool
	Since *signals.Point
}

// A catalog lists what a member's rows can hold. It is never changed, and later editions only add entries or amend them.
type catalog struct {
	Edition int64
	// Roots are the member's --share paths.
	Roots []string
	// Complete says that the member has all that it needs for its first run.
	Complete bool
	Entries  []entry

	// nodes shows each entry on its owner, and has nil for a drive.
	nodes []*props.Node
}

// An entry describes one signal. Rows name it by its index.
type entry struct {
	_    struct{} `cbor:",toarray"`
	Path string
	// Drive marks another member's signal, which this one's steps write.
	Drive bool
	// Origin is the start of the chain of connections that writes it, or empty.
	Origin string
	Start  value
	// Type is that of a model's own variable. Checked says that only the owner can tell which values fit.
	Type    props.Type
	Checked bool
	Unit    signals.Unit
	Use     signals.Use
}

// A batch is writes from outside. Its number lets the owner take it once, however often it is sent.
type batch struct {
	Number int64
	Writes []write
}

type write struct {
	_     struct{} `cbor:",toarray"`
	Path  string
	Value value
	// At is the sim time of "set --at", or empty for the next step.
	At string
}

// key names the write in an outbox and in a receipt. Only a write with the same key replaces it.
func (w write) key() string { return w.At + w.Path }

// A receipt answers a batch. Refusals has the reason for each write that was refused, by its key.
type receipt struct {
	Number   int64
	Refusals map[string]string
}

func openFrame(b []byte) []byte { return append(b, frameHead, 0, 0, 0, 0) }

// closeFrame fills in the length of the frame that was opened at start.
func closeFrame(b []byte, start int) []byte {
	binary.BigEndian.PutUint32(b[start+1:], uint32(len(b)-start-frameHeader))
	return b
}

// splitFrame returns the content of the first of some whole frames, and the others.
func splitFrame(frames []byte) (content, rest []byte) {
	end := frameHeader + int(binary.BigEndian.Uint32(frames[1:]))
	return frames[frameHeader:end], frames[end:]
}

func encode(m message) []byte {
	content, _ := cbor.Marshal(m) // Every type in a message can be encoded.
	return closeFrame(append(openFrame(nil), content...), 0)
}

// decoding lets a refusal quote a user's text, whatever its encoding.
var decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

func decode(content []byte) (m message, err error) {
	if decoding.Unmarshal(content, &m) != nil || m.Catalog != nil && !m.Catalog.valid() ||
		m.Greeting != nil && !validPaths(m.Greeting.Roots) {
		return message{}, errMalformed
	}
	return m, nil
}

func (c *catalog) valid() bool {
	return len(c.Entries) <= MaxSignals && validPaths(c.Roots) && !slices.ContainsFunc(c.Entries, func(e entry) bool {
		return !validPath(e.Path) || !e.Drive && !covers(c.Roots, e.Path) || e.Type > props.Unspecified
	})
}

func validPaths(paths []string) bool {
	return len(paths) <= props.MaxListItems && !slices.ContainsFunc(paths, func(p string) bool { return !validPath(p) })
}

func validPath(path string) bool {
	resolved, err := props.Resolve("/", path)
	return err == nil && resolved == path
}

// A frameReader reads frames from a connection.
type frameReader struct {
	// poller is that of a caller's socket.
	poller *poll.Poller
	in     *bufio.Reader
	frame  []byte
}

func newFrameReader(r io.Reader) *frameReader {
	return &frameReader{in: bufio.NewReaderSize(r, 32<<10)}
}

// next returns a whole frame, which is valid until the next call.
func (r *frameReader) next() ([]byte, error) {
	head, err := r.in.Peek(frameHeader)
	if err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head[1:])
	if head[0] != frameHead || size == 0 || size > maxFrame {
		return nil, errMalformed
	}
	r.frame = slices.Grow(r.frame[:0], frameHeader+int(size))[:frameHeader+size]
	_, err = io.ReadFull(r.in, r.frame)
	return r.frame, err
}

// message reads a frame that must not be a row.
func (r *frameReader) message() (message, error) {
	frame, err := r.next()
	if err != nil {
		return message{}, err
	}
	return decode(frame[frameHeader:])
}

func isRow(frame []byte) bool { return frame[frameHeader] == rowHead }
