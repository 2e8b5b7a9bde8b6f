package wiring

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/discovery"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// enter joins a group, or prepares to found one.
func (f *service) enter(ctx context.Context, sources []ntp.Source) (founder bool, err error) {
	env := f.env
	f.guardSimTime()
	cfg, err := f.groupConfig(ctx, sources)
	if err != nil {
		return false, errors.Join(ctx.Err(), feature.BadInput(err))
	}
	before := env.Clock.Read().Jumped
	if f.member, err = group.Listen(cfg); err != nil {
		return false, err
	}
	env.Defer(func() error { return f.member.Close(env.Ending()) })
	env.RenameLink(cfg.Health, f.member.Address().String())
	env.Listens("group", net.UDPAddrFromAddrPort(f.member.Address()))
	env.Log.Info().Stringer("address", f.member.Address()).Str("service", "group").Msg("listening")
	if f.discover.Get() {
		search := discovery.Config{
			Key: cfg.Key, At: netip.AddrPortFrom(cfg.Bind.Addr(), f.member.Address().Port()),
			Found: f.member.Discovered, Health: env.Link("discovery", "mdns"),
			Member: cfg.Name, Roster: cfg.Roster,
		}
		env.Go(func(ctx context.Context) { discovery.Run(ctx, search) })
	}

	rate, err := f.member.Enter(ctx, units.FromSeconds(f.wait.Get()))
	if _, conflict := errors.AsType[*group.RateError](err); conflict || errors.Is(err, group.ErrKey) {
		return false, feature.BadInput(fmt.Errorf("cannot join: %w", err))
	} else if err != nil {
		return false, err
	}
	founder = rate.IsZero()
	if !founder {
		if rate != env.TM.Config().ModelRate {
			if err := env.Tree.Set(clockprops.ModelHz, props.Untyped(rate.String())); err != nil {
				return false, feature.BadInput(fmt.Errorf("the group runs at %v Hz: %w", rate, err))
			}
		}
		env.Log.Info().Float64("step_ms", units.Millis(env.Clock.Read().Jumped-before)).
			Str("reference", f.engine.Status().Source).Msg("joined the group")
		if len(sources) > 0 {
			env.Log.Info().Msg("this member follows the reference; its own time sources are for when it becomes that")
		}
	}
	cfg.Health.Set(outlet.Up, "")
	f.guardRate()
	f.sim.Share(f.member)
	f.shared.Join(f.member)
	return founder, nil
}

func (f *service) groupConfig(ctx context.Context, sources []ntp.Source) (cfg group.Config, err error) {
	env := f.env
	cfg = group.Config{
		Name: f.name.Get(), Preferred: f.preferred.Get(), Clock: env.Clock, Engine: f.engine, Sources: sources,
		WaitMembers: f.waitMembers.Get(), Local: f.local, Polled: f.sim.Attend, Log: env.Log,
		Roster: f.roster.Get(), RigFile: uint32(f.rigFile.Get()), Offers: f.shared.Offers(),
	}
	if f.rateGiven.Load() {
		cfg.Rate = env.TM.Config().ModelRate
	}
	if cfg.Key, err = sharedkey.Load(f.key.Get(), env.Log); err != nil {
		return cfg, err
	}
	cfg.Addresses, err = group.Resolve(ctx, f.address.Get(), f.advertise.Get(), f.join.Get(), f.discover.Get())
	if err != nil {
		return cfg, err
	}
	if f.discover.Get() {
		cfg.Discovery = discovery.Opening
	}
	if cfg.Key.IsZero() && !cfg.Loopback() {
		return cfg, errNeedsKey("a group beyond loopback")
	}
	for _, err := range cfg.Skipped {
		env.Log.Warn().Err(err).Msg("left out an address")
	}
	cfg.Health = env.Link("group", cfg.Bind.String())
	return cfg, nil
}

func (f *service) local() group.Local {
	c := f.env.TM.Config()
	local := group.Local{FrameOffset: c.Offset, Stride: throttle.Snap(c.ModelRate, c.FrameRate)}
	_, local.Running = f.env.Frames.Newest()
	local.Ready = f.ready.Load()
	local.LateP50, local.LateP99 = f.monitor.Lateness()
	if summary := f.summary.Load(); summary != nil {
		local.Summary = *summary
	}
	if c.MaxDt != timemanager.NoCap {
		// A cap below one frame's worth would leave the member behind for good.
		local.Cap = max(c.MaxSteps(), int64(local.Stride)+1)
	}
	return local
}

func (f *service) guardRate() {
	n, rate := clockprops.Node(f.env.Tree, clockprops.ModelHz), f.env.TM.Config().ModelRate
	f.env.Tree.Guard(func(p props.Pending) error {
		if p.Value(n).Float() != rate.Float() {
			return fmt.Errorf("must stay %v in a group: its members share one grid", rate)
		}
		return nil
	}, n)
}
