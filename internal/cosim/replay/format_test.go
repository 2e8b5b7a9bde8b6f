package replay

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
)

// sample is a run of 30 steps, a rewind to step 12, and 8 steps more.
func sample() []*record {
	return []*record{
		{
			Setup:   &setup{RateNum: 120, RateDen: 1, Epoch: 5, Parts: map[string]string{"/gain": `"2"`}},
			Run:     &run{},
			Signals: []signal{{Path: "/stick", Start: valueOf(props.Of(0.5))}},
			Inputs:  []input{{Step: 3, Value: valueOf(props.Of(-1))}},
			Answers: []series{{Model: "plant", Period: 10, Initial: true, Digests: []stepper.Digest{1, 2}}},
			Done:    10,
		},
		{Answers: []series{{Model: "pilot", Period: 5, Step: 25, Digests: []stepper.Digest{3}}}, Done: 30},
		{Run: &run{Number: 1, To: 12, Rewound: true}, Inputs: []input{{Step: 12, Value: valueOf(props.Of("up"))}}, Done: 20},
		{Last: true},
	}
}

// encode also returns the size of the log after each record.
func encode(records []*record) (log []byte, ends []int) {
	log = appendHeader(nil)
	for _, r := range records {
		log = appendRecord(log, r)
		ends = append(ends, len(log))
	}
	return log, ends
}

func scanBytes(log []byte) (*index, error) { return scan(bytes.NewReader(log), int64(len(log))) }

// version1 is the sample in version 1, which every later fgtime must read.
const version1 = "a266666f726d617470666774696d6520696e707574206c6f676776657273696f6e01821a05fb6099589ca66372756ea26573" +
	"7461727400666e756d6265720064646f6e650a657365747570a4657061727473a1652f6761696e632232226865706f63682d" +
	"6e730568726174652d64656e0168726174652d6e756d187866696e707574738183030083021bffffffffffffffff6067616e" +
	"7377657273818565706c616e740a00f5820102677369676e616c738182662f737469636b83051b3fe000000000000060821a" +
	"a0c7ca95581ea264646f6e65181e67616e737765727381856570696c6f74051819f48103821a89d457c35839a36372756ea4" +
	"62746f0c65737461727400666e756d62657201677265776f756e64f564646f6e651466696e7075747381830c008306006275" +
	"70821a072daffc4da264646f6e6500646c617374f5"

func TestVersion1ReadsWhole(t *testing.T) {
	log, _ := hex.DecodeString(version1)
	r, err := newReader(bytes.NewReader(log), int64(len(log)))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range sample() {
		if got, err := r.next(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("record %d is %+v, %v", i, got, err)
		}
	}
	if _, err := r.next(); !errors.Is(err, io.EOF) {
		t.Errorf("after the end: %v", err)
	}
	x, err := scanBytes(log)
	if err != nil {
		t.Fatal(err)
	}
	entries := map[string]entry{"plant": {}, "pilot": {step: 20, late: true}}
	if len(x.runs) != 2 || x.runs[0].end != 30 || x.runs[1].end != 20 || !x.closed || !reflect.DeepEqual(x.runs[0].entries, entries) {
		t.Errorf("the index is %+v", x)
	}
}

func TestEveryValueComesBackToTheLastBit(t *testing.T) {
	for _, v := range []props.Value{
		{}, props.Of(true), props.Of(int32(-5)), props.Of(int64(math.MinInt64)), props.Of(float32(0.1)), props.Of(0.1),
		props.Of(math.Copysign(0, -1)), props.Of(math.Float64frombits(0x7ff8_0000_0000_0123)), props.Of("\xff\x00"),
		props.Of(""), props.Untyped("007"),
	} {
		var got value
		if err := decoding.Unmarshal(appendCBOR(nil, valueOf(v)), &got); err != nil || got.get() != v {
			t.Errorf("%#v came back as %#v, %v", v, got.get(), err)
		}
	}
}

func TestALogThatACrashHasCutKeepsItsWholeRecords(t *testing.T) {
	log, ends := encode(sample()[:3])
	for size := range len(log) + 1 {
		whole, _ := slices.BinarySearch(ends, size+1)
		for _, zeros := range []int{0, 4096} {
			x, err := scanBytes(append(slices.Clone(log[:size]), make([]byte, zeros)...))
			if whole == 0 && err == nil || whole > 0 && (err != nil || x.records != whole || x.closed) {
				t.Fatalf("%d bytes and %d zeros, with %d whole records: %+v, %v", size, zeros, whole, x, err)
			}
		}
	}
}

func TestDamageIsNeverTakenForAnEarlyEnd(t *testing.T) {
	log, ends := encode(sample())
	want, _ := scanBytes(log)
	for bit := range 8 * ends[2] {
		damaged := slices.Clone(log)
		damaged[bit/8] ^= 1 << (bit % 8)
		// The header's keys may have either case.
		if x, err := scanBytes(damaged); err == nil && !reflect.DeepEqual(x, want) {
			t.Fatalf("with bit %d of byte %d turned it reads as %+v", bit%8, bit/8, x)
		}
	}
}

func TestALogThatCannotBeReplayedIsRefused(t *testing.T) {
	spoiled := func(spoil func([]*record)) []byte {
		records := sample()
		spoil(records)
		log, _ := encode(records)
		return log
	}
	whole := spoiled(func([]*record) {})
	for want, log := range map[string][]byte{
		"it is empty":                    nil,
		"it is no input log":             []byte("time,/stick\n0,1\n"),
		"version 2, which needs a newer": appendCBOR(nil, header{formatName, 2}),
		"it ends before its first run":   appendHeader(nil),
		"after the log's end":            appendRecord(slices.Clone(whole), sample()[1]),
		"it is damaged at byte":          slices.Concat(whole, whole),
		"starts with its only set-up":    spoiled(func(r []*record) { r[0].Run = nil }),
		"its run is out of range":        spoiled(func(r []*record) { r[2].Run.To = -1 }),
		"its step is out of range":       spoiled(func(r []*record) { r[1].Done = math.MaxInt64 }),
		"input for step 12 is not valid": spoiled(func(r []*record) { r[2].Inputs[0].Signal = 1 }),
		`answers of "pilot" are not`:     spoiled(func(r []*record) { r[1].Answers[0].Period = 0 }),
		`signal "/a b" is not valid`:     spoiled(func(r []*record) { r[0].Signals[0].Path = "/a b" }),
	} {
		if _, err := scanBytes(log); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestChangesAreNamed(t *testing.T) {
	got := changes(map[string]string{"/a": "1", "/b": "2", "/c\x1b": "3"}, map[string]string{"/a": "1", "/b": "4", "/d": "5"})
	if want := []string{"/b was 2, and is 4", `/c\x1b is missing`, "/d is new"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// FuzzLog also seals its input as a record, so that it gets past the checksum.
func FuzzLog(f *testing.F) {
	log, ends := encode(sample())
	f.Add(log)
	for _, r := range sample() {
		f.Add(appendCBOR(nil, r))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, log := range [][]byte{data, appendSealed(appendHeader(nil), data), appendSealed(slices.Clone(log[:ends[1]]), data)} {
			x, err := scanBytes(log)
			if err != nil {
				continue
			}
			// The player relies on all of this.
			r, _ := newReader(bytes.NewReader(log), int64(len(log)))
			for range x.records {
				rec, err := r.next()
				if err != nil {
					t.Fatal(err)
				}
				for _, in := range rec.Inputs {
					if x.signals[in.Signal].Start.get(); in.Value.get().Type() != in.Value.Type {
						t.Fatalf("%+v changes its type", in.Value)
					}
				}
				for e := (expectation{queue: rec.Answers}); len(e.queue) > 0; {
					e.pop()
				}
			}
		}
	})
}
