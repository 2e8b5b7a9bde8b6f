package lockstep

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	recordingMagic   = "FGTICS\x00"
	recordingVersion = 1
	// recordBacklog is how far the writer may fall behind: over ten minutes of Doom.
	recordBacklog = 1 << 20
	maxRecord     = 1 + MaxPlayers*MaxCommandSize + 8 + crc32.Size
	// recordPatience is how long close waits for a write that makes no progress.
	recordPatience = 10 * time.Second
	// recordChunk is small enough that a slow writer shows progress.
	recordChunk = 4096
)

// A recorder is a World that writes down what another World is given and returns.
// The gametics go through a bounded buffer, so the frame never waits for the disk.
type recorder struct {
	world World
	crc   uint32
	wake  chan struct{}
	done  chan struct{}
	// chunks counts the writes that have returned.
	chunks atomic.Int64

	mu      sync.Mutex
	pending []byte
	failure error
}

func newRecorder(w io.Writer, s Settings, world World) *recorder {
	r := &recorder{world: world, wake: make(chan struct{}, 1), done: make(chan struct{})}
	settings := s.append(nil)
	header := append(append(make([]byte, 0, recordBacklog), recordingMagic...), recordingVersion)
	r.commit(append(binary.BigEndian.AppendUint16(header, uint16(len(settings))), settings...))
	<-r.wake // The header goes out with the first gametic.
	go r.write(w)
	return r
}

// commit ends the record with which b extends the pending bytes. The CRC runs on from
// one record to the next, so it also vouches for their order.
func (r *recorder) commit(b []byte) {
	r.crc = crc32.Update(r.crc, crc32.IEEETable, b[len(r.pending):])
	r.pending = binary.BigEndian.AppendUint32(b, r.crc)
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *recorder) Step(gametic int64, commands [][]byte) uint64 {
	sum := r.world.Step(gametic, commands)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure == nil && len(r.pending) > recordBacklog-maxRecord {
		r.failure = fmt.Errorf("the recording stops before gametic %d: its writer has fallen %d bytes behind", gametic, len(r.pending))
	}
	if r.failure != nil {
		return sum
	}
	b := append(r.pending, 0) //nolint:gocritic // commit makes b the pending bytes.
	for seat, command := range commands {
		if command != nil {
			b[len(r.pending)] |= byte(only(seat))
			b = append(b, command...)
		}
	}
	r.commit(binary.BigEndian.AppendUint64(b, sum))
	return sum
}

func (r *recorder) write(w io.Writer) {
	defer close(r.done)
	batch := make([]byte, 0, recordBacklog)
	synced := time.Now()
	for more := true; more; {
		_, more = <-r.wake
		r.mu.Lock()
		batch, r.pending = r.pending, batch[:0]
		r.mu.Unlock()
		err := r.writeChunks(w, batch)
		if err == nil && (!more || time.Since(synced) >= time.Second) {
			err, synced = syncFile(w), time.Now()
		}
		if err != nil {
			r.fail(fmt.Errorf("the recording has stopped: %w", err))
			return
		}
	}
}

func (r *recorder) writeChunks(w io.Writer, batch []byte) error {
	for chunk := range slices.Chunk(batch, recordChunk) {
		if _, err := w.Write(chunk); err != nil {
			return err
		}
		r.chunks.Add(1)
	}
	return nil
}

func (r *recorder) fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = errors.Join(r.failure, err)
}

func (r *recorder) err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failure
}

// close ends a whole recording with a record that has no players.
func (r *recorder) close() error {
	r.mu.Lock()
	if r.failure == nil {
		r.commit(append(r.pending, 0))
	}
	r.mu.Unlock()
	close(r.wake)
	for {
		before := r.chunks.Load()
		select {
		case <-r.done:
			return r.err()
		case <-time.After(recordPatience):
		}
		if r.chunks.Load() == before {
			r.fail(fmt.Errorf("the recording is incomplete: its writer took nothing for %v", recordPatience))
			return r.err()
		}
	}
}

// syncFile leaves out pipes and terminals, which cannot be synced.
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
