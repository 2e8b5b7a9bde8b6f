package lockstep

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
)

const (
	recordingMagic   = "FGTICS\x00"
	recordingVersion = 1
	maxRecord        = 1 + MaxPlayers*MaxCommandSize + 8 + crc32.Size
	// recordStallLimit is how long close waits for a write that makes no progress.
	recordStallLimit = 10 * time.Second
)

// A recorder is a World that records what another World is given and returns.
// The records go through a bounded queue, so the frame never waits for the disk.
type recorder struct {
	world  World
	file   recordingFile
	queue  outlet.Outlet
	health outlet.Health
	crc    uint32
	// unsent is the record being built. The header waits in it for the first gametic, so that
	// the caller can still discard the recording of a game that never started.
	unsent []byte
}

func newRecorder(w io.Writer, s Settings, world World) *recorder {
	r := &recorder{world: world, file: recordingFile{w: w, synced: time.Now()}}
	r.queue = outlet.SlowStream(&r.file, &r.health, recordStallLimit)
	settings := s.append(nil)
	r.unsent = append(append(make([]byte, 0, 2*maxRecord), recordingMagic...), recordingVersion)
	r.unsent = append(binary.BigEndian.AppendUint16(r.unsent, uint16(len(settings))), settings...)
	r.appendCRC(0)
	return r
}

// appendCRC ends the record that begins at start. The CRC continues from one record
// to the next, so it also checks their order.
func (r *recorder) appendCRC(start int) {
	r.crc = crc32.Update(r.crc, crc32.IEEETable, r.unsent[start:])
	r.unsent = binary.BigEndian.AppendUint32(r.unsent, r.crc)
}

func (r *recorder) Step(gametic int64, commands [][]byte) uint64 {
	sum := r.world.Step(gametic, commands)
	if r.err() != nil {
		return sum
	}
	start := len(r.unsent)
	r.unsent = append(r.unsent, 0)
	for player, command := range commands {
		if command != nil {
			r.unsent[start] |= byte(only(player))
			r.unsent = append(r.unsent, command...)
		}
	}
	r.unsent = binary.BigEndian.AppendUint64(r.unsent, sum)
	r.appendCRC(start)
	r.queue.Send(r.unsent)
	r.unsent = r.unsent[:0]
	if r.health.Dropped.Load() > 0 {
		r.file.fail(fmt.Errorf("the recording stops before gametic %d: its writer has fallen too far behind", gametic))
	}
	return sum
}

func (r *recorder) err() error {
	if failure := r.file.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// close marks a complete recording with a last record that has no players.
func (r *recorder) close() error {
	if r.err() == nil {
		r.unsent = append(r.unsent, 0)
		r.appendCRC(len(r.unsent) - 1)
		r.queue.Send(r.unsent)
	}
	if err := r.queue.Close(); err != nil {
		r.file.fail(fmt.Errorf("the recording is incomplete: %w", err))
	}
	return r.err()
}

// A recordingFile syncs its writer each second. After a failed write it discards the rest,
// where the queue would try again.
type recordingFile struct {
	w       io.Writer
	synced  time.Time
	broken  bool
	failure atomic.Pointer[error] // the first reason why the recording ended early
}

func (f *recordingFile) fail(err error) { f.failure.CompareAndSwap(nil, &err) }

func (f *recordingFile) check(err error) {
	if err != nil {
		f.broken = true
		f.fail(fmt.Errorf("the recording has stopped: %w", err))
	}
}

func (f *recordingFile) Write(p []byte) (int, error) {
	if !f.broken {
		_, err := f.w.Write(p)
		f.check(err)
	}
	if !f.broken && time.Since(f.synced) >= time.Second {
		f.check(syncFile(f.w))
		f.synced = time.Now()
	}
	return len(p), nil
}

// Close leaves the writer open, since it is the caller's.
func (f *recordingFile) Close() error {
	f.check(syncFile(f.w))
	return nil
}

// syncFile skips pipes and terminals, which cannot be synced.
func syncFile(w io.Writer) error {
	if file, ok := w.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return file.Sync()
		}
	} else if file, ok := w.(interface{ Sync() error }); ok {
		return file.Sync()
	}
	return nil
}
