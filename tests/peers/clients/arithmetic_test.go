//go:build peers && linux

package clients_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/core/clockpage"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// newPage returns the path of a page that the test writes.
func newPage(t *testing.T) (path string, write func(*clockpage.Snapshot)) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "page")
	file, err := clockpage.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return path, func(s *clockpage.Snapshot) {
		if err := file.Write(s); err != nil {
			t.Error(err)
		}
	}
}

// plainSnapshot is a running session at 120 Hz, whose sim time is 0 at host time 1e9.
func plainSnapshot() clockpage.Snapshot {
	s := clockpage.Snapshot{
		Course:     clockpage.Course{Clock: clockpage.Monotonic, Host: 1e9, Steady: 1.8e18, Rate: 1e9},
		ValidUntil: math.MaxInt64, Resyncs: 1, RateNum: 120, RateDen: 1, Stride: 2, Count: 1,
	}
	s.Segments[0] = clockpage.Segment{From: 1.8e9 * 120, Speed: timemanager.RealTime, Limit: math.MaxInt64}
	return s
}

func drawSnapshot(t *rapid.T) (s clockpage.Snapshot, host int64) {
	draw := func(least, most int64) int64 { return rapid.Int64Range(least, most).Draw(t, "") }
	const day, year = 86400e9, 365 * 86400e9
	s.Course = clockpage.Course{
		Clock: clockpage.HostClock(draw(1, 2)), Host: draw(1e9, 10*year), Steady: steadyclock.Instant(draw(8e17, 4e18)),
		SlewFor: time.Duration(draw(0, 100e9)), SlewRate: draw(0.89e9, 1.11e9), Rate: draw(0.89e9, 1.11e9),
	}
	host = s.Host + rapid.OneOf(rapid.Int64Range(-1000, 2e9), rapid.Int64Range(0, 20*day)).Draw(t, "passed")
	s.ValidUntil, s.Sync, s.BoundGrowth = host, draw(0, 5), draw(0, 1e6)
	s.Bound = rapid.SampledFrom([]time.Duration{0, 12345, clockpage.UnknownBound}).Draw(t, "bound")
	s.RateNum, s.RateDen = proptest.ModelRate().Draw(t, "rate").Fraction()
	s.Offset, s.Stride, s.Count = time.Duration(draw(-1e9, 1e9)), draw(1, 100), draw(1, clockpage.MaxSegments)
	from := s.Grid().TickAt(s.Steady) - steadyclock.Tick(draw(0, 1000))
	for i := range s.Count {
		at := timemanager.Position{Steps: draw(0, 1e9), Billionths: draw(0, 1e9-1)}
		s.Segments[i] = clockpage.Segment{
			From: from, Run: draw(0, 1e6), At: at, Speed: timemanager.Speed(draw(0, 1000e9)), Paused: draw(0, 4) / 4,
			Limit: []int64{1 << 50, at.Steps + draw(0, 3000)}[draw(0, 1)], PausesAtLimit: draw(0, 1),
			Epoch: steadyclock.Instant(draw(-2e18, 4e18)),
		}
		from += steadyclock.Tick(draw(0, 500))
	}
	if draw(0, 1) == 1 {
		// Rounding matters most within a nanosecond of a tick.
		s.Steady += s.Grid().Instant(s.At(host).Tick) - s.SteadyAt(host) + steadyclock.Instant(draw(-1, 1))
	}
	return s, host
}

// expected is the readers' answer, by Go's arithmetic.
func expected(s *clockpage.Snapshot, host, stride int64) string {
	t := s.At(host)
	paused := map[bool]int{true: 1}[t.Paused]
	return fmt.Sprintf("%d %d %d %d %d %d %.9f %d %s %d %d %d", t.Steady, t.Tick, s.Grid().Instant(t.Tick), t.Sim,
		t.Date, t.Run, t.Speed.Float(), paused, clockpage.SyncStates[s.Sync], t.Bound, s.Resyncs, stride)
}

func TestReadersComputeWhatGoDoes(t *testing.T) {
	inEachLanguage(t, "reader", func(t *testing.T, command ...string) {
		path, write := newPage(t)
		reader := talkTo(t, command, path)
		var resyncs int64
		proptest.Check(t, func(t *rapid.T) {
			for range 20 {
				s, host := drawSnapshot(t)
				resyncs++
				s.Resyncs = resyncs
				write(&s)
				wanted, _ := steadyclock.NewRate(rapid.Int64Range(0, 50_000).Draw(t, "centihertz"), 100)
				stride := s.Stride
				if !wanted.IsZero() {
					stride = int64(throttle.Snap(s.Grid().Rate, wanted))
				}
				if got, want := reader.ask("at", host, wanted.Float()), expected(&s, host, stride); got != want {
					t.Fatalf("\n got %s\nwant %s\nfrom %+v", got, want, s)
				}
			}
		})
	})
}

func TestReadersHoldWhereANewSnapshotStartsBehind(t *testing.T) {
	inEachLanguage(t, "reader", func(t *testing.T, command ...string) {
		path, write := newPage(t)
		reader, s := talkTo(t, command, path), plainSnapshot()
		check := func(what string, host, steady, sim int64) {
			t.Helper()
			write(&s)
			got := parse(t, reader.ask("at", host, 0))
			if got.steady != 1.8e18+steady || got.sim != sim {
				t.Errorf("%s: got %+v, want steady time %d and sim time %d", what, got, steady, sim)
			}
		}
		check("at first", 2e9, 1e9, 1e9)
		s.Steady -= 500
		check("steered", 2e9+100, 1e9, 1e9)
		s.Segments[0].Limit = 60
		check("held in the past", 3e9+500, 2e9, 1e9)
		s.Segments[0].Run++
		check("in a new run", 4e9+500, 3e9, 0.5e9)
		s.Resyncs, s.Steady = 2, 1.8e18-2.5e9
		check("after a resync", 4e9+600, 0.5e9+600, 0.5e9)
	})
}

func TestReadersNeverSeeATornSnapshot(t *testing.T) {
	inEachLanguage(t, "reader", func(t *testing.T, command ...string) {
		path, write := newPage(t)
		s := plainSnapshot()
		s.Count = clockpage.MaxSegments
		next := func() {
			s.Resyncs++
			s.Bound = time.Duration(s.Resyncs)
			s.Segments[s.Count-1] = clockpage.Segment{Run: s.Resyncs, Paused: 1, Epoch: steadyclock.Instant(s.Resyncs)}
			write(&s)
		}
		next()
		ctx, stop := context.WithCancel(t.Context())
		var writer sync.WaitGroup
		defer writer.Wait()
		defer stop()
		writer.Go(func() {
			for ctx.Err() == nil {
				next()
			}
		})
		if torn := talkTo(t, command, path).ask("hammer", 2000); torn != "0" {
			t.Errorf("%s readings were torn", torn)
		}
	})
}

func TestReadersNameWhatIsWrongWithAPage(t *testing.T) {
	inEachLanguage(t, "reader", func(t *testing.T, command ...string) {
		path, write := newPage(t)
		blank, _ := os.ReadFile(path)
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := unix.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
		for file, want := range map[string]string{
			path: "starting", path + ".none": "missing", pipe: "not-a-page", t.TempDir(): "not-a-page",
			rig.File(t, "empty", ""): "not-a-page", rig.File(t, "cut", string(blank[:200])): "not-a-page",
			rig.File(t, "text", strings.Repeat("text\n", 2000)):      "not-a-page",
			rig.File(t, "newer", "FGTIMEPG\x02"+string(blank[8+1:])): "version",
		} {
			if got := talkTo(t, command, file).ask("now"); got != want {
				t.Errorf("%s gave %s, want %s", file, got, want)
			}
		}
		if got := talkTo(t, command).ask("now"); got != "missing" {
			t.Errorf("no path gave %s", got)
		}

		reader := talkTo(t, command, path)
		for want, change := range map[string]func(*clockpage.Snapshot){
			"bad-page no rate":    func(s *clockpage.Snapshot) { s.RateNum = 0 },
			"bad-page segments":   func(s *clockpage.Snapshot) { s.Count = 9 },
			"ended":               func(s *clockpage.Snapshot) { s.Ended = 1 },
			"stale":               func(s *clockpage.Snapshot) { s.ValidUntil = 2e9 - 1 },
			"stale before a boot": func(s *clockpage.Snapshot) { s.Host = 3e9 },
		} {
			s := plainSnapshot()
			change(&s)
			write(&s)
			if got := reader.ask("at", int64(2e9), 0); got != strings.Fields(want)[0] {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		if got := reader.ask("frame", -1); got != "rate" {
			t.Errorf("a negative rate gave %s", got)
		}
	})
}
