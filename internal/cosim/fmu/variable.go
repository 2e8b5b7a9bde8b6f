package fmu

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
	"github.com/fgtime/fgtime/props"
)

// maxValues limits the properties of one FMU, with each element of an array counted.
const maxValues = 100_000

// A variable is one of an FMU's variables, with a property for each of its values.
type variable struct {
	*archive.Variable
	paths []string
	// aliases holds the paths for each of the variable's other names.
	aliases [][]string
	nodes   []*props.Node
	// given holds the start values if the user gave any, and is nil otherwise.
	given []props.Value
	// used says that the variable is an output, or is watched. Any other is only shown, so it need not fit.
	used bool
}

// layOut gives each variable its paths under folder. given returns the user's value for a path, or the
// zero Value; the sizes of arrays may depend on it.
func layOut(d *archive.Description, folder string, given func(path string) props.Value) ([]*variable, error) {
	names := &namer{folder: folder, taken: map[string]bool{}}
	variables := make([]*variable, len(d.Variables))
	scalars := map[uint32]*variable{}
	// Scalars come first, since they hold the sizes of the arrays.
	for _, arrays := range []bool{false, true} {
		for i := range d.Variables {
			v := &variable{Variable: &d.Variables[i]}
			if len(v.Dimensions) > 0 != arrays {
				continue
			}
			dimensions, err := v.dimensions(scalars, maxValues-len(names.taken))
			if err != nil {
				return nil, err
			}
			v.paths = names.paths(v.Name, dimensions)
			for _, alias := range v.Aliases {
				v.aliases = append(v.aliases, names.paths(alias, dimensions))
			}
			if err := v.takeGiven(given); err != nil {
				return nil, err
			}
			if v.Input() && v.given == nil && slices.ContainsFunc(v.Start, v.tooLarge) {
				return nil, fmt.Errorf("the start value of %.80q: %w; give another with --prop", v.Name, wire.ErrTooLarge)
			}
			variables[i] = v
			if !arrays {
				scalars[v.Ref] = v
			}
		}
	}
	return variables, nil
}

// dimensions returns the extents of an array. It refuses a variable that needs more than room properties.
func (v *variable) dimensions(scalars map[uint32]*variable, room int) ([]int, error) {
	var extents []int
	needed := float64(1 + len(v.Aliases))
	for _, dimension := range v.Dimensions {
		extent := dimension.Size
		if dimension.Ref != nil {
			size := scalars[*dimension.Ref]
			if size == nil || len(size.Start) == 0 {
				return nil, fmt.Errorf("the size of the array %.80q is not a variable with a start value", v.Name)
			}
			extent = uint64(size.start(0).Int())
		}
		extents = append(extents, int(extent))
		needed *= float64(max(extent, 1))
	}
	if needed > float64(room) {
		return nil, fmt.Errorf("the variable %.80q takes it over the limit of %d values", v.Name, maxValues)
	}
	return extents, nil
}

// start returns the start value of an element: the user's, or else the description's.
func (v *variable) start(element int) props.Value {
	if v.given != nil {
		return v.given[element]
	}
	return v.describedStart(element)
}

func (v *variable) describedStart(element int) props.Value {
	if len(v.Start) == 0 {
		return props.Value{}.As(v.Kind.Type())
	}
	text := v.Start[min(element, len(v.Start)-1)]
	if x, err := strconv.ParseFloat(text, 64); err == nil && v.real() {
		return props.Of(x).As(v.Kind.Type())
	}
	return props.Of(text).As(v.Kind.Type())
}

func (v *variable) tooLarge(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return v.Kind == wire.UInt64 && errors.Is(err, strconv.ErrRange)
}

func (v *variable) real() bool { return v.Kind == wire.Float64 || v.Kind == wire.Float32 }

// takeGiven checks the user's start values. An array is set whole, so its other elements get the description's.
func (v *variable) takeGiven(given func(path string) props.Value) error {
	for _, paths := range append([][]string{v.paths}, v.aliases...) {
		for i, path := range paths {
			value := given(path)
			if value.Type() == props.None {
				continue
			}
			if !v.Settable() {
				return fmt.Errorf("%s cannot be given a value: the FMU works it out, or it is a constant", path)
			}
			value, err := v.check(value, true)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			if v.given == nil {
				starts := make([]props.Value, len(paths))
				for element := range starts {
					starts[element] = v.start(element)
				}
				v.given = starts
			}
			v.given[i] = value
		}
	}
	return nil
}

// check returns a value in the variable's type, or says why it is none. limited applies the FMU's min and max.
func (v *variable) check(value props.Value, limited bool) (props.Value, error) {
	checked, err := v.convert(value)
	least, greatest := v.Kind.Range()
	switch {
	case err != nil:
		return checked, err
	case least != greatest && (checked.Int() < least || checked.Int() > greatest):
		err = fmt.Errorf("out of the range %d to %d", least, greatest)
	case limited && v.Min != nil && checked.Float() < props.Of(*v.Min).As(checked.Type()).Float():
		err = fmt.Errorf("below the FMU's minimum of %v", *v.Min)
	case limited && v.Max != nil && checked.Float() > props.Of(*v.Max).As(checked.Type()).Float():
		err = fmt.Errorf("above the FMU's maximum of %v", *v.Max)
	default:
		return checked, nil
	}
	return checked, fmt.Errorf("refused \"%v\": %w", checked, err)
}

func (v *variable) convert(value props.Value) (props.Value, error) {
	switch {
	case len(v.Items) > 0:
		return v.item(strings.TrimSpace(value.String()))
	case value.Type() == v.Kind.Type():
		return value, nil
	case v.Kind == wire.String, value.Type() != props.Unspecified && value.Type() != props.String:
		return signals.Fit(value, v.Kind.Type())
	}
	checked, err := props.Spec{Access: props.Live, Type: v.Kind.Type()}.Check(value)
	if err != nil {
		return checked, fmt.Errorf("%w, and the variable's type is %s", err, v.typeName())
	}
	return checked, nil
}

// item finds a value of an enumeration by its name or its number.
func (v *variable) item(text string) (props.Value, error) {
	var choices []string
	for _, item := range v.Items {
		if text == item.Name || text == strconv.FormatInt(item.Value, 10) {
			return props.Of(item.Value).As(v.Kind.Type()), nil
		}
		choices = append(choices, fmt.Sprintf("%q (%d)", item.Name, item.Value))
	}
	return props.Value{}, errors.New(fmt.Sprintf("refused %.80q: not one of ", text) + strings.Join(choices, ", "))
}

func (v *variable) typeName() string {
	if len(v.Items) > 0 {
		return "Enumeration"
	}
	return v.Kind.String()
}

// set returns the request's entry that gives the variable those values.
func (v *variable) set(index int, values []props.Value) wire.Set {
	set := wire.Set{Variable: index}
	for _, value := range values {
		set.Values = v.Kind.Append(set.Values, value)
	}
	return set
}

func (v *variable) onWire() wire.Variable {
	w := wire.Variable{Name: v.Name, Ref: v.Ref, Kind: v.Kind, Size: len(v.paths), Discrete: v.Discrete()}
	if v.Input() {
		w.Phase = wire.Initializing
	} else if v.Structural() {
		w.Phase = wire.Configuring
	}
	return w
}

func portsOf(variables []*variable) []signals.Port {
	var ports []signals.Port
	for _, v := range variables {
		port := signals.Port{Type: v.Kind.Type(), Unit: v.Unit}
		if v.Live() {
			// The limits of a parameter bind, but a signal may pass those of an input.
			port.Check = func(value props.Value) (props.Value, error) { return v.check(value, !v.Input()) }
			port.Tunable = !v.Input()
		}
		for _, port.Node = range v.nodes {
			ports = append(ports, port)
		}
	}
	return ports
}
