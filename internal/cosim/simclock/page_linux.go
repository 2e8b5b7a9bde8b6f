package simclock

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	maxWaits = 4096
	// A slot's ticket is one of these, or else the number of a wait.
	free, claimed = 0, 1
)

// A slot is one thread's timed wait.
type slot struct {
	ticket atomic.Uint64
	due    atomic.Int64
	tid    atomic.Int64
}

// A fileID tells an open file from all others.
type fileID struct{ device, inode uint64 }

// A layout is the memory that is shared with the program: struct sim_page in launch/preload/sim.c.
type layout struct {
	now, epoch   atomic.Int64
	pidNamespace uint64
	_            uint64 // the library's count of waits
	// outputs are the standard output and error that the program was launched with.
	outputs               [2]fileID
	fgtimePid             int32
	attached, fault, used atomic.Int32
	slots                 [maxWaits]slot
}

// faults are those of enum sim_fault in launch/preload/sim.h.
var faults = map[int32]error{
	1: fmt.Errorf("over %d of its threads wait with a timeout", maxWaits),
	2: errors.New("one of its processes has over 1024 timers, or cannot start a thread for them"),
	3: errors.New("a part of it runs in another PID namespace, where its threads cannot be woken"),
}

// A page is the sim time of one program, and its waits.
type page struct {
	shared *layout
	memory []byte
}

// createPage makes a new file, so that nothing of an earlier run's program can reach it.
func createPage(path string, now time.Duration, epoch steadyclock.Instant) (*page, error) {
	var namespace unix.Stat_t
	if err := unix.Stat("/proc/self/ns/pid", &namespace); err != nil {
		return nil, fmt.Errorf("/proc/self/ns/pid: %w", err)
	}
	_ = os.Remove(path) // The first run has none.
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Writing the zeros finds a full disk now. A hole in the file would find it later, by SIGBUS.
	size, err := file.Write(make([]byte, unsafe.Sizeof(layout{})))
	if err != nil {
		return nil, err
	}
	memory, err := files.Map(file, size)
	if err != nil {
		return nil, err
	}
	p := &page{(*layout)(unsafe.Pointer(&memory[0])), memory}
	p.shared.pidNamespace, p.shared.fgtimePid = namespace.Ino, int32(os.Getpid())
	p.advance(now)
	p.setEpoch(epoch)
	return p, nil
}

func (p *page) close() { _ = files.Unmap(p.memory) } // It fails only for memory that is not mapped.

func (p *page) time() time.Duration { return time.Duration(p.shared.now.Load()) }

// advance never moves the time back.
func (p *page) advance(to time.Duration) { p.shared.now.Store(int64(max(to, p.time()))) }

func (p *page) setEpoch(epoch steadyclock.Instant) { p.shared.epoch.Store(int64(epoch)) }

// fault returns why a program that now sleeps is not on sim time, or nil.
func (p *page) fault() error {
	if p.shared.attached.Load() == 0 {
		return errors.New("it has not loaded fgtime's library")
	}
	return faults[p.shared.fault.Load()]
}

// waits yields the slots that have a wait.
func (p *page) waits(yield func(*slot) bool) {
	for i := range min(p.shared.used.Load(), maxWaits) {
		if s := &p.shared.slots[i]; s.ticket.Load() > claimed && !yield(s) {
			return
		}
	}
}

// earliest returns the wait to end next, or nil. Of two with one deadline, that is the older thread's: the order
// in which they began to wait may be a race. Thread IDs count up from the first, and may wrap.
func (p *page) earliest(firstThread int) (first *slot) {
	age := func(s *slot) uint64 { return uint64(s.tid.Load() - int64(firstThread)) }
	for s := range p.waits {
		if first == nil || s.deadline() < first.deadline() || s.deadline() == first.deadline() && age(s) < age(first) {
			first = s
		}
	}
	return first
}

// due returns the waits whose deadlines have come.
func (p *page) due() (slots []*slot) {
	for s := range p.waits {
		if s.deadline() <= p.time() {
			slots = append(slots, s)
		}
	}
	return slots
}

// forget frees the slots of a thread that has ended in mid-wait.
func (p *page) forget(tid int) {
	for s := range p.waits {
		if s.tid.Load() == int64(tid) {
			s.take()
		}
	}
}

func (s *slot) deadline() time.Duration { return time.Duration(s.due.Load()) }

// take frees the slot and returns its thread, unless that thread has just ended the wait itself.
func (s *slot) take() (tid int, ok bool) {
	ticket := s.ticket.Load()
	tid = int(s.tid.Load())
	return tid, ticket > claimed && s.ticket.CompareAndSwap(ticket, free)
}
