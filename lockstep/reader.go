package lockstep

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// Errors of a [Reader]. Test for them with [errors.Is].
var (
	ErrNotRecording = errors.New("not a lockstep recording")
	// ErrCutShort follows the last whole gametic of a recording that was never closed,
	// as after a crash.
	ErrCutShort = errors.New("the recording is cut short")
)

// A Record is one gametic of a recording.
type Record struct {
	Gametic int64
	// Commands are as [World.Step] got them, and valid until the next Record is read.
	Commands [][]byte
	Checksum uint64
}

// A Reader reads a recording of any length, one gametic at a time.
type Reader struct {
	in       *bufio.Reader
	settings Settings
	crc      uint32
	next     int64
	commands [][]byte
	buffer   [maxRecord]byte
	err      error
}

// NewReader reads the header of a recording.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReader(in)}
	const fixed = len(recordingMagic) + 1 + 2
	head, err := r.in.Peek(fixed)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) < fixed || string(head[:len(recordingMagic)]) != recordingMagic:
		return nil, ErrNotRecording
	case head[len(recordingMagic)] != recordingVersion:
		return nil, fmt.Errorf("the recording has version %d, and this program reads version %d",
			head[len(recordingMagic)], recordingVersion)
	}
	if size := fixed + int(binary.BigEndian.Uint16(head[fixed-2:])); size+crc32.Size <= maxRecord {
		if header, err := r.read(size); err == nil {
			c := cursor{rest: header[fixed:]}
			r.settings = c.settings(Settings{})
			if c.finished() {
				r.commands = make([][]byte, r.settings.Players)
				return r, nil
			}
		}
	}
	return nil, errors.New("the recording's header is damaged or cut short")
}

// Version returns the version of the recording's format.
func (*Reader) Version() int { return recordingVersion }

// Settings returns the recorded game's settings.
func (r *Reader) Settings() Settings { return r.settings }

// Next returns the next gametic. After the last it returns [io.EOF] or [ErrCutShort], and
// at damage an error that names the gametic. All the Records before an error are good.
func (r *Reader) Next() (Record, error) {
	if r.err != nil {
		return Record{}, r.err
	}
	record, err := r.record()
	if err == nil {
		r.next++
		return record, nil
	}
	r.err = err
	if !errors.Is(err, io.EOF) {
		r.err = fmt.Errorf("%w after %d gametics", err, r.next)
	}
	return Record{}, r.err
}

func (r *Reader) record() (Record, error) {
	head, err := r.in.Peek(1)
	if err != nil {
		return Record{}, cutShort(err)
	}
	present := Set(head[0])
	if present == 0 {
		_, err = r.read(1)
		if err != nil {
			return Record{}, err
		}
		_, err = r.in.Peek(1)
		if err == nil {
			return Record{}, errors.New("the recording has other data behind its end")
		}
		return Record{}, err
	}
	if present&^everyone(r.settings.Players) != 0 {
		return Record{}, errDamaged
	}
	body, err := r.read(1 + present.size()*r.settings.CommandSize + 8)
	if err != nil {
		return Record{}, err
	}
	c := cursor{rest: body[1:]}
	clear(r.commands)
	for index := range present.indexes() {
		r.commands[index] = c.take(r.settings.CommandSize)
	}
	return Record{Gametic: r.next, Commands: r.commands, Checksum: c.uint64()}, nil
}

var errDamaged = errors.New("the recording is damaged")

// read returns that many bytes if the CRC behind them is right.
func (r *Reader) read(size int) ([]byte, error) {
	b := r.buffer[:size+crc32.Size]
	if _, err := io.ReadFull(r.in, b); err != nil {
		return nil, cutShort(err)
	}
	r.crc = crc32.Update(r.crc, crc32.IEEETable, b[:size])
	switch {
	case r.crc == binary.BigEndian.Uint32(b[size:]):
		return b[:size], nil
	case b[len(b)-1] == 0 && r.onlyZerosFollow():
		// A power cut can leave a file longer than what reached the disk.
		return nil, ErrCutShort
	}
	return nil, errDamaged
}

func (r *Reader) onlyZerosFollow() bool {
	for range 16 << 20 {
		if b, err := r.in.ReadByte(); err != nil || b != 0 {
			return errors.Is(err, io.EOF)
		}
	}
	return false
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutShort
	}
	return err
}

// Replay runs the rest of a recording on a world, as fast as it can, and returns how many
// gametics gave the recorded checksum. The error is nil at the recording's proper end,
// a [*MismatchError] where the world differs, or else that of [Reader.Next].
func Replay(r *Reader, world World) (gametics int64, err error) {
	for ; ; gametics++ {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return gametics, nil
		}
		if err != nil {
			return gametics, err
		}
		if sum := world.Step(record.Gametic, record.Commands); sum != record.Checksum {
			return gametics, &MismatchError{Gametic: record.Gametic, Want: record.Checksum, Got: sum}
		}
	}
}
