package replay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/fxamacker/cbor/v2"

	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A log is a CBOR sequence: a header, and then an envelope for each record. It is only ever appended to.
const (
	formatName = "fgtime input log"
	version    = 1
	// maxRecordBytes bounds what a reader takes at once, and maxItems any one list in it.
	maxRecordBytes = 64 << 20
	maxItems       = 1 << 20
)

type header struct {
	Format  string `cbor:"format"`
	Version int    `cbor:"version"`
}

// An envelope holds a record in CBOR, and the CRC-32 of those bytes.
type envelope struct {
	_      struct{} `cbor:",toarray"`
	Sum    uint32
	Record []byte
}

// A record is what happened in one run since the record before.
type record struct {
	// Setup is in the first record only. Run is set in the first of each run.
	Setup *setup `cbor:"setup,omitempty"`
	Run   *run   `cbor:"run,omitempty"`
	// Signals are numbered from 0, over the whole log.
	Signals []signal `cbor:"signals,omitempty"`
	Inputs  []input  `cbor:"inputs,omitempty"`
	Answers []series `cbor:"answers,omitempty"`
	// Done says that the log is complete up to the row of that step.
	Done int64 `cbor:"done"`
	// Inexact says that a step has closed without an answer, and Last that the session has ended in order.
	Inexact bool `cbor:"inexact,omitempty"`
	Last    bool `cbor:"last,omitempty"`
}

type setup struct {
	RateNum int64 `cbor:"rate-num"`
	RateDen int64 `cbor:"rate-den"`
	// Epoch is the simulated date at sim time 0.
	Epoch steadyclock.Instant `cbor:"epoch-ns"`
	// Parts describes each model, setting and file that the results depend on.
	Parts map[string]string `cbor:"parts"`
}

// A run is a [stepper.Run], under the names that the format has fixed.
type run struct {
	Number  int64 `cbor:"number"`
	Start   int64 `cbor:"start"`
	To      int64 `cbor:"to,omitempty"`
	Rewound bool  `cbor:"rewound,omitempty"`
}

type signal struct {
	_     struct{} `cbor:",toarray"`
	Path  string
	Start value
}

type input struct {
	_      struct{} `cbor:",toarray"`
	Step   int64
	Signal int
	Value  value
}

// A series is the digests of a model's answers, one period apart from Step on.
type series struct {
	_            struct{} `cbor:",toarray"`
	Model        string
	Period, Step int64
	// Initial says that the first is of the outputs which the model starts with.
	Initial bool
	Digests []stepper.Digest
}

// A value has its number as the bits of a double or of an int64, which keeps every NaN and zero as it is.
type value struct {
	_    struct{} `cbor:",toarray"`
	Type props.Type
	Bits uint64
	Text string
}

func valueOf(v props.Value) value {
	switch t := v.Type(); t {
	case props.String, props.Unspecified:
		return value{Type: t, Text: v.String()}
	case props.Float, props.Double:
		return value{Type: t, Bits: math.Float64bits(v.Float())}
	default:
		return value{Type: t, Bits: uint64(v.Int())}
	}
}

func (v value) get() props.Value {
	switch v.Type {
	case props.None:
		return props.Value{}
	case props.String, props.Unspecified:
		return props.Untyped(v.Text).As(v.Type)
	case props.Float, props.Double:
		return props.Of(math.Float64frombits(v.Bits)).As(v.Type)
	default:
		return props.Of(int64(v.Bits)).As(v.Type)
	}
}

// The options are valid, and CBOR has a form for every field, so none of these calls can fail.
var (
	encoding, _ = cbor.EncOptions{Sort: cbor.SortBytewiseLexical}.EncMode()
	decoding, _ = cbor.DecOptions{MaxArrayElements: maxItems, MaxMapPairs: maxItems, UTF8: cbor.UTF8DecodeInvalid}.DecMode()
)

func appendCBOR(b []byte, item any) []byte {
	encoded, _ := encoding.Marshal(item)
	return append(b, encoded...)
}

func appendHeader(b []byte) []byte { return appendCBOR(b, header{formatName, version}) }

func appendRecord(b []byte, r *record) []byte { return appendSealed(b, appendCBOR(nil, r)) }

func appendSealed(b, encoded []byte) []byte {
	return appendCBOR(b, envelope{Sum: crc32.ChecksumIEEE(encoded), Record: encoded})
}

// A reader reads a log's records in order.
type reader struct {
	file    *io.SectionReader
	limited io.LimitedReader
	decoder *cbor.Decoder
}

// errCut says that a log ends inside a record, as it may after a crash.
var errCut = errors.New("it ends in the middle of a record")

func newReader(file io.ReaderAt, size int64) (*reader, error) {
	r := &reader{file: io.NewSectionReader(file, 0, size)}
	r.limited = io.LimitedReader{R: bufio.NewReader(r.file), N: maxRecordBytes}
	r.decoder = decoding.NewDecoder(&r.limited)
	var h header
	switch err := r.decoder.Decode(&h); {
	case size == 0:
		return nil, errors.New("it is empty")
	case err != nil || h.Format != formatName || h.Version < 1:
		return nil, errors.New("it is no input log, as --log-inputs writes")
	case h.Version > version:
		return nil, fmt.Errorf("it has version %d, which needs a newer fgtime: this one reads version %d", h.Version, version)
	}
	return r, nil
}

// offset returns where the next record starts.
func (r *reader) offset() int64 { return int64(r.decoder.NumBytesRead()) }

// next returns [io.EOF] after the last record.
func (r *reader) next() (*record, error) {
	at := r.offset()
	r.limited.N = maxRecordBytes
	var e envelope
	err := r.decoder.Decode(&e)
	switch {
	case at == r.file.Size():
		return nil, io.EOF
	case err == nil && crc32.ChecksumIEEE(e.Record) == e.Sum:
		rec := new(record)
		if err := decoding.Unmarshal(e.Record, rec); err != nil {
			return nil, fmt.Errorf("the record at byte %d: %w", at, err)
		}
		return rec, nil
	case r.isTorn(at, errors.Is(err, io.ErrUnexpectedEOF)):
		return nil, errCut
	}
	return nil, fmt.Errorf("it is damaged at byte %d; the bytes before that can be replayed as a file of their own", at)
}

// isTorn reports whether the bad record at an offset is the unfinished last one. A crash cuts the file short
// or, if the power fails, leaves zeros at its end.
func (r *reader) isTorn(at int64, short bool) bool {
	if r.file.Size()-at > maxRecordBytes {
		return false
	}
	rest, err := io.ReadAll(io.NewSectionReader(r.file, at, r.file.Size()-at))
	if err != nil {
		return false
	}
	written := bytes.TrimRight(rest, "\x00")
	if !short && len(written) > 0 {
		_, err := decoding.UnmarshalFirst(written, new(envelope))
		short = errors.Is(err, io.ErrUnexpectedEOF)
	}
	// A damaged length looks the same, but then the log's proper end follows.
	return (short || len(written) == 0) && !bytes.HasSuffix(written, lastMark)
}

// lastMark is how a log that was closed in order ends: with "last": true. Keys are sorted,
// and "done" is the only other key of the last record.
var lastMark = appendCBOR(nil, record{Last: true})[len("\xa2\x64done\x00"):]
