package steadyclock_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

var start = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func newClock() (*steadyclock.Clock, *scripted.Host) {
	host := scripted.New(start)
	return steadyclock.New(steadyclock.Config{Host: host}), host
}

func TestWallStepShowsAsDriftOnly(t *testing.T) {
	clock, host := newClock()
	host.Sleep(time.Second)
	host.StepWall(-time.Hour)
	r := clock.Read()
	if !r.Steady.Time().Equal(start.Add(time.Second)) || r.Drift() != time.Hour {
		t.Errorf("steady %v, drift %v", r.Steady.Time(), r.Drift())
	}
}

func TestDeliberateErrorSparesTheMachineClock(t *testing.T) {
	host := scripted.New(start)
	clock := steadyclock.New(steadyclock.Config{Host: host, ErrorOffset: 250 * time.Millisecond, ErrorPPM: 100})
	host.Sleep(10 * time.Second)
	r := clock.Read()
	if wrong := time.Duration(int64(r.Steady) - int64(r.Machine)); wrong != 251*time.Millisecond || r.Drift() != 0 {
		t.Errorf("steady is %v from the truth and %v from its own wall clock", wrong, r.Drift())
	}
}

// An interruptedHost loses 16 ms in one call, between its two clocks.
type interruptedHost struct {
	*scripted.Host
	calls, victim int
}

func (h *interruptedHost) Now() (steadyclock.Wall, steadyclock.Mono) {
	wall, _ := h.Host.Now()
	h.calls++
	if h.calls == h.victim {
		h.Sleep(16 * time.Millisecond)
	}
	_, mono := h.Host.Now()
	return wall, mono
}

func (h *interruptedHost) Raw() steadyclock.Mono {
	_, mono := h.Now()
	return mono + 12345
}

func TestInterruptedReadingShowsNoDrift(t *testing.T) {
	for _, raw := range []bool{false, true} {
		for victim := 1; victim <= 20; victim++ {
			host := &interruptedHost{Host: scripted.New(start), victim: victim}
			clock := steadyclock.New(steadyclock.Config{Host: host})
			clock.UseRaw(raw)
			for range 20 {
				if r := clock.Read(); r.Drift() != 0 || int64(r.Machine) != int64(r.Steady) {
					t.Fatalf("raw %v: interrupting call %d gave %+v", raw, victim, r)
				}
			}
		}
	}
}

// A slewingHost has a time daemon that runs its clocks 1 % faster than its raw one.
type slewingHost struct{ *scripted.Host }

func (h slewingHost) Raw() steadyclock.Mono {
	_, mono := h.Now()
	return 777 + mono*100/101
}

func TestOnlyAClockOnTheRawClockIgnoresTheHostsSlew(t *testing.T) {
	host := slewingHost{scripted.New(start)}
	clock := steadyclock.New(steadyclock.Config{Host: host})
	for _, raw := range []bool{false, true, true, false} {
		before, want := clock.Now(), 1010*time.Millisecond
		clock.UseRaw(raw)
		host.Sleep(want)
		if raw {
			want = time.Second
		}
		if got := clock.Now().Sub(before); got != want {
			t.Errorf("raw %v: the clock advanced by %v, want %v", raw, got, want)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	b.Run("time.Now", func(b *testing.B) {
		for b.Loop() {
			time.Now()
		}
	})
	for name, raw := range map[string]bool{"free": false, "disciplined": true} {
		b.Run(name, func(b *testing.B) {
			clock := steadyclock.New(steadyclock.Config{})
			clock.UseRaw(raw)
			for b.Loop() {
				clock.Read()
			}
		})
	}
}

func TestSlewEndsAndFrequencyStays(t *testing.T) {
	clock, host := newClock()
	clock.Steer(10, -time.Millisecond, 500)
	for _, want := range []time.Duration{-490, -980, -970} {
		host.Sleep(time.Second)
		if got := clock.Read().Drift(); got != want*time.Microsecond {
			t.Errorf("drift %v, want %d µs", got, want)
		}
	}
}

func TestSteeringNeverJumpsOrGoesBack(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		clock, host := newClock()
		ppm := rapid.Float64Range(-1e7, 1e7)
		for range 20 {
			before := clock.Now()
			slew := time.Duration(rapid.Int64Range(-1e9, 1e9).Draw(t, "slew"))
			clock.Steer(ppm.Draw(t, "freq"), slew, ppm.Draw(t, "rate"))
			if clock.Now() != before {
				t.Fatal("steering jumped")
			}
			host.Sleep(time.Duration(rapid.Int64Range(0, 1e10).Draw(t, "sleep")))
			if clock.Now() < before {
				t.Fatal("went backwards")
			}
		}
	})
}

func TestDriftMeterTellsStepsFromRate(t *testing.T) {
	clock, host := newClock()
	clock.Steer(25, 0, 0)
	var meter steadyclock.DriftMeter
	meter.Observe(clock.Read())
	for second := 1; second <= 30; second++ {
		host.Sleep(time.Second)
		var want time.Duration
		switch second {
		case 7:
			want = -2 * time.Second
		case 13:
			want = 8 * time.Hour
		case 20:
			clock.Jump(time.Second)
		}
		host.StepWall(want)
		if ppm, step := meter.Observe(clock.Read()); ppm != 25 || step != want {
			t.Errorf("second %d: %v ppm and a step of %v; want 25 and %v", second, ppm, step, want)
		}
	}
}
