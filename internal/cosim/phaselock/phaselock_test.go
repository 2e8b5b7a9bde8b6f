package phaselock

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// A bench is a session on a scripted clock, and a flawless source for its lock.
type bench struct {
	*featuretest.Session
	arrive      func(steadyclock.Instant)
	due, period float64 // seconds since the epoch
	polled      steadyclock.Instant
}

func newBench(t *testing.T, hz, phase float64, settings ...string) *bench {
	t.Helper()
	var lock *Lock
	b := &bench{due: phase, period: 1 / hz}
	var err error
	b.Session, err = featuretest.Start(t, scripted.New(epoch.Time()), append(settings, root+"listen=5500"),
		func(tree *props.Tree) feature.Start { lock = Declare(tree); return b.sharing(lock) })
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// run returns the least and the most by which the frames of that many seconds followed a packet.
func (b *bench) run(seconds float64) (least, most time.Duration) {
	least = time.Hour
	for end := b.Clock.Now().Add(units.FromSeconds(seconds)); b.Clock.Now() < end; {
		f := b.Frame()
		for ; epoch.Add(units.FromSeconds(b.due)) <= f.Instant; b.due += b.period {
			b.arrive(epoch.Add(units.FromSeconds(b.due)))
		}
		lead := f.Instant.Sub(epoch.Add(units.FromSeconds(b.due - b.period)))
		least, most = min(least, lead), max(most, lead)
		if f.Instant.Sub(b.polled) >= feature.PollPeriod {
			b.polled = f.Instant
			b.Poll()
		}
	}
	return least, most
}

func (b *bench) get(name string) props.Value { return b.Tree.Get(root + name) }

func TestFramesStartTheMarginAfterThePackets(t *testing.T) {
	for _, phase := range []float64{0.0001, 0.0043, 0.0091, 0.0165} {
		b := newBench(t, 60, phase)
		b.run(1)
		if least, most := b.run(1); least < 998*time.Microsecond || most > 1002*time.Microsecond {
			t.Errorf("phase %v: frames follow by %v to %v", phase, least, most)
		}
		if b.get("state").String() != "locked" || math.Abs(b.get("phase-ms").Float()-phase*1e3) > 0.002 ||
			math.Abs(b.get("source-hz").Float()-60) > 1e-4 {
			t.Errorf("phase %v: %v at %v ms and %v Hz", phase, b.get("state"), b.get("phase-ms"), b.get("source-hz"))
		}
		b.Set(root+"margin-ms", "3")
		b.run(0.5)
		if least, most := b.run(1); least < 2998*time.Microsecond || most > 3002*time.Microsecond {
			t.Errorf("phase %v, a new margin: frames follow by %v to %v", phase, least, most)
		}
	}
}

func TestDriftIsFollowedPastTheEndOfTheOffsetsRange(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		b := newBench(t, 60/(1+sign*300e-6), 0.002, clockprops.FrameOffset+"="+props.Of(sign*985).String())
		b.run(2)
		if least, most := b.run(120); least < 940*time.Microsecond || most > 1060*time.Microsecond {
			t.Errorf("frames follow by %v to %v", least, most)
		}
		if slips := b.get("slips").Int(); slips < 1 || slips > 3 || math.Abs(b.get("drift-ppm").Float()-sign*300) > 1 {
			t.Errorf("%d slips at %v ppm", slips, b.get("drift-ppm"))
		}
	}
}

func TestAMisfitIsReportedAndMovesNothing(t *testing.T) {
	b := newBench(t, 50, 0.003)
	b.run(2)
	if b.get("state").String() != "misfit" || b.TM.Config().Offset != 0 ||
		!strings.Contains(b.Logged(), "packets at 50 Hz do not fit frames at 60 Hz") {
		t.Fatalf("%v with offset %v: %s", b.get("state"), b.TM.Config().Offset, b.Logged())
	}
	b.Set(clockprops.ModelHz, "100")
	b.run(1)
	if least, most := b.run(1); least < 998*time.Microsecond || most > 1002*time.Microsecond {
		t.Errorf("at 50 frames a second they follow by %v to %v", least, most)
	}
}

func TestSilenceKeepsTheOffset(t *testing.T) {
	b := newBench(t, 60, 0.003)
	b.run(2)
	b.due += 60
	b.run(2)
	if got := b.TM.Config().Offset; b.get("state").String() != "silent" || (got-4*time.Millisecond).Abs() > deadband {
		t.Errorf("%v with offset %v", b.get("state"), got)
	}
}

func (b *bench) sharing(lock *Lock) feature.Start {
	return func(ctx context.Context, env *feature.Env) error {
		if lock.Share("127.0.0.1:5501") != nil {
			return errors.New("it shares a port that is not its own")
		}
		b.arrive = lock.Share("0.0.0.0:5500")
		return lock.Start(ctx, env)
	}
}
