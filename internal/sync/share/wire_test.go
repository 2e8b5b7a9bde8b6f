package share

import (
	"bytes"
	"crypto/tls"
	"math"
	"net"
	"reflect"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

var anyValue = rapid.OneOf(
	rapid.Just(props.Value{}), rapid.Map(rapid.Bool(), props.Of[bool]),
	rapid.Map(rapid.Int32(), props.Of[int32]), rapid.Map(rapid.Int64(), props.Of[int64]),
	rapid.Map(rapid.Float32(), props.Of[float32]),
	rapid.Map(rapid.Uint64(), func(bits uint64) props.Value { return props.Of(math.Float64frombits(bits)) }),
	rapid.Map(rapid.String(), props.Of[string]), rapid.Map(rapid.String(), props.Untyped),
)

func sameRow(a, b *row) bool {
	return a.Point == b.Point && a.flags == b.flags && a.calm == b.calm &&
		slices.Equal(a.sizes, b.sizes) && slices.Equal(a.pending, b.pending) && slices.Equal(a.changes, b.changes)
}

func TestARowIsCBORAndKeepsEveryBitAndType(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		index, count := rapid.IntRange(0, MaxSignals-1), rapid.Int64Min(0)
		sent := row{header: header{
			Point:   signals.Point{Run: count.Draw(t, "run"), Step: count.Draw(t, "step"), Phase: signals.Round, Round: 3},
			flags:   quietRow,
			calm:    index.Draw(t, "calm"),
			sizes:   []uint64{rapid.Uint64().Draw(t, "member"), 7},
			pending: rapid.SliceOf(index).Draw(t, "pending"),
		}}
		for _, v := range rapid.SliceOf(anyValue).Draw(t, "values") {
			sent.changes = append(sent.changes, change{index.Draw(t, "index"), v})
		}
		var content []byte
		if err := cbor.Unmarshal(appendRow(nil, &sent), &content); err != nil {
			t.Fatal(err)
		}
		if err := cbor.Wellformed(content); err != nil {
			t.Fatal(err)
		}
		var got row
		if err := got.decode(content, MaxSignals); err != nil || !sameRow(&got, &sent) {
			t.Fatalf("%+v came as %+v, %v", sent, got, err)
		}
		if got.decode(content[:rapid.IntRange(0, len(content)-1).Draw(t, "cut")], MaxSignals) == nil {
			t.Fatal("a part of a row was taken")
		}
	})
}

func TestARowMayNameOnlyTheCatalogsSignals(t *testing.T) {
	frame := appendRow(nil, &row{changes: []change{{2, props.Of(1.5)}}})
	for count, fits := range []bool{false, false, false, true} {
		if err := new(row).decode(frame[frameHeader:], count); (err == nil) != fits {
			t.Errorf("with %d signals: %v", count, err)
		}
	}
}

func sampleCatalog() *catalog {
	return &catalog{Edition: 2, Roots: []string{"/a"}, Complete: true, Entries: []entry{
		{Path: "/a/x", Start: value{props.Of(int64(3))}, Type: props.Long, Unit: signals.Unit{Name: "ft", Factor: 0.3048}},
		{Path: "/b/y", Drive: true, Origin: "/a/x"},
	}}
}

func TestACatalogHoldsOnlyWhatItsMemberShares(t *testing.T) {
	c := sampleCatalog()
	if m, err := decode(encode(message{Catalog: c})[frameHeader:]); err != nil || !reflect.DeepEqual(m.Catalog, c) {
		t.Fatalf("%+v, %v", m.Catalog, err)
	}
	for _, path := range []string{"/ab", "/a/../b", "a/x", ""} {
		c.Entries[0].Path = path
		if _, err := decode(encode(message{Catalog: c})[frameHeader:]); err == nil {
			t.Errorf("%q was taken", path)
		}
	}
}

func TestPathsOverlapOnlyByWholeNames(t *testing.T) {
	for _, c := range [][3]string{
		{"/a", "/a", "/a"}, {"/a", "/a/b", "/a/b"}, {"/a/b", "/", "/a/b"}, {"/a", "/ab", ""}, {"/a", "/a[1]", ""},
	} {
		if got := overlap(c[:1], c[1:2]); got != c[2] {
			t.Errorf("%s and %s overlap at %q", c[0], c[1], got)
		}
	}
	if covers([]string{"/"}, "/sim/time/gmt") {
		t.Error("a session's own clock is shared")
	}
}

func TestOnlyTheRigsKeyOpensAConnection(t *testing.T) {
	own, other := sharedkey.Generate(), sharedkey.Generate()
	for _, key := range []sharedkey.Key{own, other} {
		server, _ := tlsConfig(own)
		client, _ := tlsConfig(key)
		// Each side must refuse by itself.
		lax := func(c *tls.Config) *tls.Config {
			c = c.Clone()
			c.VerifyConnection = nil
			return c
		}
		if _, err := shake(t, lax(client), server); (err == nil) != (key.String() == own.String()) {
			t.Errorf("the owner said %v", err)
		}
		if err, _ := shake(t, client, lax(server)); (err == nil) != (key.String() == own.String()) {
			t.Errorf("the reader said %v", err)
		}
	}
}

func shake(t *testing.T, client, server *tls.Config) (errClient, errServer error) {
	near, far := socketPair(t)
	done := make(chan error)
	go func() { done <- tls.Server(far, server).Handshake() }()
	return tls.Client(near, client).Handshake(), <-done
}

func socketPair(t testing.TB) (near, far net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if near, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	if far, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func FuzzFrames(f *testing.F) {
	f.Add(appendRow(nil, &row{
		header:  header{sizes: []uint64{1, 2}, pending: []int{1}},
		changes: []change{{0, props.Of(1.5)}, {1, props.Of("text")}, {2, props.Of(-7)}},
	}))
	f.Add(encode(message{Catalog: sampleCatalog()}))
	f.Add(encode(message{Greeting: &greeting{Roots: []string{"/a"}, Rows: true, Since: &signals.Point{Step: 4}}}))
	f.Add(encode(message{Batch: &batch{1, []write{{Path: "/a/x", Value: value{props.Untyped("1")}}}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := newFrameReader(bytes.NewReader(data)).next()
		if err != nil {
			return
		}
		var first, again row
		if m, err := decode(frame[frameHeader:]); err == nil {
			if _, err := decode(encode(m)[frameHeader:]); err != nil {
				t.Fatalf("%+v cannot be sent on", m)
			}
		} else if first.decode(frame[frameHeader:], 3) == nil {
			if err := again.decode(appendRow(nil, &first)[frameHeader:], 3); err != nil || !sameRow(&first, &again) {
				t.Fatalf("%+v came back as %+v, %v", first, again, err)
			}
		}
	})
}
