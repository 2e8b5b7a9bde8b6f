package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/oserr"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// Settings that commands and other features read or write.
const (
	OutPath       = "/sim/time/record/out"
	StepsPath     = "/sim/time/record/out-steps"
	OverwritePath = "/sim/time/record/overwrite"
)

// Outputs are a session's records.
type Outputs struct {
	targets, properties props.List
	steps, format       props.Handle[string]
	overwrite           props.Handle[bool]
	columns             atomic.Pointer[Columns]
}

// Declare declares what is recorded, and where.
func Declare(tree *props.Tree) *Outputs {
	return &Outputs{
		targets: props.DeclareList(tree, props.Spec{
			Path: OutPath + "[N]", Flag: "out", Metavar: "TARGET", Parse: parseTarget,
			Meaning: "Where frame records go: -, FILE or udp://HOST:PORT. FILE may hold {member} and {time}",
		}),
		steps: props.Declare[string](tree, props.Spec{
			Path: StepsPath, Access: props.Startup, Flag: "out-steps", Metavar: "TARGET", Parse: parseTarget,
			Meaning: "Where a record for each model step goes, named as for --out",
		}),
		properties: props.DeclareList(tree, props.Spec{
			Path: "/sim/time/record/property[N]", Flag: "record", Metavar: "PATH", Parse: parseProperty,
			Meaning: "Add a property, or all in a folder, to each record, as a field named by its path",
		}),
		format: props.Declare[string](tree, props.Spec{
			Path: "/sim/time/record/format", Access: props.Startup, Default: "jsonl", Choices: []string{"jsonl", "csv"},
			Flag: "format", Metavar: "FORMAT", Meaning: "How records are written",
		}),
		overwrite: props.Declare[bool](tree, props.Spec{
			Path: OverwritePath, Access: props.Startup, Flag: "overwrite", Meaning: "Replace output files that exist",
		}),
	}
}

var addressSyntax = regexp.MustCompile(`^(localhost|[\d.]*):\d+$`)

func parseTarget(v props.Value) (props.Value, error) {
	target := strings.TrimSpace(v.String())
	scheme, addr, isURL := strings.Cut(target, "://")
	if !isURL && addressSyntax.MatchString(target) {
		return v, errors.New("that would be a file: write udp:// before an address, or ./ before a name")
	} else if !isURL {
		return props.Of(target), nil
	}
	if !strings.EqualFold(scheme, "udp") {
		return v, errors.New("not -, a file or udp://HOST:PORT")
	}
	addr, err := netio.Destination(addr)
	return props.Of("udp://" + addr), err
}

// Check tries the output files.
func (o *Outputs) Check(_ context.Context, env *feature.Env) error {
	var seen []string
	targets := o.targets.Get()
	if o.RecordsSteps() {
		targets = append(targets, o.steps.Get())
	}
	if len(targets) == 0 && len(o.properties.Get()) > 0 {
		env.Log.Warn().Msg("--record has no effect without --out or --out-steps")
	}
	for _, target := range targets {
		name, _ := filepath.Abs(target) // Without a working directory, opening fails next.
		if slices.Contains(seen, name) {
			return feature.BadInput(fmt.Errorf("the output %s is given twice", target))
		}
		seen = append(seen, name)
		if strings.HasPrefix(target, "udp://") {
			continue
		}
		if err := env.CheckCreate(target, o.overwrite.Get()); err != nil {
			return feature.BadInput(err)
		}
	}
	return nil
}

// Start opens the outputs, and sends each frame to them.
func (o *Outputs) Start(_ context.Context, env *feature.Env) error {
	if _, err := o.Bind(env.Tree); err != nil {
		return feature.BadInput(err)
	}
	format, columns := Format(o.format.Get()), sync.OnceValue(o.columns.Load)
	names := sync.OnceValue(func() []string { return append(Fields(), columns().Names...) })
	env.Defer(func() error {
		if _, ran := env.Frames.Newest(); ran {
			warnOfEmpty(env, columns())
		}
		return nil
	})
	var outlets []outlet.Outlet
	for _, pattern := range o.targets.Get() {
		target := env.OutputName(pattern)
		if target != pattern {
			env.Log.Info().Str("file", target).Msg("writing frame records")
		}
		outlet, err := o.open(env, target, names, env.Link("records", target), outlet.StallLimit)
		if err != nil {
			return feature.BadInput(err)
		}
		env.Defer(func() error {
			if err := outlet.Close(); err != nil {
				return fmt.Errorf("output %s: %w", target, err)
			}
			return nil
		})
		// Datagrams go first: someone is waiting for them.
		if strings.HasPrefix(target, "udp://") {
			outlets = slices.Insert(outlets, 0, outlet)
		} else {
			outlets = append(outlets, outlet)
		}
	}
	if len(outlets) > 0 {
		o.sendFrames(env, format, names, columns, outlets)
	}
	return nil
}

func (o *Outputs) sendFrames(env *feature.Env, format Format, names func() []string, columns func() *Columns,
	outlets []outlet.Outlet,
) {
	buf := make([]byte, 0, 512)
	encode := func(f *timemanager.Frame) {
		l := format.line(buf[:0], names())
		l.frame(f, env.Standing())
		for _, n := range columns().Nodes {
			l.property(n.Value())
		}
		buf = l.end()
	}
	send := func(f *timemanager.Frame) {
		encode(f)
		for _, outlet := range outlets {
			outlet.Send(buf)
		}
	}
	var last timemanager.Frame
	if len(o.properties.Get()) > 0 {
		// The program's own properties hold the frame's results only once its work is done.
		env.AfterWork(func() {
			last, _ = env.Frames.Newest()
			send(&last)
		})
		return
	}
	env.TM.Warm(func() {
		last, _ = env.Frames.Newest()
		encode(&last)
	})
	env.TM.Every(steadyclock.Rate{}, send)
}

// open asks for the names of the fields once it has the first record.
func (o *Outputs) open(env *feature.Env, target string, names func() []string, health *outlet.Health,
	stall time.Duration,
) (outlet.Outlet, error) {
	if addr, ok := strings.CutPrefix(target, "udp://"); ok {
		return env.DialUDP(addr, health)
	}
	w, err := env.Create(target, o.overwrite.Get())
	if err != nil {
		return nil, err
	}
	format := Format(o.format.Get())
	if format != CSV && strings.EqualFold(filepath.Ext(target), ".csv") {
		env.Log.Warn().Str("file", target).Msg("writing JSON Lines; for CSV give --format csv")
	}
	w = &headed{WriteCloser: w, header: sync.OnceValue(func() []byte { return format.header(names()) })}
	if _, scripted := env.Clock.Host().(steadyclock.Sleeper); scripted {
		patient := outlet.NewBlocking(w, func() { env.Stop(nil) })
		env.OnPoll(patient.Flush) // Someone who types the input line by line should see each answer.
		return patient, nil
	}
	return outlet.SlowStream(w, health, stall), nil
}

// headed writes a header before the first record, without counting it as one.
type headed struct {
	io.WriteCloser
	header  func() []byte
	written int
}

func (h *headed) Write(p []byte) (int, error) {
	if header := h.header(); h.written < len(header) {
		n, err := h.WriteCloser.Write(header[h.written:])
		if h.written += n; err != nil {
			return 0, err
		}
	}
	n, err := h.WriteCloser.Write(p)
	if oserr.BrokenPipe(err) {
		h.written = 0 // A named pipe's next reader needs it too.
	}
	return n, err
}
