package phaselock

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	epoch = steadyclock.Instant(1_800_000_000 * time.Second)
	frame = 1.0 / 60
)

// A source is a periodic sender on a bad network. Its times are seconds since the epoch.
type source struct {
	estimator
	random               *rand.Rand
	due, period, clock   float64
	jitter, loss, stalls float64
}

func newSource(hz, phase float64) *source {
	return &source{random: rand.New(rand.NewPCG(1, 2)), due: phase, period: 1 / hz}
}

// run sends for that many seconds, measures ten times a second, and returns the last result.
func (s *source) run(seconds float64) (m measurement) {
	var arrival float64
	for range int(seconds * 10) {
		for s.clock += 0.1; s.due < s.clock; s.due += s.period {
			delay := s.jitter * s.random.NormFloat64()
			if s.random.Float64() < s.stalls {
				delay += 0.012 * s.random.Float64()
			}
			if s.random.Float64() >= s.loss {
				arrival = max(arrival, s.due+delay)
				s.observe(epoch.Add(units.FromSeconds(arrival)))
			}
		}
		m = s.measure(epoch.Add(units.FromSeconds(s.clock)), frame)
	}
	return m
}

// miss returns how far from the next packet the measurement expects one.
func (s *source) miss(m measurement) time.Duration {
	return m.lead(epoch.Add(units.FromSeconds(s.due)), 0).Abs()
}

func TestLocksWithin100MicrosecondsIn2Seconds(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		hz := rapid.SampledFrom([]float64{20, 30, 60, 120, 240}).Draw(t, "hz")
		s := newSource(hz*(1+rapid.Float64Range(-300e-6, 300e-6).Draw(t, "drift")),
			rapid.Float64Range(0, 0.05).Draw(t, "phase"))
		s.random = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s.jitter, s.loss, s.stalls = 40e-6, 0.1, 0.05
		if m := s.run(2); m.state != locked || s.miss(m) > 100*time.Microsecond {
			t.Fatalf("%+v misses by %v", m, s.miss(m))
		}
	})
}

func TestMeasuresJitterAndFollowsDrift(t *testing.T) {
	s := newSource(60/(1+200e-6), 0.003)
	s.jitter = 100e-6
	s.run(4)
	for range 30 {
		m := s.run(2)
		if m.state != locked || s.miss(m) > 100*time.Microsecond || math.Abs(m.drift-200e-6) > 40e-6 ||
			math.Abs(m.jitter-196e-6) > 50e-6 {
			t.Fatalf("at %.0f s, %+v misses by %v", s.clock, m, s.miss(m))
		}
	}
}

func TestLocksToASlowSourceAndThroughHeavyJitter(t *testing.T) {
	slow, rough := newSource(1, 0.123), newSource(60, 0.004)
	rough.jitter = 1e-3
	for _, s := range []*source{slow, rough} {
		if m := s.run(15); m.state != locked || s.miss(m) > 300*time.Microsecond {
			t.Errorf("%+v misses by %v", m, s.miss(m))
		}
	}
}

func TestReportsARateThatDoesNotFit(t *testing.T) {
	for _, hz := range []float64{25, 40, 50, 60000.0 / 1001, 61, 100, 1000} {
		s := newSource(hz, 0.001)
		s.jitter = 40e-6
		if m := s.run(2); m.state != misfit || math.Abs(m.period*hz-1) > 1e-4 {
			t.Errorf("%v Hz: %+v", hz, m)
		}
	}
}

func TestNeverLocksToRandomArrivals(t *testing.T) {
	s := newSource(6000, 0)
	s.loss, s.jitter = 0.99, 1e-3
	for range 200 {
		if m := s.run(0.1); m.state == locked || s.clock > 4 && m.state != irregular {
			t.Fatalf("at %.1f s: %+v", s.clock, m)
		}
	}
}

func TestFindsARestartedSourceAgain(t *testing.T) {
	for _, pause := range []float64{0.0005, 0.007, 0.305, 3.011} {
		s := newSource(60, 0.001)
		s.jitter = 20e-6
		s.run(5)
		s.due += pause
		if m := s.run(pause); pause > 1 && m.state != silent {
			t.Errorf("during the pause: %+v", m)
		}
		if m := s.run(0.6); m.state != locked || s.miss(m) > 100*time.Microsecond {
			t.Errorf("after %v s: %+v misses by %v", pause, m, s.miss(m))
		}
	}
}

func TestFloodIsBoundedAndNotLockedTo(t *testing.T) {
	var e estimator
	for range 5 * maxPackets {
		e.observe(epoch)
	}
	if m := e.measure(epoch, frame); m.state != irregular || len(e.arrivals) != maxPackets {
		t.Errorf("%+v from %d packets", m, len(e.arrivals))
	}
}
