package stepper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// A disk takes nothing while it is stalled, and fails every write while it is full.
type disk struct {
	mu      sync.Mutex
	text    bytes.Buffer
	stalled chan struct{}
	full    bool
}

func (d *disk) Write(p []byte) (int, error) {
	if d.stalled != nil {
		<-d.stalled
	}
	if d.full {
		return 0, errors.New("no space left")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.text.Write(p)
}

// rows returns the lines after the header.
func (d *disk) rows() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Fields(d.text.String())[1:]
}

// recorded returns a bench that writes CSV rows of /a and /own to a disk.
func recorded(t *testing.T, to *disk, settings ...string) *bench {
	t.Helper()
	b := &bench{t: t}
	declare := func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
		f, records := Declare(tree, sim), record.Declare(tree)
		f.Record(records)
		return func(ctx context.Context, env *feature.Env) (err error) {
			// An output has a queue only on a real clock. Frames stay on the scripted one.
			env.Stdout, env.Clock = to, steadyclock.New(steadyclock.Config{})
			if err := records.Start(ctx, env); err != nil {
				return err
			}
			if b.stepper, err = f.Open(env, true); err != nil {
				return err
			}
			return f.Start(ctx, env)
		}
	}
	for _, setting := range []string{"out-steps=-", "format=csv", "property[0]=/a", "property[1]=/own"} {
		settings = append(settings, "/sim/time/record/"+setting)
	}
	var err error
	b.Session, err = featuretest.Start(t, scripted.New(time.Unix(1_800_000_000, 0)),
		append(settings, "/sim/model-hz=100", "/sim/frame-rate-throttle-hz=50"), featuretest.Conducted(declare))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) close() error {
	b.leave()
	return b.Close()
}

func TestEachStepHasARowWithTheValuesAfterIt(t *testing.T) {
	d := &disk{}
	b := recorded(t, d)
	a := b.join(Role{Name: "a", Period: 2})
	for range 3 {
		b.Frame()
		settle(a)
	}
	b.Set("/sim/time/control/command", "reset")
	for range 2 {
		b.Frame()
		settle(a)
	}
	want(t, "the error", b.close(), nil)
	wantAll(t, "the rows", slices.Concat(d.rows()[:5], d.rows()[len(d.rows())-3:]),
		"0,0,0,,,1", "0,1,0.01,,,1", "0,2,0.02,1,,1", "0,3,0.03,1,,1", "0,4,0.04,2,,1",
		"1,0,0,,,1", "1,1,0.01,,,1", "1,2,0.02,1,,1")
}

func TestRowsTakeAProgramsValuesAfterItsWork(t *testing.T) {
	d := &disk{}
	b := recorded(t, d)
	a := b.join(Role{Name: "a"})
	for frame := range 3 {
		if _, err := b.TM.Next(t.Context()); err != nil {
			t.Fatal(err)
		}
		settle(a) // The participant is quicker than the program.
		b.Set("/own", fmt.Sprint(10*frame))
		b.WorkDone()
	}
	want(t, "the error", b.close(), nil)
	wantAll(t, "the rows", d.rows(),
		"0,0,0,,0,1", "0,1,0.01,1,10,1", "0,2,0.02,2,10,1", "0,3,0.03,3,20,1", "0,4,0.04,4,20,1")
}

// bulky makes each row so long that a few thousand fill the output's queue.
var bulky = "string:/own=" + strings.Repeat("x", 1000)

func TestASlowDiskHoldsSimTimeAndLosesNoRow(t *testing.T) {
	const steps = 12_000
	for _, pace := range []string{"fast=true", "late=hold"} {
		synctest.Test(t, func(t *testing.T) {
			d := &disk{stalled: make(chan struct{})}
			b := recorded(t, d, Root+pace, Root+fmt.Sprint("end-after-steps=", steps), "/sim/speed-up=50", bulky)
			a := b.join(Role{Name: "a"})
			run := func() (steps int) {
				for range 200 {
					steps += b.frames(1)
					settle(a)
					synctest.Wait()
				}
				return steps
			}
			run()
			want(t, "the steps while stalled", run(), 0)
			want(t, "a held run is short of its end", len(a.steps) < steps, true)
			b.Poll()
			want(t, "the holder", b.Tree.Get(Root+"waiting-for").String(), "the output -")
			want(t, "the session has stopped", b.Stopped().Err() != nil, false)
			close(d.stalled)
			run()
			want(t, "the session has stopped", b.Stopped().Err() != nil, true)
			want(t, "the error", b.close(), nil)
			want(t, "the rows", len(d.rows()), 1+steps)
			for i, row := range d.rows()[1:] {
				want(t, "a row", strings.Split(row, ",")[3], fmt.Sprint(i+1))
			}
		})
	}
}

func TestUnderGoASlowDiskLosesRowsAndSaysHowMany(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &disk{stalled: make(chan struct{})}
		b := recorded(t, d, Root+"late=go", "/sim/speed-up=50", bulky)
		want(t, "the steps", b.frames(101), 10_000)
		close(d.stalled)
		err := b.close()
		want(t, "the error", fmt.Sprint(err),
			fmt.Sprintf("output -: %d records were lost while the output was full or stalled", 10_001-len(d.rows())))
	})
}

func TestAFullDiskEndsARunOfSetLength(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The disk is stalled at first, so that its write fails between two frames and never during one.
		d := &disk{stalled: make(chan struct{}), full: true}
		b := recorded(t, d, Root+"late=hold", Root+"end-after-steps=1000")
		b.Frame()
		b.Frame()
		want(t, "the session has stopped before a write failed", b.Stopped().Err() != nil, false)
		close(d.stalled)
		synctest.Wait()
		b.Frame()
		want(t, "the session has stopped", b.Stopped().Err() != nil, true)
		want(t, "the error", fmt.Sprint(b.close()), "output -: 5 records were lost: no space left")
	})
}

func TestEndRunStopsEveryoneAtThatPeriodsEnd(t *testing.T) {
	for _, pace := range []string{"fast=true", "late=hold"} {
		d := &disk{}
		b := recorded(t, d, Root+pace)
		a, other := b.join(Role{Name: "a", Period: 3}), b.join(Role{Name: "b"})
		a.during = func() {
			if a.last.Step == 30 {
				a.EndRun()
			}
		}
		for frame := 0; frame < 100 && b.Stopped().Err() == nil; frame++ {
			b.Frame()
			settle(other, a)
			for !b.stepper.rows.Written() && b.stepper.idle() {
				time.Sleep(time.Millisecond)
			}
		}
		want(t, "the session has stopped", b.Stopped().Err() != nil, true)
		want(t, "the error", b.close(), nil)
		wantAll(t, "the steps of each, and the rows", []int{len(a.steps), len(other.steps), len(d.rows())}, 11, 33, 34)
	}
}

func TestGrantsComeAheadOnlyFlatOutWhenNothingIsCoupled(t *testing.T) {
	ahead := func(others int, settings ...string) (most int64) {
		b := newBench(t, append(settings, "/sim/speed-up=20")...)
		a := b.join(Role{Name: "a"}, "in")
		for range others {
			b.join(Role{Name: "b"})
		}
		for range 4 {
			b.Frame()
			for busy := true; busy; busy = a.act() {
				settle(b.actors[1:]...)
				most = max(most, a.last.Ahead)
				want(t, "a grant ahead is due", a.last.Step+a.last.Ahead < max(b.stepper.due, 1), true)
			}
		}
		return most
	}
	const fast = Root + "fast=true"
	want(t, "alone", ahead(0, fast, Root+"connect=/a=/out") > 10, true)
	want(t, "in real time", ahead(0), 0)
	want(t, "with another participant", ahead(1, fast), 0)
	want(t, "with a connection to an input", ahead(0, fast, Root+"connect=/a=/in"), 0)
}

func TestUnderGoTheRowsFromALateStepOnAreMarkedAndCounted(t *testing.T) {
	d := &disk{}
	b := recorded(t, d, Root+"late=go")
	a := b.join(Role{Name: "a"})
	b.run(2)
	b.frames(2)
	settle(a)
	b.reset()
	want(t, "the error", b.close(), nil)
	wantAll(t, "the rows", d.rows(), "0,0,0,,,1", "0,1,0.01,1,,1", "0,2,0.02,2,,1",
		"0,3,0.03,2,,0", "0,4,0.04,2,,0", "0,5,0.05,2,,0", "0,6,0.06,2,,0", "1,0,0,,,1")
	want(t, "the count", b.Tree.Get(InexactPath).Int(), 4)
}

func TestRowsWithoutALostModelAreNotExact(t *testing.T) {
	d := &disk{}
	b := recorded(t, d)
	a := b.join(Role{Name: "a"})
	b.run(2)
	a.crash()
	b.run(3)
	b.Set(conductor.CommandPath, "resume --without a")
	b.run(3)
	want(t, "the error", b.close(), nil)
	wantAll(t, "the rows", d.rows()[2:4], "0,2,0.02,2,,1", "0,3,0.03,2,,0")
}

func TestAFolderIsRecordedInOrderOfName(t *testing.T) {
	d := &disk{}
	b := recorded(t, d, "/own/z=1", "/own/wheel[10]=2", "/own/wheel[2]=3", "/own/body/v=4")
	b.run(1)
	want(t, "the error", b.close(), nil)
	wantAll(t, "the lines", strings.Fields(d.text.String()),
		"run,step,sim_sec,/a,/own/body/v,/own/wheel[2],/own/wheel[10],/own/z,exact", "0,0,0,,4,3,2,1,1")
}
