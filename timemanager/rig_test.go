package timemanager_test

import (
	"context"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

const ms = time.Millisecond

type (
	config = timemanager.Config
	frame  = timemanager.Frame
	policy = timemanager.Policy
)

var (
	hz   = steadyclock.Hz
	noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

// A failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatal(...any)
}

// A loop is a TimeManager on a scripted clock.
type loop struct {
	*timemanager.TimeManager
	t     failer
	host  *scripted.Host
	clock *steadyclock.Clock
	first frame
}

func newLoop(t failer, at time.Time, cfg config) *loop {
	t.Helper()
	l := &loop{t: t, host: scripted.New(at)}
	l.clock = steadyclock.New(steadyclock.Config{Host: l.host})
	cfg.Clock = l.clock
	var err error
	if l.TimeManager, err = timemanager.New(cfg); err != nil {
		t.Fatal(err)
	}
	return l
}

// start returns a loop that has run frame 0 at noon.
func start(t failer, cfg config) *loop {
	t.Helper()
	l := newLoop(t, noon, cfg)
	l.first = l.after(0)
	return l
}

// after works for that long, and returns the next frame.
func (l *loop) after(work time.Duration) frame {
	l.host.Sleep(work)
	f, err := l.Next(context.Background())
	if err != nil {
		l.t.Fatal(err)
	}
	return f
}

func (l *loop) set(change func(*config)) {
	l.t.Helper()
	if err := l.Update(change); err != nil {
		l.t.Fatal(err)
	}
}

// tick counts from frame 0.
func (l *loop) tick(f frame) int64 { return int64(f.Tick - l.first.Tick) }
