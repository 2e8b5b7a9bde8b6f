package session_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/configs"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A model with a property of its own. A config file could also turn on telnet,
// HTTP, network time and co-simulators.
func Example() {
	s := session.New()
	height := props.Declare[float64](s.Tree(), props.Spec{
		Path: "/ball/height-m", Unit: "m", Meaning: "Height of the ball",
	})
	config := "sim: {model-hz: 200, frame-rate-throttle-hz: 100}"
	if err := s.Load(load.Sources{File: "ball.yaml", Text: []byte(config)}); err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	if err := s.Start(ctx, session.Options{}); err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	for frame := range s.Frames(ctx) {
		for i := 0; i < frame.SimSteps && height.Get() < 0.0999; i++ {
			height.Publish(height.Get() + 2*frame.Step)
		}
		if frame.GameTick >= 10 {
			break
		}
	}
	fmt.Println(s.Tree().Get("/ball/height-m").Text())
	// Output: 0.1
}

func loaded(t testing.TB, yaml string) *session.Session {
	t.Helper()
	s := session.New()
	if err := s.Load(load.Sources{File: "test.yaml", Text: []byte(yaml)}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestEveryBuiltInSetUpLoadsWithoutWarning(t *testing.T) {
	for _, name := range configs.Names() {
		text, _ := configs.Text(name)
		if c, err := load.Into(session.New().Tree(), load.Sources{File: name + ".yaml", Text: text}); err != nil {
			t.Error(err)
		} else if len(c.Warnings) > 0 {
			t.Error(c.Warnings)
		}
	}
}

func TestTheDefaultSetUpIsTheDefaults(t *testing.T) {
	text, _ := configs.Text("default")
	plain, set := session.New().Tree(), loaded(t, string(text)).Tree()
	c, _ := load.Read(plain, load.Sources{File: "default.yaml", Text: text})
	for _, w := range c.Writes {
		if plain.Get(w.Path) != set.Get(w.Path) {
			t.Errorf("%s is %v by default, but %v in the file", w.Path, plain.Get(w.Path), set.Get(w.Path))
		}
	}
}

func TestAFailedStartLeavesNothingRunning(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	dir := filepath.ToSlash(t.TempDir())
	s := loaded(t, fmt.Sprintf("sim: {time: {record: {out: [%s/a, %s/none/b]}}}", dir, dir))
	if err := s.Start(t.Context(), session.Options{}); !errors.Is(err, session.ErrInput) {
		t.Errorf("Start: %v", err)
	}
}

func TestCloseFlushesEveryRecord(t *testing.T) {
	var out bytes.Buffer
	s := loaded(t, "sim: {model-hz: 1000, frame-rate-throttle-hz: 0, time: {record: {out: '-', format: csv}}}")
	if err := s.Start(t.Context(), session.Options{Stdout: &out, Idle: true}); err != nil {
		t.Fatal(err)
	}
	for f := range s.Frames(t.Context()) {
		if f.Stride != 1 {
			t.Fatalf("an idle loop has the stride %d", f.Stride)
		}
		if f.Number == 49 {
			break
		}
	}
	if err := s.Close(); err != nil || strings.Count(out.String(), "\n") != 51 {
		t.Errorf("%d lines, %v", strings.Count(out.String(), "\n"), err)
	}
}

func TestAFrameAllocatesNothing(t *testing.T) {
	s := loaded(t, "sim: {time: {record: {out: '-'}}}")
	out := bytes.NewBuffer(make([]byte, 0, 1<<20))
	if err := s.Start(t.Context(), session.Options{Stdout: out, Host: scripted.New(time.Unix(1e9, 0))}); err != nil {
		t.Fatal(err)
	}
	// Ranging costs a few allocations to set up, and a poll may fall in between.
	const frames = 1000
	n := testing.AllocsPerRun(1, func() {
		left := frames
		for range s.Frames(t.Context()) {
			if left--; left == 0 {
				break
			}
		}
	})
	if n >= frames/2 {
		t.Errorf("%v allocations in %d frames", n, frames)
	}
}

// A hurriedHost reads the real clock, at the real cost, but is moved on by a frame
// after each one, so that every frame has steps and none waits.
type hurriedHost struct {
	origin time.Time
	ahead  *time.Duration
}

func (h hurriedHost) Now() (steadyclock.Wall, steadyclock.Mono) {
	now := time.Now()
	return steadyclock.Wall(now.UnixNano() + int64(*h.ahead)), steadyclock.Mono(now.Sub(h.origin) + *h.ahead)
}

// BenchmarkFrame times a whole frame with publishing and without waiting, beside
// time.Now in the same run.
func BenchmarkFrame(b *testing.B) {
	s, host := loaded(b, ""), hurriedHost{time.Now(), new(time.Duration)}
	if err := s.Start(b.Context(), session.Options{Host: host}); err != nil {
		b.Fatal(err)
	}
	const calls = 1 << 20
	start := time.Now()
	for range calls {
		time.Now()
	}
	baseline := float64(time.Since(start)) / calls

	b.ReportAllocs()
	b.ResetTimer()
	for f := range s.Frames(b.Context()) {
		if *host.ahead += time.Second/60 + 1; f.Number == int64(b.N) {
			break
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/baseline, "x-time.Now")
}
