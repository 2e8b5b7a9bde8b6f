package clockpage

import (
	"encoding/binary"
	"math"
	"reflect"
	"testing"
	"unsafe"
)

// Programs are compiled against these positions, which docs/clock-page.md lists.
func TestTheLayoutIsThatOfVersion1(t *testing.T) {
	s := Snapshot{
		Course:     Course{1, 2, 3, 4, 5, 6, 7},
		ValidUntil: 8, Ended: 9, Resyncs: 10, Sync: 11, Bound: 12, BoundGrowth: 13,
		RateNum: 14, RateDen: 15, Offset: 16, Stride: 17, Count: 18,
	}
	first := &s.Segments[0]
	first.From, first.Run, first.At.Steps, first.At.Billionths, first.Speed = 19, 20, 21, 22, 23
	first.Paused, first.Limit, first.PausesAtLimit, first.Epoch, s.Segments[1].From = 24, 25, 26, 27, 28
	p := page(blankPage())
	p.store(&s)
	if got := string(p[:20]); got != "FGTIMEPG\x01\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00" {
		t.Errorf("the header is %q", got)
	}
	for word := 1; word <= 28; word++ {
		if got := binary.LittleEndian.Uint64(p[2112+8*word:]); got != uint64(word) {
			t.Errorf("word %d of the slot is %d", word, got)
		}
	}
	if size := unsafe.Sizeof(s); size > slotSize-checksumSize {
		t.Errorf("a snapshot of %d bytes does not fit", size)
	}
}

func TestAWriteThatIsCutShortLeavesTheLastSnapshot(t *testing.T) {
	p := page(blankPage())
	binary.LittleEndian.PutUint32(p[sequenceAt:], math.MaxUint32-2) // The count wraps on the way.
	for i := range int64(5) {
		want := Snapshot{Resyncs: i}
		p.store(&want)
		copy(p[slotAt(p.word(sequenceAt).Load()+1):], "the start of the next snapshot")
		if got, ok := p.load(); !ok || !reflect.DeepEqual(got, want) {
			t.Fatalf("snapshot %d came back as %+v, %v", i, got, ok)
		}
	}
	p[slotAt(p.word(sequenceAt).Load())+100]++
	if _, ok := p.load(); ok {
		t.Error("a damaged snapshot was accepted")
	}
}
