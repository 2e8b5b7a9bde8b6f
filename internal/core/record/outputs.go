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
	OverwritePath = "/sim/time/record/overwrite"
)

type outputs struct {
	targets   props.List
	format    props.Handle[string]
	overwrite props.Handle[bool]
}

// Declare declares where frame records go. check tries the output files, and start opens them.
func Declare(tree *props.Tree) (check, start feature.Start) {
	o := &outputs{
		targets: props.DeclareList(tree, props.Spec{
			Path: OutPath + "[N]", Flag: "out", Metavar: "TARGET", Parse: parseTarget,
			Meaning: "Where frame records go: -, FILE or udp://HOST:PORT. FILE may hold {member} and {time}",
		}),
		format: props.Declare[string](tree, props.Spec{
			Path: "/sim/time/record/format", Access: props.Startup, Default: "jsonl", Choices: []string{"jsonl", "csv"},
			Flag: "format", Metavar: "FORMAT", Meaning: "How frame records are written",
		}),
		overwrite: props.Declare[bool](tree, props.Spec{
			Path: OverwritePath, Access: props.Startup, Flag: "overwrite", Meaning: "Replace output files that exist",
		}),
	}
	return o.check, o.start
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

func (o *outputs) check(_ context.Context, env *feature.Env) error {
	var seen []string
	for _, target := range o.targets.Get() {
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

func (o *outputs) start(_ context.Context, env *feature.Env) error {
	format := Format(o.format.Get())
	var outlets []outlet.Outlet
	for _, pattern := range o.targets.Get() {
		target := env.OutputName(pattern)
		if target != pattern {
			env.Log.Info().Str("file", target).Msg("writing frame records")
		}
		outlet, err := o.open(env, target, format)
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
		buf := make([]byte, 0, 512)
		var last timemanager.Frame
		env.TM.Warm(func() {
			last, _ = env.Frames.Newest()
			buf = format.Append(buf[:0], &last, env.Standing())
		})
		env.TM.Every(steadyclock.Rate{}, func(f *timemanager.Frame) {
			buf = format.Append(buf[:0], f, env.Standing())
			for _, outlet := range outlets {
				outlet.Send(buf)
			}
		})
	}
	return nil
}

func (o *outputs) open(env *feature.Env, target string, format Format) (outlet.Outlet, error) {
	health := env.Link("records", target)
	if addr, ok := strings.CutPrefix(target, "udp://"); ok {
		return env.DialUDP(addr, health)
	}
	w, err := env.Create(target, o.overwrite.Get())
	if err != nil {
		return nil, err
	}
	if format != CSV && strings.EqualFold(filepath.Ext(target), ".csv") {
		env.Log.Warn().Str("file", target).Msg("writing JSON Lines; for CSV give --format csv")
	}
	w = &headed{WriteCloser: w, header: format.Header()}
	if _, scripted := env.Clock.Host().(steadyclock.Sleeper); scripted {
		patient := outlet.NewBlocking(w, func() { env.Stop(nil) })
		env.OnPoll(patient.Flush) // Someone who types the input line by line should see each answer.
		return patient, nil
	}
	return outlet.Stream(w, health), nil
}

// headed writes a header before the first record, without counting it as one.
type headed struct {
	io.WriteCloser
	header  []byte
	written int
}

func (h *headed) Write(p []byte) (int, error) {
	if h.written < len(h.header) {
		n, err := h.WriteCloser.Write(h.header[h.written:])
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
