package wiring_test

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/timemanager"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, settings ...string) *featuretest.Session {
	t.Helper()
	s, err := featuretest.Start(t, nil, append(settings, "/sim/time/sync/wait-sec=100", "/sim/time/grid/wait=eco"), wiring.Declare)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func value(t *testing.T, s *featuretest.Session, path string) props.Value {
	s.Poll()
	n, err := s.Tree.Make(path)
	if err != nil {
		t.Fatal(err)
	}
	return n.Value()
}

func awaitSize(t *testing.T, s *featuretest.Session, size int64) {
	rig.Eventually(t, "the group's size", func() bool { return value(t, s, wiring.GroupPath+"/size").Int() == size })
}

func TestFoundersSettingsReachAJoinerAndClosingLeavesNothingRunning(t *testing.T) {
	short.Skip(t)
	a := start(t, wiring.GroupAddress+"=0", clockprops.SpeedUp+"=0", wiring.SyncPath+"/serve-address=0")
	a.Frame()
	awaitSize(t, a, 1)
	b := start(t, wiring.GroupJoin+"="+value(t, a, wiring.GroupPath+"/member/address").String())
	if f := b.Frame(); !f.Paused || f.Sim != 0 {
		t.Errorf("the joiner began at %v s, paused %v", f.Sim, f.Paused)
	}
	rig.Eventually(t, "a speed-up of 0 and no pause", func() bool {
		return value(t, b, clockprops.SpeedUp).Float() == 0 && !value(t, b, clockprops.Freeze).Bool()
	})
	b.Set(clockprops.SingleStep, "6")
	rig.Eventually(t, "six steps", func() bool { return a.Frame().Sim == 0.05 })
	b.Set(clockprops.SpeedUp, "3")
	rig.Eventually(t, "the speed-up", func() bool { f := a.Frame(); return !f.Paused && f.Speed == 3*timemanager.RealTime })
	awaitSize(t, a, 2)
	if err := b.Close(); err != nil {
		t.Error(err)
	}
	awaitSize(t, a, 1)
}

func TestWritesBeyondTheQueueAreRefusedAndNotLost(t *testing.T) {
	short.Skip(t)
	s := start(t, wiring.GroupAddress+"=0", clockprops.Freeze+"=true")
	var taken int
	var err error
	for ; taken <= group.MaxWrites; taken++ {
		if err = s.Tree.Set(clockprops.SingleStep, props.Of(1)); err != nil {
			break
		}
	}
	if err == nil || !strings.Contains(err.Error(), "waiting for the group") {
		t.Fatalf("after %d writes: %v", taken, err)
	}
	rig.Eventually(t, "every step", func() bool { return int(s.Frame().GameTick) == taken })
}

func TestResyncOfAFreeClockGoesToTheSystemClock(t *testing.T) {
	host := scripted.New(time.Unix(1e9, 0))
	s, err := featuretest.Start(t, host, nil, wiring.Declare)
	if err != nil {
		t.Fatal(err)
	}
	s.Frame()
	host.StepWall(time.Hour)
	s.Set(wiring.SyncPath+"/resync", "true")
	if f := s.Frame(); !f.Resync || f.Drift != 0 || f.Steps != 2 || value(t, s, wiring.SyncPath+"/state").String() != "free" {
		t.Errorf("got %+v", f)
	}
}
