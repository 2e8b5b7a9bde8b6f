package wiring_test

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/share"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/timemanager"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func declare(tree *props.Tree) feature.Start {
	sim, monitor := conductor.Declare(tree), health.Declare(tree)
	rule, wire := wiring.Declare(tree, sim, monitor, share.Declare(tree))
	return func(ctx context.Context, env *feature.Env) error {
		if err := rule(); err != nil {
			return feature.BadInput(err)
		}
		if err := wire(ctx, env); err != nil {
			return err
		}
		return sim.Start(ctx, env)
	}
}

func start(t *testing.T, settings ...string) *featuretest.Session {
	t.Helper()
	s, err := featuretest.Start(t, nil, append(settings, "/sim/time/sync/wait-sec=100", "/sim/time/grid/wait=eco"), declare)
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

func TestAFloodOfStepsIsRefusedOrCountsButIsNeverLost(t *testing.T) {
	short.Skip(t)
	s := start(t, wiring.GroupAddress+"=0", clockprops.Freeze+"=true")
	s.Frame()
	taken := 0
	for range 5 * conductor.MaxOrders {
		err := s.Tree.Set(clockprops.SingleStep, props.Of(1))
		if err == nil {
			taken++
		} else if !strings.Contains(err.Error(), "commands are waiting already") {
			t.Fatalf("after %d writes: %v", taken, err)
		}
	}
	rig.Eventually(t, "every step", func() bool { return int(s.Frame().GameTick) == taken })
}

func TestAFounderThatIsStillLoadingCanBeJoinedAndHoldsSimTime(t *testing.T) {
	short.Skip(t)
	a := start(t, wiring.GroupAddress+"=0", wiring.GroupPath+"/name=a", clockprops.SpeedUp+"=2")
	a.Poll()
	address := regexp.MustCompile(`"address":"([^"]+)"`).FindStringSubmatch(a.Logged())[1]
	b := start(t, wiring.GroupJoin+"="+address)
	rig.Eventually(t, "the holder", func() bool {
		b.Frame()
		return value(t, b, conductor.WaitingPath).String() == "the first frame on a"
	})
	if f := a.Frame(); f.Sim != 0 || b.Frame().Sim != 0 {
		t.Errorf("the founder began at %v s", f.Sim)
	}
	rig.Eventually(t, "the founder's speed", func() bool { f := b.Frame(); return !f.Paused && f.Speed == 2*timemanager.RealTime })
}

func TestResyncOfAFreeClockGoesToTheSystemClock(t *testing.T) {
	host := scripted.New(time.Unix(1e9, 0))
	s, err := featuretest.Start(t, host, nil, declare)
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
