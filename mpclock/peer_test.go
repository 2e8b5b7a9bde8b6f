package mpclock_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/steadyclock"
)

// ours reads as many seconds as at is given.
var ours = mpclock.Clock{Epoch: steadyclock.Instant(20_000 * 24 * time.Hour)}

func at(seconds float64) steadyclock.Instant {
	return ours.Epoch.Add(time.Duration(math.Round(seconds * 1e9)))
}

// hear feeds a 10 Hz sender whose clock is ahead by lead, and returns the verdicts.
func hear(p *mpclock.Peer, from float64, packets int, lead, delay float64) (verdicts []mpclock.Verdict) {
	for i := range packets {
		sent := from + float64(i)/10
		_, v := p.Observe(mpclock.Time(sent+lead), at(sent+delay))
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-5) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestRealTimeFollowsFlightGearsRule(t *testing.T) {
	for _, c := range []struct {
		name              string
		lead, delay, show float64
		realTime          bool
	}{
		{"loopback", 0, 0.001, 0, true},
		{"200 ms away", 0, 0.2, 0, true},
		{"two hours ahead", 7200, 0.01, 7200, true},
		{"started yesterday", 86400, 0.01, 86400, true},
		{"Unix time", 20_000 * 86400, 0.01, 20_000 * 86400, true},
		{"400 ms away", 0, 0.4, -0.4, false},
		{"unrelated epoch", -900, 0.01, -900.01, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			var p mpclock.Peer
			hear(&p, 1000, 20, c.lead, c.delay)
			e := p.Estimate(ours, at(1003))
			if e.RealTime != c.realTime {
				t.Errorf("real time is %v", e.RealTime)
			}
			near(t, "shown time", float64(e.Show), 1003+c.show)
			near(t, "offset", e.Offset.Seconds(), c.lead-c.delay)
			near(t, "lag", e.Lag.Seconds(), math.Remainder(c.delay-c.lead, 3600))
			near(t, "rate", e.PacketRate, 10)
		})
	}
}

func TestReorderingDuplicatesAndStrays(t *testing.T) {
	var p mpclock.Peer
	for i, c := range []struct {
		stamp mpclock.Time
		want  mpclock.Verdict
	}{
		{10, mpclock.Restart}, {10.2, mpclock.Newest}, {10.1, mpclock.Reordered}, {10.1, mpclock.Discard},
		{500, mpclock.Discard}, {3, mpclock.Discard}, {900, mpclock.Discard}, {1e300, mpclock.Discard},
		{mpclock.Time(math.NaN()), mpclock.Discard}, {10.9, mpclock.Newest},
	} {
		if _, got := p.Observe(c.stamp, at(10+float64(i)/10)); got != c.want {
			t.Errorf("packet %d: verdict %v, want %v", i, got, c.want)
		}
	}
}

func TestRestartIsBelievedAfterThreePackets(t *testing.T) {
	for _, lead := range []float64{-500, -2, 2, 500} {
		var p mpclock.Peer
		hear(&p, 1000, 50, 0, 0)
		p.Estimate(ours, at(1005))
		want := []mpclock.Verdict{mpclock.Discard, mpclock.Discard, mpclock.Restart, mpclock.Newest}
		if got := hear(&p, 1005, 4, lead, 0); !slices.Equal(got, want) {
			t.Errorf("lead %v: verdicts %v, want %v", lead, got, want)
		}
		near(t, "shown time", float64(p.Estimate(ours, at(1006)).Show), 1006+lead)
	}
}

func TestBurstAfterAnOutageIsNoRestart(t *testing.T) {
	var p mpclock.Peer
	hear(&p, 1000, 20, 0, 0)
	for i := range 30 {
		if _, v := p.Observe(mpclock.Time(1002+float64(i)/10), at(1005)); v != mpclock.Newest {
			t.Fatalf("packet %d: verdict %v", i, v)
		}
		if !p.Estimate(ours, at(1005)).RealTime {
			t.Fatalf("packet %d ended real time", i)
		}
	}
}

func TestStampsThatWrapAtMidnightGoOn(t *testing.T) {
	var p mpclock.Peer
	hear(&p, 86398, 19, 0, 0)
	stamp, v := p.Observe(0, at(86400))
	if stamp != 86400 || v != mpclock.Newest {
		t.Errorf("after midnight: %v, verdict %v", stamp, v)
	}
	stamp, v = p.Observe(86399.9, at(86400.01))
	if stamp != 86399.9 || v != mpclock.Reordered {
		t.Errorf("overtaken at midnight: %v, verdict %v", stamp, v)
	}
}

func TestOurOwnOffsetBringsAPeerIntoRealTime(t *testing.T) {
	var p mpclock.Peer
	hear(&p, 1000, 20, 123.456, 0)
	moved := ours
	moved.Offset = p.Estimate(ours, at(1002)).Offset
	e := p.Estimate(moved, at(1002.1))
	if !e.RealTime {
		t.Error("not in real time")
	}
	near(t, "offset", e.Offset.Seconds(), 0)
	near(t, "shown time", float64(e.Show), 1002.1+123.456)
}

func TestShownTimeIsSmoothUnderJitterAndDrift(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		lead := rapid.SampledFrom([]float64{-700, -0.31, 0.29, 0.36, 42}).Draw(t, "lead")
		drift := rapid.Float64Range(-1e-3, 1e-3).Draw(t, "drift")
		jitter := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var p mpclock.Peer
		var last mpclock.Estimate
		for i := range 300 {
			now := 1000 + float64(i)/10
			theirs := now + lead + drift*(now-1000)
			p.Observe(mpclock.Time(theirs-0.08*jitter.Float64()), at(now))
			e := p.Estimate(ours, at(now))
			if step := float64(e.Show - last.Show); i > 0 && math.Abs(step-0.1) > 0.0101 {
				t.Fatalf("shown time moved by %v in 0.1 s", step)
			}
			if miss := e.Offset.Seconds() - (theirs - now); i > 50 && math.Abs(miss) > 0.03 {
				t.Fatalf("the offset is %v s wrong", miss)
			}
			last = e
		}
	})
}
