package archive

import (
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

// A Description is what fgtime needs of a modelDescription.xml.
type Description struct {
	// FMI is the major version: 2 or 3.
	FMI int
	// Identifier names the library, and Token proves that the library belongs to this description.
	Model, Identifier, Token string
	// Tolerance and InternalStep are 0 if the FMU names none.
	Tolerance, InternalStep float64
	// StartTime, StopTime and StepSize are the default experiment's, in seconds, or 0.
	StartTime, StopTime, StepSize float64
	// VariableStep says that a call may step by any size. EventMode says that the FMU has FMI 3's event mode.
	VariableStep, EventMode bool
	// Tool is the program that exported the FMU.
	Tool string
	// LogCategories are the names by which its logging is turned on.
	LogCategories []string
	// Clocks are FMI 3's, of every kind.
	Clocks []wire.Clock
	// Variables leaves out clocks, clocked variables and binary data.
	Variables []Variable
}

// A Variable is a scalar or, in FMI 3, an array.
type Variable struct {
	Name, Description string
	// Unit is as the description defines it, or else as its name is usually meant.
	Unit signals.Unit
	// Aliases are FMI 3's other names for the variable.
	Aliases                []string
	Ref                    uint32
	Kind                   wire.Kind
	Causality, Variability string
	// Start holds the start values as the description writes them. One may stand for a whole array.
	Start []string
	// Min and Max are nil if there is no such limit.
	Min, Max *float64
	// Items are the values of an enumeration.
	Items      []Item
	Dimensions []Dimension
}

// An Item is one value of an enumeration.
type Item struct {
	Name  string `xml:"name,attr"`
	Value int64  `xml:"value,attr"`
}

// A Dimension is one extent of an array: the value of the variable Ref, or else Size.
type Dimension struct {
	Size uint64  `xml:"start,attr"`
	Ref  *uint32 `xml:"valueReference,attr"`
}

// FixedStep returns the one step that the FMU's model takes, in seconds, or 0 if it has no such step.
//
// FMI 2 can say so only by a step size that must not vary, with the default experiment's. fgtime's own
// FMU reads like that, but takes any size that stays the same.
func (d *Description) FixedStep() float64 {
	if d.InternalStep > 0 || d.VariableStep || d.Tool == "fgtime" {
		return d.InternalStep
	}
	return d.StepSize
}

// Input reports whether the variable is an input.
func (v *Variable) Input() bool { return v.Causality == "input" }

// Structural reports whether the variable is a parameter on which the sizes of arrays may depend.
func (v *Variable) Structural() bool { return v.Causality == "structuralParameter" }

// Live reports whether the variable may be set between steps.
func (v *Variable) Live() bool {
	return v.Input() || v.Causality == "parameter" && v.Variability == "tunable"
}

// Settable reports whether the variable may be given a start value.
func (v *Variable) Settable() bool {
	return v.Live() || len(v.Start) > 0 && v.Variability != "constant" && v.Causality != "independent"
}

// Discrete reports whether a new value is an event for the FMU.
func (v *Variable) Discrete() bool {
	isReal := v.Kind == wire.Float64 || v.Kind == wire.Float32
	return !isReal || v.Variability != "" && v.Variability != "continuous"
}

// Changing reports whether a step may change the variable.
func (v *Variable) Changing() bool {
	return !v.Live() && !v.Structural() && v.Variability != "constant" && v.Variability != "fixed"
}
