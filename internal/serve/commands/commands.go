// Package commands runs FlightGear's commands for the clients of every property server.
package commands

import (
	"errors"
	"fmt"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// ErrUnknownCommand is in the chain of Run's error for a name that it does not know.
var ErrUnknownCommand = errors.New("no such command")

// Args are a command's arguments. FlightGear's second "property" is "property[1]".
type Args map[string]props.Value

// Commands names what Run knows, for help texts.
const Commands = "pause, property-assign, property-toggle, property-adjust, property-multiply, null"

// Run runs one of FlightGear's commands. All its writes land in one frame.
func Run(w *feature.Writer, name string, args Args) error {
	return w.Update(func(tree *props.Tree) ([]props.Write, error) { return plan(tree, name, args) })
}

// plan returns the writes that a command makes.
func plan(tree *props.Tree, name string, args Args) ([]props.Write, error) {
	switch name {
	case "null":
		return nil, nil
	case "pause":
		return pause(tree, args), nil
	case "property-assign":
		return change(tree, args, func(props.Value) (props.Value, error) { return assigned(tree, args) })
	case "property-toggle":
		return change(tree, args, func(old props.Value) (props.Value, error) { return props.Of(!old.Bool()), nil })
	case "property-adjust":
		return compute(tree, args, "step", func(old, step float64) float64 { return old + step })
	case "property-multiply":
		return compute(tree, args, "factor", func(old, factor float64) float64 { return old * factor })
	}
	return nil, fmt.Errorf("%.40q: %w; there are %s", name, ErrUnknownCommand, Commands)
}

// pause resumes if either freeze is set, and otherwise sets both.
func pause(tree *props.Tree, args Args) []props.Write {
	freeze := !tree.Get(clockprops.Freeze).Bool() && !tree.Get(clockprops.FreezeMaster).Bool()
	if args["force-pause"].Bool() || args["force-play"].Bool() {
		freeze = !args["force-play"].Bool()
	}
	value := props.Of(freeze)
	return []props.Write{{Path: clockprops.Freeze, Value: value}, {Path: clockprops.FreezeMaster, Value: value}}
}

func change(tree *props.Tree, args Args, next func(old props.Value) (props.Value, error)) ([]props.Write, error) {
	path := args["property"].String()
	if path == "" {
		return nil, errors.New("the argument property is missing")
	}
	v, err := next(tree.Get(path))
	return []props.Write{{Path: path, Value: v}}, err
}

func assigned(tree *props.Tree, args Args) (props.Value, error) {
	if v, ok := args["value"]; ok {
		return v, nil
	}
	from, ok := args["property[1]"]
	if !ok {
		return props.Value{}, errors.New("the argument value or property[1] is missing")
	}
	n, err := tree.Find(from.String())
	if err != nil {
		return props.Value{}, err
	}
	return n.Value(), nil
}

// compute applies op with the argument named operand, within the optional min and max.
func compute(tree *props.Tree, args Args, operand string, op func(old, by float64) float64) ([]props.Write, error) {
	numbers := map[string]float64{}
	for name, v := range args {
		if name == "property" {
			continue
		}
		if name != operand && name != "min" && name != "max" {
			return nil, fmt.Errorf("the argument %.40q is not property, %s, min or max", name, operand)
		}
		checked, err := props.Spec{Access: props.Live, Type: props.Double}.Check(v)
		if err != nil {
			return nil, fmt.Errorf("the argument %s: %w", name, err)
		}
		numbers[name] = checked.Float()
	}
	if _, ok := numbers[operand]; !ok {
		return nil, fmt.Errorf("the argument %s is missing", operand)
	}
	return change(tree, args, func(old props.Value) (props.Value, error) {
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
