package follow

import (
	"context"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// silentAfter is how long FlightGear may send no sample before its link is down.
	silentAfter = 2 * time.Second
	loading     = "FlightGear is loading"
)

// A link joins a follower to the session, and to whatever carries its samples and orders.
type link struct {
	env    *feature.Env
	name   string
	health *outlet.Health
	row    *props.Row[figures]

	mu       sync.Mutex
	follower follower
	// send is nil while there is no connection.
	send    func(order) error
	figures figures
	wasUp   bool
}

func (s *service) addLink(env *feature.Env, name string, onRigClocks bool) *link {
	l := &link{env: env, name: name, health: env.Link("flightgear", name)}
	l.follower.timing.onRigClocks = onRigClocks
	l.row = s.table.Row(env.LinkIndex(l.health), &l.figures)
	frames := env.Frames.Follow()
	env.Go(func(ctx context.Context) {
		defer frames.Close()
		for {
			select {
			case <-ctx.Done():
				return
			case <-frames.Ready():
				l.onFrames(ctx, frames)
			}
		}
	})
	env.OnPoll(l.poll)
	env.OnVerdict(l.judge)
	env.OnVerdict(func(f *feature.Findings) {
		if state, _ := l.health.State(); state != outlet.Up {
			f.NotReady("the FlightGear %s", name)
		}
	})
	env.Defer(func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.give(l.follower.release())
		l.send = nil
		return nil
	})
	return l
}

func (l *link) onFrames(ctx context.Context, frames *props.Cursor[timemanager.Frame]) {
	l.mu.Lock()
	l.takeFrames(frames)
	wait := time.Millisecond // Very short frames then share an order.
	if l.follower.ready() {
		// A FlightGear on our ticks reads its orders right after them. To race it would make their frame uncertain.
		wait = max(wait, min(units.FromSeconds(l.follower.rig.frame()/4), 4*time.Millisecond))
	}
	l.mu.Unlock()
	netio.Sleep(ctx, wait)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.takeFrames(frames)
	if l.send == nil {
		return
	}
	if o, due := l.follower.next(); due {
		l.give(o)
	}
}

func (l *link) takeFrames(frames *props.Cursor[timemanager.Frame]) {
	var f timemanager.Frame
	for _, ok := frames.Next(&f); ok; _, ok = frames.Next(&f) {
		l.follower.addFrame(&f)
	}
}

func (l *link) give(o order) {
	if l.send == nil || len(o.writes) == 0 {
		return
	}
	if l.send(o) != nil {
		l.health.Dropped.Add(1)
		l.follower.forget()
		return
	}
	l.health.Sent.Add(1)
}

// connect sets the way that orders go, or takes it away.
func (l *link) connect(send func(order) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.send = send
	l.follower.timing.recent = nil
	l.follower.forget()
}

func (l *link) observe(s sample) {
	l.health.Received.Add(1)
	l.mu.Lock()
	event := l.follower.observe(s)
	switch f := &l.follower; {
	case !s.loaded:
		l.health.Set(outlet.Waiting, loading)
	case f.deaf:
		l.health.Set(outlet.Down, "FlightGear runs, but carries out no orders")
	case f.anchored:
		l.wasUp = true
		l.health.Set(outlet.Up, "")
	}
	l.mu.Unlock()

	switch event {
	case userPaused:
		l.command("pause")
	case userResumed:
		l.command("resume")
	case leadWrittenOff:
		l.env.Log.Warn().Str("link", l.name).Msgf(
			"FlightGear's sim time was over %v s ahead, and cannot go back; it follows from where it is", maxWait)
	}
}

func (l *link) command(text string) {
	if err := l.env.Tree.Set(conductor.CommandPath, props.Of(text)); err != nil {
		l.env.Log.Warn().Str("link", l.name).Err(err).Msgf("a %s made in FlightGear was refused", text)
		return
	}
	l.env.Log.Info().Str("link", l.name).Msgf("a %s was made in FlightGear", text)
}

func (l *link) poll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	state, _ := l.health.State()
	if state != outlet.Up || !l.follower.ready() {
		return
	}
	if l.env.Clock.Now().Sub(l.follower.last.arrived) > silentAfter {
		l.health.Set(outlet.Down, "FlightGear has drawn no frame for over "+silentAfter.String())
		return
	}
	l.figures = l.follower.figures()
	l.row.Publish(&l.figures)
}

func (l *link) judge(findings *feature.Findings) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch state, why := l.health.State(); {
	case state == outlet.Up:
		l.figures.judge(findings, "FlightGear "+l.name)
	case state == outlet.Waiting && l.wasUp && why != loading:
		findings.Degraded("FlightGear %s was lost", l.name)
	}
}
