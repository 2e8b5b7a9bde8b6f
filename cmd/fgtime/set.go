package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/scenario"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/session"
)

func setCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set PATH VALUE | PATH=VALUE...",
		Short: "Change properties of a running session or FlightGear",
		Long: "Change properties of a running session or FlightGear, and print what they hold then.\n\n" +
			"Over HTTP several changes land in one frame, or none does. " +
			"Over telnet they go one by one, up to the first refusal.",
		Example: "  fgtime set --telnet 5401 /sim/speed-up 2\n" +
			"  fgtime set --http 8080 /sim/model-hz=240 /sim/frame-rate-throttle-hz=80\n" +
			"  fgtime set --http 8080 --at 12.5 /controls/mixture 0",
		// The parser would take a negative value for a flag.
		DisableFlagParsing: true,
	}
	target := addTargetFlags(cmd)
	create := cmd.Flags().Bool("create", false,
		"make a property that does not exist: a bool, a double or a string, by the look of its value")
	at := cmd.Flags().String("at", "", "schedule the change for the model step that starts at this sim time in `SEC`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmd.Flags().Parse(attachNegatives(args)); err != nil {
			return usagef("%w; a value that starts with - goes as PATH=VALUE", err)
		}
		if help, _ := cmd.Flags().GetBool("help"); help {
			return cmd.Help()
		}
		writes, err := parseAssignments(cmd.Flags().Args())
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("at") {
			schedule, err := scheduleFor(*at, writes, *create)
			if err != nil {
				return err
			}
			return target.use(cmd, func(ctx context.Context, c propclient.Client) error {
				if err := scheduleInput(ctx, c, schedule); err != nil {
					return err
				}
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "at %s s: %s", *at, assignmentLine(writes[0].Path, writes[0].Value))
				return err
			})
		}
		return target.use(cmd, func(ctx context.Context, c propclient.Client) error {
			return setProperties(ctx, c, writes, *create, cmd.OutOrStdout())
		})
	}
	return cmd
}

// scheduleFor returns the write that carries out set --at.
func scheduleFor(sec string, writes []props.Write, create bool) (props.Write, error) {
	if len(writes) > 1 || create {
		return props.Write{}, usagef("--at takes one PATH and VALUE, and no --create")
	}
	schedule, err := scenario.SetAt(sec, writes[0])
	if err != nil {
		return schedule, usagef("--at: %w", err)
	}
	return schedule, nil
}

func scheduleInput(ctx context.Context, c propclient.Client, schedule props.Write) error {
	// A write would make the property in a server that lacks it, and nothing would happen.
	if _, err := c.Get(ctx, schedule.Path, 0); errors.Is(err, props.ErrNotFound) {
		return errors.New("that server cannot schedule an input: it is no fgtime session, or an older one")
	} else if err != nil {
		return err
	}
	err := c.Set(ctx, schedule)
	if _, refused := errors.AsType[propclient.Refusal](err); refused {
		_, reason, _ := strings.Cut(err.Error(), schedule.Path+": ")
		return usagef("%s", words.Printable(cmp.Or(reason, err.Error())))
	}
	return err
}

var negativeNumber = regexp.MustCompile(`^-\.?\d`)

// attachNegatives turns "PATH -5" into "PATH=-5".
func attachNegatives(args []string) []string {
	var joined []string
	for i, arg := range args {
		if i > 0 && negativeNumber.MatchString(arg) && args[i-1] != "--" &&
			!strings.Contains(joined[len(joined)-1], "=") {
			joined[len(joined)-1] += "=" + arg
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
}

func parseAssignments(args []string) ([]props.Write, error) {
	if len(args) == 0 {
		return nil, usagef("set needs PATH VALUE or PATH=VALUE")
	}
	var writes []props.Write
	for ; len(args) > 0; args = args[1:] {
		typed, text, joined := strings.Cut(args[0], "=")
		if !joined && len(args) == 1 {
			return nil, usagef("%.80q has no value; quote a value of several words", typed)
		} else if !joined {
			text, args = args[1], args[1:]
		}
		path, err := props.Resolve("/", typed)
		if err != nil {
			return nil, usagef("%w", err)
		}
		writes = append(writes, props.Write{Path: path, Value: props.Of(text)})
	}
	return writes, nil
}

func setProperties(ctx context.Context, c propclient.Client, writes []props.Write, create bool, out io.Writer) error {
	ours := session.New().Tree()
	before := make([]props.Value, len(writes))
	for i, w := range writes {
		n, err := c.Get(ctx, w.Path, 0)
		switch missing := errors.Is(err, props.ErrNotFound); {
		case missing && !create:
			return fmt.Errorf("%w (--create makes it)", err)
		case err != nil && !missing:
			return err
		case n.Branch && n.Value.Type() == props.None && !create:
			return usagef("%s holds other properties and no value; see 'fgtime ls'", w.Path)
		}
		before[i] = n.Value
		if writes[i].Value, err = fitValue(ours, w, n.Value.Type()); err != nil {
			return &props.Error{Path: w.Path, Err: err}
		}
	}
	if err := c.Set(ctx, writes...); err != nil {
		return err
	}
	return readBack(ctx, c, ours, writes, before, out)
}

// readBack prints what the properties hold, and fails for each write that the server dropped in silence.
func readBack(
	ctx context.Context, c propclient.Client, ours *props.Tree, writes []props.Write, before []props.Value,
	out io.Writer,
) error {
	// fgtime refuses aloud, and some of its settings reset themselves.
	_, err := c.Get(ctx, "/sim/time/grid", 0)
	isFgtime := err == nil
	if !isFgtime {
		awaitFrame(ctx, c)
	}
	var ignored []error
	for i, w := range writes {
		n, err := c.Get(ctx, w.Path, 0)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(out, assignmentLine(n.Path, n.Value)); err != nil {
			return err
		}
		_, setting := settingAt(ours, w.Path)
		resetsItself := isFgtime && setting || w.Path == "/sim/time/compute-clock-drift"
		if !resetsItself && !stuck(before[i], w.Value, n.Value) {
			ignored = append(ignored,
				fmt.Errorf("%s did not change to %.80s: it is write-protected, or the server sets it itself", w.Path,
					w.Value))
		}
	}
	return errors.Join(ignored...)
}

// awaitFrame gives FlightGear up to a second to begin another frame, which overwrites the properties that it computes.
func awaitFrame(ctx context.Context, c propclient.Client) {
	const clock = "/sim/time/steady-clock-sec"
	first, err := c.Get(ctx, clock, 0)
	now := first
	deadline := time.Now().Add(time.Second)
	for err == nil && now.Value == first.Value && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
		now, err = c.Get(ctx, clock, 0) // The caller's next read reports a failure.
	}
}

// stuck reports whether a write took effect. A property that moves, such as an altitude or the date, has then
// gone on from the value sent, and not from the one before.
func stuck(before, sent, now props.Value) bool {
	switch {
	case sameOnTheWire(sent, now):
		return true
	case now.Type() == props.String || now.Type() == props.Unspecified:
		edits := func(from props.Value) int { return levenshtein.ComputeDistance(from.String(), now.String()) }
		return edits(sent) < edits(before)
	}
	return math.Abs(now.Float()-sent.As(now.Type()).Float()) < math.Abs(now.Float()-before.Float())
}

// sameOnTheWire allows for FlightGear's rounding, over telnet and over HTTP.
func sameOnTheWire(sent, got props.Value) bool {
	sent = sent.As(got.Type())
	rounded := props.Untyped(fmt.Sprintf("%.6f", sent.Float())).As(got.Type())
	isReal := got.Type() == props.Double || got.Type() == props.Float
	return sent.Text() == got.Text() || isReal && rounded == got
}

func settingAt(tree *props.Tree, path string) (props.Spec, bool) {
	n, err := tree.Find(path)
	if err != nil {
		return props.Spec{}, false
	}
	spec, declared := n.Spec()
	return spec, declared && spec.Access != props.Output
}

// fitValue checks text against the type of its node. Left to itself, a node
// reads junk as 0 and "yes" as false.
func fitValue(ours *props.Tree, w props.Write, typ props.Type) (props.Value, error) {
	check := func(typ props.Type) (props.Value, error) {
		return props.Spec{Access: props.Live, Type: typ}.Check(w.Value)
	}
	switch text := w.Value.String(); typ {
	case props.String, props.Unspecified:
		return w.Value, nil
	case props.None:
		if text == "true" || text == "false" {
			return props.Of(text == "true"), nil
		} else if number, err := check(props.Double); err == nil {
			return number, nil
		}
		return w.Value, nil
	}
	v, err := check(typ)
	// A rate may be a fraction, whatever its type is now. The server judges it.
	if spec, ok := settingAt(ours, w.Path); ok && err != nil && spec.Parse != nil {
		return w.Value, nil
	}
	// As text, a long keeps all its digits through JSON.
	if err == nil && typ == props.Long {
		return props.Of(v.String()), nil
	}
	return v, err
}
