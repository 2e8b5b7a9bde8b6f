package wire_test

import (
	"bytes"
	"io"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
)

func TestEveryKindCarriesItsExtremes(t *testing.T) {
	for kind := range wire.String + 1 {
		least, greatest := kind.Range()
		values := []props.Value{props.Of(least).As(kind.Type()), props.Of(greatest).As(kind.Type())}
		switch kind.Type() {
		case props.Double:
			values = []props.Value{props.Of(math.NaN()), props.Of(-math.SmallestNonzeroFloat64)}
		case props.Float:
			values = []props.Value{props.Of(float32(0.1)), props.Of(float32(math.Inf(-1)))}
		case props.Bool:
			values = []props.Value{props.Of(true), props.Of(false)}
		case props.String:
			values = []props.Value{props.Of(""), props.Of("zwölf")}
		}
		buf := kind.Append(kind.Append(nil, values[0]), values[1])
		if _, _, err := kind.Cut(kind.Append(nil, values[1])[1:]); err == nil {
			t.Errorf("%v: a value that is cut short was read", kind)
		}
		for _, want := range values {
			got, rest, err := kind.Cut(buf)
			if got != want || err != nil {
				t.Errorf("%v: %v came back as %v, %v", kind, want, got, err)
			}
			buf = rest
		}
	}
}

func TestARequestCrossesThePipe(t *testing.T) {
	var pipe bytes.Buffer
	sent := wire.Request{
		Op: wire.Step, Dt: 0.1, Times: []float64{0, 0.1}, Picks: []int{3, 70_000},
		Sets: []wire.Set{{Variable: 70_000, Values: []byte{1, 2}}},
	}
	if err := wire.NewWriter(&pipe).Send(sent.Append(nil)); err != nil {
		t.Fatal(err)
	}
	message, err := wire.NewReader(&pipe).Receive()
	var got wire.Request
	if err != nil || got.Parse(message) != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNoReplyIsLostOrRepeatedWhenTheHelperDies(t *testing.T) {
	folder := t.TempDir()
	proptest.Check(t, func(t *rapid.T) {
		var pipe, written bytes.Buffer
		spool, err := wire.NewSpool(&pipe, folder)
		if err != nil {
			t.Fatal(err)
		}
		for i, size := range rapid.SliceOf(rapid.IntRange(0, 5000)).Draw(t, "sizes") {
			_, err = io.MultiWriter(spool, &written).Write(bytes.Repeat([]byte{byte(i)}, size))
			if err == nil && size%7 == 0 {
				err = spool.Flush()
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if err := spool.Close(); err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(wire.Rescue(&pipe, folder)); err != nil || !bytes.Equal(got, written.Bytes()) {
			t.Fatalf("got %d bytes of %d, %v", len(got), written.Len(), err)
		}
	})
}

func TestALogEntryIsFoundAfterAnUnfinishedLine(t *testing.T) {
	sent := wire.Log{Status: wire.FMIWarning, Category: "solver", Text: "two\nlines"}
	printed, got := wire.CutLog(append([]byte("50 %"), sent.Line()...))
	if string(printed) != "50 %" || got == nil || *got != sent {
		t.Errorf("got %q and %v", printed, got)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add((&wire.Request{Times: []float64{1}, Sets: []wire.Set{{Values: []byte("x")}}}).Append(nil))
	f.Fuzz(func(t *testing.T, message []byte) {
		var r wire.Request
		if r.Parse(message) == nil && !bytes.Equal(r.Append(nil), message) {
			t.Errorf("%x was read as %+v", message, r)
		}
	})
}
