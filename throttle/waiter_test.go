package throttle

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

func TestNoModeIsEverEarly(t *testing.T) {
	short.Skip(t)
	for mode := range Spin + 1 {
		clock := steadyclock.New(steadyclock.Config{ErrorPPM: -5000})
		w := NewWaiter(clock)
		w.Mode = mode
		for i := range 100 {
			deadline := clock.Now().Add(time.Duration(i) * 31 * time.Microsecond)
			if now, err := w.Until(t.Context(), deadline); err != nil || now.Steady < deadline {
				t.Fatalf("%v woke %v before its deadline: %v", mode, deadline.Sub(now.Steady), err)
			}
		}
	}
}

func TestEveryModeCanBeCancelled(t *testing.T) {
	for mode := range Spin + 1 {
		clock := steadyclock.New(steadyclock.Config{})
		w := NewWaiter(clock)
		w.Mode = mode
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		if _, err := w.Until(ctx, clock.Now().Add(time.Hour)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v: %v", mode, err)
		}
		cancel()
	}
}

func TestTowardReturnsWithin20ms(t *testing.T) {
	clock := steadyclock.New(steadyclock.Config{Host: scripted.New(time.Unix(100, 0))})
	start, w := clock.Now(), NewWaiter(clock)
	if waited := w.Toward(start.Add(time.Second)).Steady.Sub(start); waited != 20*time.Millisecond {
		t.Errorf("waited %v", waited)
	}
	if now, _ := w.Until(t.Context(), start.Add(time.Second)); now.Steady != start.Add(time.Second) {
		t.Errorf("woke at %v", now.Steady.Sub(start))
	}
}
