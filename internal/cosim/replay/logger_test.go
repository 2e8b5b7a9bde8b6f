package replay

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// A disk takes room more bytes.
type disk struct {
	bytes.Buffer
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	n, _ := d.Buffer.Write(p[:min(len(p), d.room)])
	if d.room -= n; n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func (*disk) Close() error { return nil }

// logged returns a session of two steps a frame, whose logger saves only when the test tells it to.
func logged(t *testing.T, file *disk) (s *featuretest.Session, l *logger) {
	declare := func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
		stepped := stepper.Declare(tree, sim)
		return func(ctx context.Context, env *feature.Env) error {
			stepped.OnSetUp(func(st *stepper.Stepper) error {
				l = newLogger(env, st, "log", file, setup{RateNum: 120, RateDen: 1})
				return nil
			})
			return stepped.Start(ctx, env)
		}
	}
	s, err := featuretest.Start(t, scripted.New(time.Unix(1_800_000_000, 0)),
		[]string{stepper.Root + "connect=/a=/b", "/a=start"}, featuretest.Conducted(declare))
	if err != nil {
		t.Fatal(err)
	}
	s.Frame()
	return s, l
}

func TestADiskThatIsFullForAWhileLosesNothing(t *testing.T) {
	file := &disk{room: 50}
	s, l := logged(t, file)
	for _, text := range []string{"one", "two", "three"} {
		s.Set("/a", text)
		s.Frame()
		if err := l.save(false); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("saving gives %v", err)
		}
	}
	file.room = 1 << 20
	if err := l.save(true); err != nil {
		t.Fatal(err)
	}
	x, err := scanBytes(file.Bytes())
	if err != nil || !x.closed || x.runs[0].end != 6 || x.runs[0].lastInput != 4 || x.signals[0].Start.Text != "start" {
		t.Errorf("the log is %+v, %v", x, err)
	}
}

func TestAStalledDiskEndsTheLogAndNotTheRun(t *testing.T) {
	file := &disk{room: 2 * maxBacklog}
	s, l := logged(t, file)
	const size = 4000
	pages := []string{strings.Repeat("a", size), strings.Repeat("b", size)}
	frames := maxBacklog/size + 500
	for i := range frames {
		s.Set("/a", pages[i%2])
		s.Frame()
	}
	err := l.save(true)
	x, scanErr := scanBytes(file.Bytes())
	if !errors.Is(err, errBacklog) || scanErr != nil || x.closed || s.Frame().SimSteps != 2 {
		t.Errorf("saving gives %v, and reading %v", err, scanErr)
	}
	if end := x.runs[0].end; end < 2*int64(frames-1000) {
		t.Errorf("the log ends at step %d of %d", end, 2*frames)
	}
}
