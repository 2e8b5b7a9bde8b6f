package share

import (
	"context"
	"fmt"
	"io"
	"net"
	"runtime"
	"testing"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// An owner is an exchange whose signals all change in every step.
type owner struct {
	exchange
	t    *testing.T
	step int64
}

func newOwner(t *testing.T, count int) *owner {
	o := &owner{t: t, exchange: exchange{
		roots: []string{"/a"}, table: signals.NewTable(nil), register: register{listed: map[string]bool{}},
		history: &history{catalog: &catalog{}, health: &outlet.Health{}},
	}}
	tree := props.New()
	for i := range count {
		n, _ := tree.Make(fmt.Sprint("/a/x", i))
		if _, err := o.table.Signal(n); err != nil {
			t.Fatal(err)
		}
	}
	o.next()
	return o
}

func (o *owner) next() signals.Outcome {
	o.step++
	for _, s := range o.table.All() {
		_ = o.table.Set(s, props.Of(float64(o.step)))
	}
	return o.Exchange(signals.Turn{Point: signals.Point{Step: o.step}, Exact: true})
}

// feed serves a reader, and returns its end of the connection once the rows are live.
func (o *owner) feed(since *signals.Point) (net.Conn, *frameReader) {
	near, far := socketPair(o.t)
	socket := &eagerConn{Conn: near}
	socket.makeEager()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	f := &feed{name: "the reader", steps: since != nil, socket: socket, stream: socket, bell: make(chan struct{}, 1)}
	go func() { done <- o.history.serve(ctx, f, since) }()
	o.t.Cleanup(func() { cancel(); near.Close(); <-done })
	for direct := false; !direct; runtime.Gosched() {
		o.history.mu.Lock()
		direct = f.direct
		o.history.mu.Unlock()
	}
	return far, newFrameReader(far)
}

func TestAReaderThatStopsCostsBoundedMemoryAndLaterSkipsToWholeRows(t *testing.T) {
	const count = 200
	o := newOwner(t, count)
	_, frames := o.feed(&signals.Point{})
	for o.history.end < 2*historyBytes {
		if waiting := o.next().Waiting; waiting != "" {
			t.Fatalf("in real time the owner waits for %s", waiting)
		}
	}
	kept := 0
	for _, c := range o.history.chunks {
		kept += cap(c.rows)
	}
	if kept > historyBytes+historyBytes/20 {
		t.Errorf("%d bytes are kept", kept)
	}
	flat := signals.Turn{Point: signals.Point{Step: o.step, Phase: signals.Opens}, Flat: true}
	if waiting := o.Exchange(flat).Waiting; waiting != "the reader" {
		t.Errorf("flat out the owner waits for %q", waiting)
	}
	var r row
	for last, gaps := int64(0), 0; last < o.step; {
		frame, err := frames.next()
		if err != nil {
			t.Fatal(err)
		}
		if !isRow(frame) {
			continue
		}
		if err := r.decode(frame[frameHeader:], count); err != nil || r.changes[count-1].value.Int() != r.Step {
			t.Fatalf("after step %d came %+v, %v", last, r.header, err)
		}
		if r.Step != last+1 {
			gaps++
		}
		if last = r.Step; last == o.step && (gaps != 1 || o.history.health.Dropped.Load() != 1) {
			t.Errorf("%d gaps, of which %d were counted", gaps, o.history.health.Dropped.Load())
		}
	}
}

func TestARowThatHasLeftTheHistoryIsMissed(t *testing.T) {
	s := newSource(1, "a")
	s.catalog.Store(sampleCatalog())
	at := signals.Point{Step: 5}
	s.approach(at)
	if got := s.advance(at); got != late {
		t.Errorf("with no row the standing is %d", got)
	}
	s.push(t.Context(), appendRow(nil, &row{header: header{Point: signals.Point{Step: 9}}}), s.request, func() {})
	if got := s.advance(at); got != missed {
		t.Errorf("with a later row the standing is %d", got)
	}
	if got := s.advance(signals.Point{Step: 9}); got != arrived {
		t.Errorf("at that row the standing is %d", got)
	}
}

func TestAStepSendsItsRowWithoutAllocating(t *testing.T) {
	o := newOwner(t, 10)
	far, _ := o.feed(nil)
	go func() { _, _ = io.Copy(io.Discard, far) }()
	if allocations := testing.AllocsPerRun(500, func() { o.next() }); allocations > 0 {
		t.Errorf("%v allocations a step", allocations)
	}
}

func TestABatchThatIsSentAgainCountsOnce(t *testing.T) {
	tree := props.New()
	s := &service{env: &feature.Env{Tree: tree, Writer: feature.NewWriter(tree)}}
	s.roots = []string{"/a"}
	s.history = &history{health: &outlet.Health{}}
	if err := tree.Apply(props.Write{Path: "/a/locked", Value: props.Of(1), Lock: true}); err != nil {
		t.Fatal(err)
	}
	var o outbox
	o.open()
	o.add("/a/x", props.Of(1))
	o.add("/a/locked", props.Of(2))
	var g guest
	first := o.next()
	s.apply(&g, &first)
	// The receipt is lost, and someone else writes.
	_ = tree.Set("/a/x", props.Of(5))
	again := o.next()
	answer := s.apply(&g, &again)
	o.settle(&answer)
	if refusal, answered := o.await("/a/locked", 0); tree.Get("/a/x").Int() != 5 || !answered || refusal != "write-protected" {
		t.Errorf("/a/x is %v, and the refusal %q", tree.Get("/a/x"), refusal)
	}
}

func TestAGuestCanWriteOnlyWhatIsShared(t *testing.T) {
	tree := props.New()
	setting := props.Declare[int](tree, props.Spec{Path: "/a/setting", Access: props.Live, Meaning: "A setting"})
	s := &service{env: &feature.Env{Tree: tree, Writer: feature.NewWriter(tree)}}
	s.roots = []string{"/a"}
	for path, taken := range map[string]bool{"/a/x": true, "/b": false, "/a/../b": false, "/a/setting": false} {
		if err := s.applyOne(write{Path: path, Value: value{props.Of(1)}}); (err == nil) != taken {
			t.Errorf("%s: %v", path, err)
		}
	}
	if tree.Get("/a/x").Int() != 1 || tree.Get("/b").Type() != props.None || setting.Get() != 0 {
		t.Errorf("/a/x is %v, /b %v and the setting %v", tree.Get("/a/x"), tree.Get("/b"), setting.Get())
	}
}
