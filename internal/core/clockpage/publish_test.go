package clockpage

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/steadyclock"
)

func startPage(t *testing.T, path string, settings ...string) (*featuretest.Session, error) {
	t.Helper()
	return featuretest.Start(t, nil, append(settings, FilePath+"="+path), featuretest.Conducted(Declare))
}

// runPage starts a session on this machine's clock, and returns once its page is live.
func runPage(t *testing.T, path string, settings ...string) (*featuretest.Session, Snapshot) {
	t.Helper()
	short.Skip(t)
	s, err := startPage(t, path, settings...)
	if err != nil {
		t.Fatal(err)
	}
	if _, live := Read(path); live {
		t.Error("the page is live before frame 0")
	}
	s.Frame()
	return s, await(t, path, func(*Snapshot) bool { return true })
}

func await(t *testing.T, path string, wanted func(*Snapshot) bool) Snapshot {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if snapshot, live := Read(path); live && wanted(&snapshot) {
			return snapshot
		}
	}
	t.Fatal("the page never showed what was expected")
	return Snapshot{}
}

func monotonic(s *Snapshot, host int64) steadyclock.Instant {
	return s.SteadyAt(host) - s.MonotonicZero
}

func TestThePageGivesTheSessionsSteadyTime(t *testing.T) {
	for _, raw := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "page")
		s, _ := runPage(t, path, "/sim/time/rehearsal/clock-error-ms=250", "/sim/time/rehearsal/clock-error-ppm=100")
		s.Clock.UseRaw(raw)
		s.Clock.Steer(-3000, time.Second, 1000)
		snapshot := await(t, path, func(s *Snapshot) bool { return s.SlewFor > 0 })
		if runtime.GOOS == "linux" && (snapshot.Clock == MonotonicRaw) != raw {
			t.Errorf("the page rests on clock %d", snapshot.Clock)
		}
		time.Sleep(50 * time.Millisecond)
		before, got, after := s.Clock.Now(), snapshot.SteadyAt(snapshot.Clock.Now()), s.Clock.Now()
		// An emulator takes some microseconds to read a clock, which blurs the pairing of two clocks.
		if blur := 20 * time.Microsecond; got < before.Add(-blur) || got > after.Add(blur) {
			t.Errorf("the page gives %d, outside %d to %d", got, before, after)
		}
	}
}

func TestTheMonotonicClockCarriesOnOverAResyncAndARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page")
	s, first := runPage(t, path)
	s.Clock.Jump(-time.Hour)
	jumped := await(t, path, func(s *Snapshot) bool { return s.Resyncs != first.Resyncs })
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if ended, live := Read(path); live || ended.Ended != 1 {
		t.Errorf("after the end the page is %+v", ended)
	}
	_, restarted := runPage(t, path, "/sim/time/rehearsal/clock-error-ms=3600000")
	if restarted.Resyncs == jumped.Resyncs {
		t.Error("the restart does not show")
	}
	host := first.Clock.Now()
	for hours, snapshot := range map[time.Duration]*Snapshot{-1: &jumped, 1: &restarted} {
		if moved := snapshot.SteadyAt(host).Sub(first.SteadyAt(host)); moved.Round(time.Minute) != hours*time.Hour {
			t.Errorf("steady time moved by %v, want %d h", moved, hours)
		}
		if moved := monotonic(snapshot, host).Sub(monotonic(&first, host)); moved.Abs() > 50*time.Microsecond {
			t.Errorf("the monotonic clock moved by %v", moved)
		}
	}
}

func TestASecondWriterIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page")
	first, err := startPage(t, path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := startPage(t, path); !errors.Is(err, errTaken) || !errors.Is(err, feature.ErrInput) {
		t.Errorf("a second writer got %v", err)
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := startPage(t, path); err != nil {
		t.Errorf("after the first writer's end: %v", err)
	}
}

func TestAFileThatIsNoPageIsRefusedAndKept(t *testing.T) {
	newer := blankPage()
	newer[versionAt] = 2
	for content, want := range map[string]string{
		"notes\n":                     "not a clock page",
		strings.Repeat("x", pageSize): "not a clock page",
		string(blankPage()[:100]):     "not a clock page",
		string(blankPage()) + "x":     "not a clock page",
		string(newer):                 "version 2",
	} {
		path := filepath.Join(t.TempDir(), "page")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := startPage(t, path)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.12q gave %v, want %s", content, err, want)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%.12q was changed", content)
		}
	}
	if _, err := startPage(t, t.TempDir()); !errors.Is(err, errNoPage) {
		t.Errorf("a folder gave %v", err)
	}
}

func TestARemovedOrEmptiedPageIsMadeAgain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows lets nobody else change the file")
	}
	path := filepath.Join(t.TempDir(), "page")
	s, _ := runPage(t, path)
	for _, damage := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 0) }} {
		if err := damage(path); err != nil {
			t.Fatal(err)
		}
		s.Frame()
		s.Frame()
		s.Poll()
		await(t, path, func(*Snapshot) bool { return true })
	}

	if err := os.WriteFile(path+".new", []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
	s.Poll()
	s.Frame()
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	if notes, _ := os.ReadFile(path); string(notes) != "notes" || !strings.Contains(s.Logged(), "not a clock page") {
		t.Errorf("the file holds %.20q, and the log is %s", notes, s.Logged())
	}
}
