package commands

import (
	"errors"
	"fmt"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/props"
)

// ErrUnknownCommand is in the chain of Run's error for a name that it does not know.
var ErrUnknownCommand = errors.New("no such command")

// Args are a command's arguments. FlightGear's second "property" is "property[1]".
type Args map[string]props.Value

// Commands names what Run knows, for help texts.
const Commands = "pause, property-assign, property-toggle, property-adjust, property-multiply, null"

// Run runs one of FlightGear's commands. All its writes land in one frame.
func (w *Writer) Run(name string, args Args) error {
	w.commands.Lock()
	defer w.commands.Unlock()
	switch name {
	case "null":
		return nil
	case "pause":
		return w.pause(args)
	case "property-assign":
		return w.change(args, func(props.Value) (props.Value, error) { return w.assigned(args) })
	case "property-toggle":
		return w.change(args, func(old props.Value) (props.Value, error) { return props.Of(!old.Bool()), nil })
	case "property-adjust":
		return w.compute(args, "step", func(old, step float64) float64 { return old + step })
	case "property-multiply":
		return w.compute(args, "factor", func(old, factor float64) float64 { return old * factor })
	}
	return fmt.Errorf("%.40q: %w; there are %s", name, ErrUnknownCommand, Commands)
}

// pause resumes if either freeze is set, and otherwise sets both.
func (w *Writer) pause(args Args) error {
	freeze := !w.tree.Get(clockprops.Freeze).Bool() && !w.tree.Get(clockprops.FreezeMaster).Bool()
	if args["force-pause"].Bool() || args["force-play"].Bool() {
		freeze = !args["force-play"].Bool()
	}
	return w.Apply(props.Write{Path: clockprops.Freeze, Value: props.Of(freeze)}, props.Write{Path: clockprops.FreezeMaster, Value: props.Of(freeze)})
}

func (w *Writer) change(args Args, next func(old props.Value) (props.Value, error)) error {
	path := args["property"].String()
	if path == "" {
		return errors.New("the argument property is missing")
	}
	v, err := next(w.tree.Get(path))
	if err != nil {
		return err
	}
	return w.Apply(props.Write{Path: path, Value: v})
}

func (w *Writer) assigned(args Args) (props.Value, error) {
	if v, ok := args["value"]; ok {
		return v, nil
	}
	from, ok := args["property[1]"]
	if !ok {
		return props.Value{}, errors.New("the argument value or property[1] is missing")
	}
	n, err := w.tree.Find(from.String())
	if err != nil {
		return props.Value{}, err
	}
	return n.Value(), nil
}

// compute applies op with the argument named operand, within the optional min and max.
func (w *Writer) compute(args Args, operand string, op func(old, operand float64) float64) error {
	numbers := map[string]float64{}
	for name, v := range args {
		if name == "property" {
			continue
		}
		if name != operand && name != "min" && name != "max" {
			return fmt.Errorf("the argument %.40q is not property, %s, min or max", name, operand)
		}
		checked, err := props.Spec{Access: props.Live, Type: props.Double}.Check(v)
		if err != nil {
			return fmt.Errorf("the argument %s: %w", name, err)
		}
		numbers[name] = checked.Float()
	}
	if _, ok := numbers[operand]; !ok {
		return fmt.Errorf("the argument %s is missing", operand)
	}
	return w.change(args, func(old props.Value) (props.Value, error) {
		x := op(old.Float(), numbers[operand])
		if least, ok := numbers["min"]; ok {
			x = max(x, least)
		}
		if most, ok := numbers["max"]; ok {
			x = min(x, most)
		}
		return props.Of(x), nil
	})
}
