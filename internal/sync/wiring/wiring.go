// Package wiring is a session's network time: it puts the steady clock under
// discipline, serves it by NTP, and ties the session to a group.
package wiring

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/internal/sync/share"
	"github.com/fgtime/fgtime/props"
)

type service struct {
	settings
	outputs   *outputs
	rateGiven atomic.Bool

	sim     *conductor.Conductor
	monitor *health.Monitor
	shared  *share.Feature
	summary atomic.Pointer[group.Summary]
	// ready is set after summary, so that a member which is ready no longer reports that it is starting.
	ready atomic.Bool

	env    *feature.Env
	engine *ntp.Engine
	member *group.Member // nil outside a group

	// For the NTP server: whether the one step is over, and the reference's own error bound.
	set       atomic.Bool
	inherited atomic.Int64
	served    atomic.Pointer[netip.AddrPort] // its address
}

// Declare declares network time. The clocks must be declared already.
func Declare(
	tree *props.Tree, sim *conductor.Conductor, monitor *health.Monitor, shared *share.Feature,
) (feature.Rule, feature.Start) {
	f := &service{sim: sim, monitor: monitor, shared: shared, settings: declareSettings(tree), outputs: declareOutputs(tree)}
	tree.OnCommit(func() { f.rateGiven.Store(true) }, clockprops.Node(tree, clockprops.ModelHz))
	return func() error { return f.checkSettings(tree) }, f.start
}

func (f *service) start(ctx context.Context, env *feature.Env) error {
	f.env, f.engine = env, ntp.New(env.Clock)
	sources, err := f.sources()
	if err != nil {
		return feature.BadInput(err)
	}
	grouped := f.grouped()
	f.member = nil
	f.sim.Share(nil)
	f.shared.Join(nil)
	if grouped || len(sources) > 0 {
		env.Go(f.engine.Run)
	}
	founder := true
	if grouped {
		if founder, err = f.enter(ctx, sources); err != nil {
			return err
		}
	}
	if err := f.serveNTP(); err != nil {
		return err
	}
	if founder && len(sources) > 0 {
		if err := f.settle(ctx, sources); err != nil {
			return err
		}
	}
	f.set.Store(true)
	env.OnVerdict(func(findings *feature.Findings) { judgeClock(f.engine.Status(), findings) })
	if grouped {
		env.OnVerdict(func(findings *feature.Findings) { judgeGroup(f.member.Status(), findings) })
	}
	f.allowResync()
	r := &reporter{log: env.Log, jumped: env.Clock.Read().Jumped}
	if grouped {
		env.UpdateStanding(func(s *feature.Standing) { s.Member = f.member.Name() })
		publishStanding(env, f.engine.Status(), founder)
	}
	env.OnPoll(func() { f.publish(r) })
	return nil
}

func (f *service) allowResync() {
	f.resync.Node.Publish(props.Of(false))
	f.env.Tree.Guard(func(p props.Pending) error {
		if !p.Value(f.resync.Node).Bool() {
			return nil
		}
		if f.engine.Status().State == servo.Acquiring {
			return errors.New("no source has given a time to jump to")
		}
		return nil
	}, f.resync.Node)
	f.env.Tree.OnCommit(func() {
		switch status := f.engine.Status(); {
		case !f.resync.Get():
		case f.member != nil:
			f.member.Resync()
		case status.State == servo.Free:
			f.engine.Jump(-f.env.Clock.ReadClosely().Drift())
		default:
			f.engine.Jump(status.Offset)
		}
		f.resync.Node.Publish(props.Of(false))
	}, f.resync.Node)
}

func (f *service) publish(r *reporter) {
	status := f.engine.Status()
	f.outputs.clock.Publish(&status)
	f.outputs.sources.Publish(status.Sources)
	r.clock(status, f.env.Clock.Read().Jumped)
	if f.member == nil {
		publishStanding(f.env, status, false)
		return
	}
	verdict := f.monitor.Shown()
	f.summary.Store(&group.Summary{
		Verdict: string(verdict.Level), Reason: strings.Join(verdict.Reasons, "; "), Links: f.env.LinkSummary(),
		Usage: *cmp.Or(f.env.Usage.Load(), new("")),
	})
	f.ready.Store(f.monitor.Ready())
	g := f.member.Status()
	// A founder lists no members before frame 0.
	if len(g.Members) > 0 {
		publishStanding(f.env, status, g.Members[0].Self)
	}
	f.outputs.members.Publish(g.Members)
	f.outputs.group.Publish(&g)
	f.outputs.awaited.Publish(notReady(g, f.roster.Get(), f.waitMembers.Get()))
	r.group(g, f.member.Warnings())
	var inherited time.Duration
	if len(g.Members) > 0 && !g.Members[0].Self {
		inherited = g.Members[0].ErrorBound
	}
	f.inherited.Store(int64(inherited))
}
