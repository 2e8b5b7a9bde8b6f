package clockpage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// FilePath is the setting that names the page.
const FilePath = "/sim/time/clock-page/file"

const (
	// The page is rewritten after each frame and each command, and at least once a heartbeat.
	heartbeat = 50 * time.Millisecond
	// lifetime is how long after its writer's death a page is taken for live.
	lifetime = 1500 * time.Millisecond
)

// Declare declares the clock page.
func Declare(tree *props.Tree, sim *conductor.Conductor) feature.Start {
	path := props.Declare[string](tree, props.Spec{
		Path: FilePath, Access: props.Startup, Flag: "clock-page", Metavar: "FILE", File: true,
		Meaning: "Publishes the clock in this memory-mapped file, for programs in C and Python",
	})
	return func(_ context.Context, env *feature.Env) error {
		if path.Get() == "" {
			return nil
		}
		if err := publish(env, sim, path.Get()); err != nil {
			return feature.BadInput(fmt.Errorf("--clock-page: %w", err))
		}
		return nil
	}
}

// A publisher keeps a page up to date.
type publisher struct {
	source *Source
	health *outlet.Health

	mu     sync.Mutex
	file   *File // nil once the session has ended
	origin origin
	// last is the newest snapshot, which at first may be an earlier session's.
	last    Snapshot
	hasLast bool
	written bool
	jumped  time.Duration
	rejoins int64
}

func publish(env *feature.Env, sim *conductor.Conductor, path string) error {
	if steadyHost == 0 {
		return errors.New("there is no clock page on " + runtime.GOOS)
	}
	if err := feature.CheckOutput(env.Tree, path, "clock-page"); err != nil {
		return err
	}
	file, err := Create(path)
	if err != nil {
		return err
	}
	p := &publisher{source: NewSource(env, sim), file: file, health: env.Link("clock-page", path)}
	p.last, p.hasLast = file.Last()
	if p.hasLast {
		// That session is gone, even if it was killed only a moment ago.
		p.last.ValidUntil = p.last.Host
		_ = file.Write(&p.last) // The first repair reports a file that cannot be written.
	}
	p.health.Set(outlet.Up, "")
	sim.OnCommand(p.write)
	env.Go(p.run)
	env.OnPoll(p.repair)
	env.Defer(p.close)
	return nil
}

func (p *publisher) run(ctx context.Context) {
	frames := p.source.env.Frames.Follow()
	defer frames.Close()
	beats := time.Tick(heartbeat)
	for {
		select {
		case <-ctx.Done():
			return
		case <-frames.Ready():
		case <-beats:
		}
		p.write()
	}
}

func (p *publisher) write() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var v view
	p.source.take(&v)
	if p.file == nil || !v.framed {
		return
	}
	s := &v.Snapshot
	if v.course.Raw {
		s.Clock = MonotonicRaw
	} else {
		s.Clock = steadyHost
		s.Host += p.origin.measure(p.source.env.Clock.Host())
	}
	s.ValidUntil = s.Host + int64(lifetime)
	p.carryOn(s, &v)
	p.last, p.hasLast, p.written, p.jumped, p.rejoins = *s, true, true, v.course.Jumped, v.rejoins
	if p.file.Write(s) == nil {
		p.health.Sent.Add(1)
	} else {
		p.health.Dropped.Add(1) // The next repair tells why.
	}
}

// carryOn keeps the rig's monotonic clock continuous over a jump of steady time, or a restart of the session.
func (p *publisher) carryOn(s *Snapshot, v *view) {
	s.Resyncs, s.MonotonicZero = p.last.Resyncs, p.last.MonotonicZero
	if p.written {
		s.MonotonicZero = s.MonotonicZero.Add(v.course.Jumped - p.jumped)
		s.Resyncs += flag(v.course.Jumped != p.jumped || v.rejoins != p.rejoins)
		return
	}
	// Counting from the host clock gives a new number even in a new file.
	s.Resyncs = max(s.Resyncs+1, s.Host/int64(time.Millisecond))
	monotonic := steadyclock.Instant(steadyHost.Now())
	// A page from before the last boot can have an anchor in the future.
	if host := p.last.Clock.Now(); p.hasLast && host >= p.last.Host {
		monotonic = p.last.SteadyAt(host) - p.last.MonotonicZero
	}
	s.MonotonicZero = s.SteadyAt(s.Clock.Now()) - monotonic
}

func (p *publisher) repair() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.file == nil {
		return
	}
	if err := p.file.Repair(); err != nil {
		p.health.Set(outlet.Down, err.Error())
	} else {
		p.health.Set(outlet.Up, "")
	}
}

func (p *publisher) close() error {
	p.write()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.written {
		p.last.Ended = 1
		_ = p.file.Write(&p.last) // If this fails, readers find the page stale instead.
	}
	file := p.file
	p.file = nil
	return file.Close()
}

// An origin is what to add to a [steadyclock.Mono] to get the system's own reading of that clock.
type origin struct{ offset, doubt int64 }

// measure returns the offset. It keeps the tightest measurement so far, unless a new one contradicts it.
func (o *origin) measure(host steadyclock.Host) int64 {
	tries := 1
	if o.doubt == 0 {
		o.doubt, tries = math.MaxInt32, 32
	}
	for range tries {
		_, before := host.Now()
		system := steadyHost.Now()
		_, after := host.Now()
		doubt := int64(after-before)/2 + 1
		offset := system - int64(before+after)/2
		if doubt < o.doubt || max(offset-o.offset, o.offset-offset) > doubt+o.doubt {
			o.offset, o.doubt = offset, doubt
		}
	}
	return o.offset
}
