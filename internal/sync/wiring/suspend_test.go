package wiring_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
)

// A steppedHost is this machine, with a wall clock that the test can move.
type steppedHost struct {
	steadyclock.Host
	ahead atomic.Int64
}

func (h *steppedHost) Now() (steadyclock.Wall, steadyclock.Mono) {
	wall, mono := h.Host.Now()
	return wall + steadyclock.Wall(h.ahead.Load()), mono
}

func TestASuspendShowsOnTheNextFrameAndIsMeasuredAtOnce(t *testing.T) {
	short.Skip(t)
	const slept = 600 * time.Second
	server := start(t, wiring.SyncPath+"/serve-address=0")
	laptop := &steppedHost{Host: server.Clock.Host()}
	s, err := featuretest.Start(t, laptop, []string{
		wiring.SyncPath + "/ntp=" + server.Addr("ntp").String(), wiring.SyncPath + "/wait-sec=100",
	}, declare)
	if err != nil {
		t.Fatal(err)
	}
	s.Poll()
	if got := s.Standing(); got.Sync != "locked" {
		t.Fatalf("at the start: %+v", got)
	}

	// The server's time and the laptop's wall clock go on, while the laptop's monotonic clock stands.
	server.Clock.Jump(slept)
	laptop.ahead.Add(int64(slept))
	if got := s.Standing(); got.Sync != feature.SyncHoldover || got.ErrorBound < slept {
		t.Errorf("on waking: %+v", got)
	}
	rig.Eventually(t, "the gap to be measured", func() bool {
		return value(t, s, wiring.SyncPath+"/state").String() == "too-far"
	})
	if got := s.Standing(); got.ErrorBound.Round(10*time.Second) != slept {
		t.Errorf("after the measurement: %+v", got)
	}
}

func TestAFollowerWhoseWallClockIsSetAsksItsReferenceAndStaysInTheGroup(t *testing.T) {
	short.Skip(t)
	reference := start(t, wiring.GroupAddress+"=0")
	reference.Frame()
	awaitSize(t, reference, 1)
	host := &steppedHost{Host: reference.Clock.Host()}
	s, err := featuretest.Start(t, host, []string{
		wiring.GroupJoin + "=" + reference.Addr("group").String(), wiring.SyncPath + "/wait-sec=100",
	}, declare)
	if err != nil {
		t.Fatal(err)
	}
	s.Frame()
	awaitSize(t, s, 2)

	host.ahead.Add(int64(-time.Hour))
	if got := s.Standing(); got.Sync != feature.SyncHoldover || got.ErrorBound < time.Hour {
		t.Errorf("after the step: %+v", got)
	}
	rig.Eventually(t, "the bound to narrow", func() bool {
		s.Poll()
		return s.Standing().Sync == "locked" && s.Standing().ErrorBound < time.Second
	})
	if f := s.Frame(); f.Resync {
		t.Error("the steady clock jumped")
	}
	awaitSize(t, s, 2)
}
