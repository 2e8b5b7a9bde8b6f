package wire

import (
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/poll"
)

const (
	mailboxName = ".fgtime-mailbox"
	ringSize    = 64 << 10
	// postWait is how long posted messages may gather before their reader is woken.
	postWait = time.Millisecond
)

// A half is the part of the mailbox's file that one end writes. Each count has a cache line of its own.
type half struct {
	// written counts the bytes that this end has put in its ring, and read those it has taken from the other.
	written atomic.Uint64
	_       [120]byte
	read    atomic.Uint64
	_       [120]byte
	// asleep says what this end is waiting on its pipe for. The end that wakes it clears that.
	asleep atomic.Uint64
	_      [120]byte
	ring   [ringSize]byte
}

const (
	awake = iota
	needsMessage
	needsRoom
)

// A Mailbox is one end of two streams of messages, in a file that both programs map. A message costs no system
// call while its reader is awake, and is still there if its writer then crashes. A pipe each way wakes an end
// that sleeps, and tells it when the other has gone. One goroutine at a time may use a Mailbox.
type Mailbox struct {
	// Poller and Rhythm keep this end awake for a message that is about to come.
	Poller poll.Poller
	Rhythm poll.Rhythm

	memory          []byte
	own, other      *half
	bell, otherBell *os.File
	// unsent is what the ring had no room for. received is what was taken from the other, and is used up to used.
	unsent, received []byte
	used             int
	// freed is the other end's count of bytes read, as last seen.
	freed   uint64
	wokenAt time.Time
}

// MakeMailbox makes the file in an FMU's folder, and returns fgtime's end.
func MakeMailbox(folder string, in, out *os.File) (*Mailbox, error) {
	// Writing takes the space now. On a full disk, a write to the memory would crash.
	if err := os.WriteFile(filepath.Join(folder, mailboxName), make([]byte, unsafe.Sizeof([2]half{})), 0o600); err != nil {
		return nil, err
	}
	return openMailbox(folder, 0, in, out)
}

// OpenMailbox returns the helper's end.
func OpenMailbox(folder string, in, out *os.File) (*Mailbox, error) {
	return openMailbox(folder, 1, in, out)
}

func openMailbox(folder string, end int, in, out *os.File) (*Mailbox, error) {
	file, err := os.OpenFile(filepath.Join(folder, mailboxName), os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	memory, err := files.Map(file, int(unsafe.Sizeof([2]half{})))
	if err != nil {
		return nil, err
	}
	halves := (*[2]half)(unsafe.Pointer(&memory[0]))
	return &Mailbox{memory: memory, own: &halves[end], other: &halves[1-end], bell: in, otherBell: out}, nil
}

// Close lets go of the file, and leaves the pipes open. The mailbox is then empty, and Close may be called again.
func (m *Mailbox) Close() {
	if m.memory != nil {
		_ = files.Unmap(m.memory) // It fails only for memory that is not mapped.
		m.memory, m.own, m.other = nil, new(half), new(half)
	}
}

// Send sends a message without waiting. What does not fit yet goes while this end looks for a reply.
func (m *Mailbox) Send(message []byte) {
	m.unsent = AppendText(m.unsent, message)
	m.push()
	m.Wake()
}

// Post sends one of several messages, and waits until it is in the file. Call [Mailbox.Wake] after the last.
func (m *Mailbox) Post(message []byte) error {
	m.unsent = AppendText(m.unsent, message)
	m.push()
	if len(m.unsent) > 0 {
		return m.wait(m.pushRest)
	}
	// An FMU with slow steps must not seem silent.
	if m.other.asleep.Load() != awake && time.Since(m.wokenAt) > postWait {
		m.Wake()
	}
	return nil
}

// Wake wakes the other end, if it sleeps.
func (m *Mailbox) Wake() {
	if m.other.asleep.Load() != awake && m.other.asleep.Swap(awake) != awake {
		_, _ = m.otherBell.Write([]byte{0}) // If the other end has gone, the next sleep says so.
		m.wokenAt = time.Now()
	}
}

// Ready reports whether Receive would return without waiting.
func (m *Mailbox) Ready() bool {
	m.pushRest()
	if !m.hasMessage() {
		m.pull()
	}
	return m.hasMessage()
}

func (m *Mailbox) hasMessage() bool {
	rest := m.received[m.used:]
	return len(rest) >= 4 && (order.Uint32(rest) > maxMessage || int(order.Uint32(rest)) <= len(rest)-4)
}

// Receive returns the next message, which is valid until the next call of Receive or Ready.
// It fails only once it has returned all that the other end sent before it went.
func (m *Mailbox) Receive() ([]byte, error) {
	if !m.Ready() {
		if err := m.wait(m.Ready); err != nil {
			return nil, err
		}
	}
	message, _, err := CutText(m.received[m.used:])
	if err != nil {
		return nil, errTooLong
	}
	m.used += 4 + len(message)
	return message, nil
}

// push moves as much of unsent to the ring as fits.
func (m *Mailbox) push() {
	written := m.own.written.Load()
	if written+uint64(len(m.unsent)) > m.freed+ringSize {
		m.freed = m.other.read.Load()
	}
	// The FMU can overwrite any of the helper's memory, so no count is trusted to be in range.
	part := m.unsent[:min(uint64(len(m.unsent)), m.freed+ringSize-written, ringSize)]
	n := copy(m.own.ring[written%ringSize:], part)
	copy(m.own.ring[:], part[n:])
	m.own.written.Store(written + uint64(len(part)))
	m.unsent = slices.Delete(m.unsent, 0, len(part))
}

// pushRest goes on with a message that did not fit, and reports whether all is sent.
func (m *Mailbox) pushRest() bool {
	if len(m.unsent) > 0 {
		m.push()
		m.Wake()
	}
	return len(m.unsent) == 0
}

// pull moves what the other end has written to received.
func (m *Mailbox) pull() {
	read := m.own.read.Load()
	size := min(m.other.written.Load()-read, ringSize)
	if size == 0 {
		return
	}
	m.received, m.used = m.received[:copy(m.received, m.received[m.used:])], 0
	start := read % ringSize
	first := m.other.ring[start:min(start+size, ringSize)]
	m.received = append(append(m.received, first...), m.other.ring[:size-uint64(len(first))]...)
	m.own.read.Store(read + size)
	if m.other.asleep.Load() == needsRoom {
		m.Wake()
	}
}

func (m *Mailbox) wait(done func() bool) (err error) {
	nap := func(longest time.Duration) { err = m.sleep(done, longest) }
	if m.Poller.Until(done) || m.Poller.On && m.Rhythm.Await(nap, done) {
		return nil
	}
	for !done() {
		if err != nil {
			return err
		}
		err = m.sleep(done, 0)
	}
	return nil
}

// sleep waits to be woken, unless done is true by then. A longest of 0 is no limit.
func (m *Mailbox) sleep(done func() bool, longest time.Duration) error {
	if len(m.unsent) > 0 {
		m.own.asleep.Store(needsRoom)
	} else {
		m.own.asleep.Store(needsMessage)
	}
	givesUp := done() || longest > 0 && !poll.Readable(m.bell, longest)
	// An end that has cleared the mark writes one byte, which must not be left in the pipe.
	if givesUp && m.own.asleep.Swap(awake) != awake {
		return nil
	}
	_, err := m.bell.Read(make([]byte, 1))
	return err
}
