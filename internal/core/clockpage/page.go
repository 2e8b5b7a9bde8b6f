package clockpage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sync/atomic"
	"unsafe"
)

// The page's layout, in bytes. Every number is little-endian.
const (
	pageSize = 4096
	magic    = "FGTIMEPG"
	version  = 1

	versionAt  = 8
	sequenceAt = 16
	slotsAt    = 128
	slotSize   = 1984
	// A slot starts with the CRC-32 of all its other bytes, padded to 8, and then has a Snapshot.
	checksumSize = 8
)

var errNoPage = errors.New("the file is not a clock page")

// A page is the mapped file. It has two slots, and a sequence number whose lowest bit names
// the current one. The writer fills the other slot and then counts up, so a writer that
// stalls or dies in mid-write blocks no reader. Sequence 0 means that nothing is published.
type page []byte

// blankPage returns a page with no snapshot.
func blankPage() []byte {
	p := make([]byte, pageSize)
	copy(p, magic)
	binary.LittleEndian.PutUint32(p[versionAt:], version)
	return p
}

func checkPage(content []byte) error {
	if len(content) != pageSize || !bytes.HasPrefix(content, []byte(magic)) {
		return errNoPage
	}
	if found := binary.LittleEndian.Uint32(content[versionAt:]); found != version {
		return fmt.Errorf("the clock page has version %d, and this fgtime knows version %d", found, version)
	}
	return nil
}

// word gives atomic access, which orders the slot's contents against the sequence number.
func (p page) word(at int) *atomic.Uint32 { return (*atomic.Uint32)(unsafe.Pointer(&p[at])) }

func slotAt(sequence uint32) int { return slotsAt + int(sequence%2)*slotSize }

// store publishes a snapshot. Only one goroutine of one process may call it.
func (p page) store(s *Snapshot) {
	var slot [slotSize]byte
	copy(slot[checksumSize:], s.bytes())
	binary.LittleEndian.PutUint32(slot[:], crc32.ChecksumIEEE(slot[checksumSize:]))

	next := p.word(sequenceAt).Load() + 1
	if next == 0 {
		next = 2
	}
	for i := 0; i < slotSize; i += 4 {
		p.word(slotAt(next) + i).Store(binary.LittleEndian.Uint32(slot[i:]))
	}
	p.word(sequenceAt).Store(next)
}

// load returns the current snapshot, and false if there is none or it is damaged.
func (p page) load() (s Snapshot, ok bool) {
	var slot [slotSize]byte
	for {
		sequence := p.word(sequenceAt).Load()
		for i := 0; i < slotSize; i += 4 {
			binary.LittleEndian.PutUint32(slot[i:], p.word(slotAt(sequence)+i).Load())
		}
		if p.word(sequenceAt).Load() == sequence {
			copy(s.bytes(), slot[checksumSize:])
			return s, sequence != 0 && binary.LittleEndian.Uint32(slot[:]) == crc32.ChecksumIEEE(slot[checksumSize:])
		}
	}
}

// bytes returns the snapshot's own memory, which on the supported processors is its form in the page.
func (s *Snapshot) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(s)), unsafe.Sizeof(*s)) }
