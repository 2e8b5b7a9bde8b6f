package session_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

func startOn(t testing.TB, host steadyclock.Host) *session.Session {
	t.Helper()
	s := session.New()
	if err := s.Start(t.Context(), session.Options{Host: host}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestNowMovesBetweenFrames(t *testing.T) {
	host := scripted.New(time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC))
	s := startOn(t, host)
	for f := range s.Frames(t.Context()) {
		host.Sleep(101 * time.Millisecond)
		want := session.Time{
			Steady: f.Instant.Add(101 * time.Millisecond), Tick: f.Tick + 12,
			Sim: 100 * time.Millisecond, Date: f.Epoch.Add(100 * time.Millisecond), Speed: f.Speed,
		}
		if got := s.Now(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		break
	}
}

func TestGoroutinesWaitForFramesWithoutTheLoop(t *testing.T) {
	short.Skip(t)
	s := startOn(t, nil)
	var waiters sync.WaitGroup
	for range 3 {
		waiters.Go(func() {
			for range 5 {
				before := s.Now()
				got, err := s.WaitFrame(t.Context())
				if due := before.Tick/2*2 + 2; err != nil || got.Tick < due {
					t.Errorf("woke on tick %d, before %d, or failed: %v", got.Tick, due, err)
				}
			}
		})
	}
	waiters.Wait()
	s.Close()
	if _, err := s.WaitFrame(t.Context()); !errors.Is(err, session.ErrEnded) {
		t.Errorf("after the end: %v", err)
	}
}

func TestWaitFrameLeavesAScriptedClockToTheLoop(t *testing.T) {
	s := startOn(t, scripted.New(time.Date(2030, 3, 1, 12, 0, 0, 1, time.UTC)))
	before := s.Now()
	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := s.WaitFrame(brief); !errors.Is(err, context.DeadlineExceeded) || s.Now() != before {
		t.Errorf("with no loop: %v, and the clock moved by %v", err, s.Now().Steady.Sub(before.Steady))
	}

	running, stop := context.WithCancel(t.Context())
	var got session.Time
	go func() {
		defer stop()
		got, _ = s.WaitFrame(t.Context())
	}()
	for range s.Frames(running) { //nolint:revive // The frames only move the clock.
	}
	if got.Tick <= before.Tick {
		t.Errorf("woke on tick %d, after waiting from %d", got.Tick, before.Tick)
	}
}

func BenchmarkNow(b *testing.B) {
	s := startOn(b, nil)
	for range s.Frames(b.Context()) {
		break
	}
	b.Run("Session.Now", func(b *testing.B) {
		for b.Loop() {
			s.Now()
		}
	})
	b.Run("time.Now", func(b *testing.B) {
		for b.Loop() {
			time.Now()
		}
	})
}
