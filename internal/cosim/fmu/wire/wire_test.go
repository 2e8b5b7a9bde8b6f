package wire_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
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
		Op: wire.Step, Dt: 0.1, Frame: 1e18, Times: []float64{0, 0.1}, Picks: []int{3, 70_000},
		Sets: []wire.Set{{Variable: 70_000, Values: []byte{1, 2}}},
	}
	if err := wire.Send(&pipe, sent.Append(nil)); err != nil {
		t.Fatal(err)
	}
	message, err := wire.Receive(&pipe)
	var got wire.Request
	if err != nil || got.Parse(message) != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// The helper sends each message back twice and then dies, with no last wake.
func TestNoMessageIsLostOrRepeatedWhenTheHelperDies(t *testing.T) {
	folder := t.TempDir()
	proptest.Check(t, func(t *rapid.T) {
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		theirRequests, requests, err := os.Pipe()
		must(err)
		defer requests.Close()
		replies, theirReplies, err := os.Pipe()
		must(err)
		defer replies.Close()
		ours, err := wire.MakeMailbox(folder, replies, requests)
		must(err)
		defer ours.Close()
		theirs, err := wire.OpenMailbox(folder, theirRequests, theirReplies)
		must(err)
		theirs.Poller.On = rapid.Bool().Draw(t, "polls")
		sizes := rapid.SliceOfN(rapid.OneOf(rapid.IntRange(0, 50), rapid.IntRange(0, 200_000)), 0, 8).Draw(t, "sizes")
		go func() {
			defer theirReplies.Close()
			defer theirRequests.Close()
			defer theirs.Close()
			for range sizes {
				theirs.Wake()
				message, _ := theirs.Receive()
				message = bytes.Clone(message)
				_, _ = theirs.Post(message), theirs.Post(message)
			}
		}()
		for i, size := range sizes {
			sent := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(sent)
			ours.Send(sent)
			for range 2 {
				if got, err := ours.Receive(); err != nil || !bytes.Equal(got, sent) {
					t.Fatalf("message %d: got %d bytes of %d, %v", i, len(got), size, err)
				}
			}
		}
		if _, err := ours.Receive(); !errors.Is(err, io.EOF) {
			t.Fatalf("after the last message: %v", err)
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
