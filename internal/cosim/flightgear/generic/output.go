package generic

import (
	"fmt"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/cosim/channel"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

// A beat is the moment of one record.
type beat struct {
	*timemanager.Frame
	sequence int64
	// dt and simDt are the seconds since the channel's last record.
	dt, simDt float64
}

// A source gives one chunk's value.
type source func(*beat) props.Value

// beatSource returns the source of a clock or channel property, or nil for any other path. These values
// come from the record's own tick: between frames, the tree still holds the last frame's clocks.
func beatSource(path string) source {
	return map[string]source{
		"/sim/time/channel/sequence":   func(b *beat) props.Value { return props.Of(b.sequence) },
		"/sim/time/channel/dt-sec":     func(b *beat) props.Value { return props.Of(b.dt) },
		"/sim/time/channel/sim-dt-sec": func(b *beat) props.Value { return props.Of(b.simDt) },
		"/sim/time/steady-clock-sec":   func(b *beat) props.Value { return props.Of(b.Steady) },
		"/sim/time/mp-clock-sec":       func(b *beat) props.Value { return props.Of(float64(b.MP)) },
		"/sim/time/dt-remainder-sec":   func(b *beat) props.Value { return props.Of(units.Seconds(b.Remainder)) },
		"/sim/time/grid/tick":          func(b *beat) props.Value { return props.Of(int64(b.Tick)) },
		"/sim/time/grid/instant-ns":    func(b *beat) props.Value { return props.Of(int64(b.Instant)) },
		"/sim/time/grid/host-ns":       func(b *beat) props.Value { return props.Of(int64(b.Host)) },
	}[path]
}

// An output is one outgoing channel. It belongs to the frame goroutine.
type output struct {
	layout  *layout
	sources []source
	outlet  outlet.Outlet
	// preamble waits for the first record, so that a failed start writes nothing.
	preamble []byte

	beat   beat
	last   timemanager.Frame
	values []props.Value
	buffer []byte
}

func startOutput(env *feature.Env, c link) (err error) {
	o := &output{layout: c.layout, values: make([]props.Value, len(c.chunks)), buffer: make([]byte, 0, 1024)}
	for i := range c.chunks {
		s, err := sourceOf(env, &c.chunks[i])
		if err != nil {
			return err
		}
		o.sources = append(o.sources, s)
	}
	o.outlet, err = openOutlet(env, c)
	if err != nil {
		return err
	}
	if c.medium != tcp {
		o.preamble = []byte(c.preamble)
	}
	env.Defer(func() error { return closeOutlet(o.outlet, c, o.beat.sequence > 0) })
	if caveat := channel.Caveat(c.rate, env.TM.Config()); caveat != "" {
		env.Log.Warn().Str("link", c.name()).Msg(caveat)
	}
	channel.Run(env.TM, c.rate, o.send)
	if c.medium == udp {
		env.TM.Warm(func() { o.encode(&o.last) })
	}
	return nil
}

func sourceOf(env *feature.Env, c *chunk) (source, error) {
	if c.path == "" {
		constant := props.Untyped(c.constant)
		return func(*beat) props.Value { return constant }, nil
	}
	if s := beatSource(c.path); s != nil {
		return s, nil
	}
	bound, err := bind(env, c.path)
	return func(b *beat) props.Value { return env.Outgoing(bound.node.Load(), b.Instant) }, err
}

// closeOutlet ends an output, with its postamble if it has sent anything.
func closeOutlet(o outlet.Outlet, c link, begun bool) error {
	if c.postamble != "" && begun {
		o.Send([]byte(c.postamble))
	}
	if err := o.Close(); err != nil {
		return fmt.Errorf("generic output %s: %w", c.name(), err)
	}
	return nil
}

func openOutlet(env *feature.Env, c link) (outlet.Outlet, error) {
	health := env.Link("generic-out", c.name())
	switch c.medium {
	case udp:
		return env.DialUDP(c.target, health)
	case tcp:
		return outlet.TCP(c.target, []byte(c.preamble), health), nil
	}
	w, err := env.Create(env.OutputName(c.target), env.Tree.Get(record.OverwritePath).Bool())
	if err != nil {
		return nil, err
	}
	return outlet.Stream(w, health), nil
}

// send sends one record, even if a stall has skipped several beats. The stamps show the gap.
func (o *output) send(f *timemanager.Frame, _ int64) {
	b := &o.beat
	if b.sequence > 0 {
		b.dt, b.simDt = secondsBetween(&o.last, f), float64(f.Sim-o.last.Sim)
	} else if len(o.preamble) > 0 {
		o.outlet.Send(o.preamble)
	}
	o.outlet.Send(o.encode(f))
	b.sequence++
	o.last = *f
}

func (o *output) encode(f *timemanager.Frame) []byte {
	o.beat.Frame = f
	for i, get := range o.sources {
		o.values[i] = get(&o.beat)
	}
	o.buffer = o.layout.appendRecord(o.buffer[:0], o.values)
	return o.buffer
}

// secondsBetween counts whole steps where it can, as a frame's dt does.
func secondsBetween(from, to *timemanager.Frame) float64 {
	if from.ModelRate != to.ModelRate {
		return max(0, to.Instant.Sub(from.Instant).Seconds())
	}
	return to.ModelRate.Seconds(int64(max(0, to.Tick-from.Tick)))
}
