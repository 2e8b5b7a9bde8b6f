package nettime_test

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/clocks"
	"github.com/fgtime/fgtime/internal/group"
	"github.com/fgtime/fgtime/internal/nettime"
	"github.com/fgtime/fgtime/internal/part/parttest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/timemanager"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, settings ...string) *parttest.Session {
	t.Helper()
	s, err := parttest.Start(t, nil, append(settings, "/sim/time/sync/wait-sec=100", "/sim/time/grid/wait=eco"), nettime.Declare)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func value(t *testing.T, s *parttest.Session, path string) props.Value {
	s.Poll()
	n, err := s.Tree.Make(path)
	if err != nil {
		t.Fatal(err)
	}
	return n.Value()
}

func awaitSize(t *testing.T, s *parttest.Session, size int64) {
	rig.Eventually(t, "the group's size", func() bool { return value(t, s, nettime.GroupPath+"/size").Int() == size })
}

func TestFoundersSettingsReachAJoinerAndClosingLeavesNothingRunning(t *testing.T) {
	a := start(t, nettime.GroupAddress+"=0", clocks.SpeedUp+"=0", nettime.SyncPath+"/serve-address=0")
	a.Frame()
	awaitSize(t, a, 1)
	b := start(t, nettime.GroupJoin+"="+value(t, a, nettime.GroupPath+"/member/address").String())
	if f := b.Frame(); !f.Paused || f.Sim != 0 {
		t.Errorf("the joiner began at %v s, paused %v", f.Sim, f.Paused)
	}
	rig.Eventually(t, "a speed-up of 0 and no pause", func() bool {
		return value(t, b, clocks.SpeedUp).Float() == 0 && !value(t, b, clocks.Freeze).Bool()
	})
	b.Set(clocks.SingleStep, "6")
	rig.Eventually(t, "six steps", func() bool { return a.Frame().Sim == 0.05 })
	b.Set(clocks.SpeedUp, "3")
	rig.Eventually(t, "the speed-up", func() bool { f := a.Frame(); return !f.Paused && f.Speed == 3*timemanager.RealTime })
	awaitSize(t, a, 2)
	if err := b.Close(); err != nil {
		t.Error(err)
	}
	awaitSize(t, a, 1)
}

func TestWritesBeyondTheQueueAreRefusedAndNotLost(t *testing.T) {
	s := start(t, nettime.GroupAddress+"=0", clocks.Freeze+"=true")
	var taken int
	var err error
	for ; taken <= group.MaxWrites; taken++ {
		if err = s.Tree.Set(clocks.SingleStep, props.Of(1)); err != nil {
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
	s, err := parttest.Start(t, host, nil, nettime.Declare)
	if err != nil {
		t.Fatal(err)
	}
	s.Frame()
	host.StepWall(time.Hour)
	s.Set(nettime.SyncPath+"/resync", "true")
	if f := s.Frame(); !f.Resync || f.Drift != 0 || f.Steps != 2 || value(t, s, nettime.SyncPath+"/state").String() != "free" {
		t.Errorf("got %+v", f)
	}
}
