package archive

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

// document has the elements of both versions of FMI.
type document struct {
	XMLName      xml.Name `xml:"fmiModelDescription"`
	Version      string   `xml:"fmiVersion,attr"`
	Model        string   `xml:"modelName,attr"`
	GUID         string   `xml:"guid,attr"`
	Token        string   `xml:"instantiationToken,attr"`
	Tool         string   `xml:"generationTool,attr"`
	CoSimulation *struct {
		Identifier   string `xml:"modelIdentifier,attr"`
		InternalStep string `xml:"fixedInternalStepSize,attr"`
		VariableStep flag   `xml:"canHandleVariableCommunicationStepSize,attr"`
		EventMode    flag   `xml:"hasEventMode,attr"`
	}
	ModelExchange, ScheduledExecution *struct{}
	DefaultExperiment                 struct {
		Tolerance string `xml:"tolerance,attr"`
		StartTime string `xml:"startTime,attr"`
		StopTime  string `xml:"stopTime,attr"`
		StepSize  string `xml:"stepSize,attr"`
	}
	Units         []unit `xml:"UnitDefinitions>Unit"`
	LogCategories []struct {
		Name string `xml:"name,attr"`
	} `xml:"LogCategories>Category"`
	TypeDefinitions, ModelVariables struct {
		Elements []element `xml:",any"`
	}
}

// A flag is a boolean attribute.
type flag string

func (f flag) on() bool {
	on, _ := strconv.ParseBool(strings.TrimSpace(string(f))) // Every flag is off by default.
	return on
}

type unit struct {
	Name string `xml:"name,attr"`
	Base *struct {
		Kg     int    `xml:"kg,attr"`
		M      int    `xml:"m,attr"`
		S      int    `xml:"s,attr"`
		A      int    `xml:"A,attr"`
		K      int    `xml:"K,attr"`
		Mol    int    `xml:"mol,attr"`
		Cd     int    `xml:"cd,attr"`
		Factor string `xml:"factor,attr"`
		Offset string `xml:"offset,attr"`
	} `xml:"BaseUnit"`
}

// An element is a variable or a type. FMI 2 puts half of its attributes on a child, such as <Real>.
type element struct {
	XMLName      xml.Name
	Name         string      `xml:"name,attr"`
	Description  string      `xml:"description,attr"`
	Ref          string      `xml:"valueReference,attr"`
	Causality    string      `xml:"causality,attr"`
	Variability  string      `xml:"variability,attr"`
	DeclaredType string      `xml:"declaredType,attr"`
	Clocks       string      `xml:"clocks,attr"`
	Unit         string      `xml:"unit,attr"`
	Relative     flag        `xml:"relativeQuantity,attr"`
	Timing       string      `xml:"intervalVariability,attr"`
	Interval     string      `xml:"intervalDecimal,attr"`
	Shift        string      `xml:"shiftDecimal,attr"`
	Start        *string     `xml:"start,attr"`
	Min          string      `xml:"min,attr"`
	Max          string      `xml:"max,attr"`
	Items        []Item      `xml:"Item"`
	Dimensions   []Dimension `xml:"Dimension"`
	Aliases      []struct {
		Name string `xml:"name,attr"`
	} `xml:"Alias"`
	Starts []struct {
		Value string `xml:"value,attr"`
	} `xml:"Start"`
	// Annotations is named to keep it out of Children, since tools put anything in it.
	Annotations struct{}
	Children    []element `xml:",any"`
}

var fmi2Kinds = map[string]wire.Kind{
	"Real": wire.Float64, "Integer": wire.Int32, "Enumeration": wire.Int32, "Boolean": wire.IntBoolean,
	"String": wire.String,
}

// ReadDescription reads the modelDescription.xml of a co-simulation FMU.
func ReadDescription(r io.Reader) (*Description, error) {
	decoder := xml.NewDecoder(files.NewTextReader(r))
	decoder.CharsetReader = func(label string, text io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") {
			return text, nil // The text reader has decoded it.
		}
		return charmap.Windows1252.NewDecoder().Reader(text), nil
	}
	var doc document
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, errors.New(descriptionFile + " has no <fmiModelDescription>")
	} else if err != nil {
		line, _ := decoder.InputPos()
		return nil, fmt.Errorf("%s:%d: %w", descriptionFile, line, err)
	}
	d, err := doc.header()
	if err != nil {
		return nil, err
	}
	types := map[string]*element{}
	for _, e := range doc.TypeDefinitions.Elements {
		types[e.Name] = e.typed()
	}
	units := doc.units()
	for _, e := range doc.ModelVariables.Elements {
		if e.XMLName.Local == "Clock" {
			d.Clocks = append(d.Clocks, e.clock(types))
		}
		if e.XMLName.Local == "Clock" || e.XMLName.Local == "Binary" || e.Clocks != "" {
			continue
		}
		v, err := e.variable(d.FMI, types, units)
		if err != nil {
			return nil, fmt.Errorf("%s: the variable %.80q %w", descriptionFile, e.Name, err)
		}
		d.Variables = append(d.Variables, v)
	}
	return d, nil
}

func (doc *document) header() (*Description, error) {
	major, _, _ := strings.Cut(strings.TrimSpace(doc.Version), ".")
	const advice = "export it again for co-simulation, which brings its own solver"
	switch {
	case major != "2" && major != "3":
		return nil, fmt.Errorf("it is of FMI version %.20q, and fgtime takes 2 and 3", doc.Version)
	case doc.CoSimulation == nil && doc.ModelExchange != nil:
		return nil, errors.New("it is for model exchange only: " + advice)
	case doc.CoSimulation == nil && doc.ScheduledExecution != nil:
		return nil, errors.New("it is for scheduled execution only: " + advice)
	case doc.CoSimulation == nil || doc.CoSimulation.Identifier == "":
		return nil, errors.New(descriptionFile + " has no <CoSimulation> with a modelIdentifier")
	}
	cosim, experiment := doc.CoSimulation, doc.DefaultExperiment
	d := &Description{
		FMI: int(major[0] - '0'), Model: doc.Model, Token: cmp.Or(doc.Token, doc.GUID), Tool: doc.Tool,
		Identifier: cosim.Identifier, InternalStep: max(finite(cosim.InternalStep), 0),
		VariableStep: cosim.VariableStep.on(), EventMode: cosim.EventMode.on(),
		Tolerance: finite(experiment.Tolerance), StepSize: max(finite(experiment.StepSize), 0),
		StartTime: finite(experiment.StartTime), StopTime: finite(experiment.StopTime),
	}
	for _, category := range doc.LogCategories {
		d.LogCategories = append(d.LogCategories, category.Name)
	}
	return d, nil
}

// units returns the units that have a definition, by name. FMI's eighth base, rad, has no dimension.
func (doc *document) units() map[string]signals.Unit {
	units := map[string]signals.Unit{}
	for _, u := range doc.Units {
		if b := u.Base; b != nil {
			units[u.Name] = signals.Unit{
				Name: u.Name, Base: [7]int{b.Kg, b.M, b.S, b.A, b.K, b.Mol, b.Cd},
				Factor: finite(cmp.Or(b.Factor, "1")), Offset: finite(b.Offset),
			}
		}
	}
	return units
}

func (e *element) clock(types map[string]*element) wire.Clock {
	declared := cmp.Or(types[e.DeclaredType], &element{})
	ref, _ := strconv.ParseUint(strings.TrimSpace(e.Ref), 10, 32) // The FMU refuses a wrong one.
	timing := cmp.Or(e.Timing, declared.Timing)
	return wire.Clock{
		Ref: uint32(ref), Timing: timing, Timed: e.Causality == "input" && timing != "triggered",
		Interval: finite(cmp.Or(e.Interval, declared.Interval)), Shift: finite(cmp.Or(e.Shift, declared.Shift)),
	}
}

// typed returns the element that is named after e's type.
func (e *element) typed() *element {
	for i, child := range e.Children {
		if _, isType := fmi2Kinds[child.XMLName.Local]; isType {
			return &e.Children[i]
		}
	}
	return e
}

func (e *element) kind(fmi int) (wire.Kind, bool) {
	switch name := e.XMLName.Local; {
	case fmi == 2:
		kind, known := fmi2Kinds[name]
		return kind, known
	case name == "Enumeration":
		return wire.Int64, true
	default:
		return wire.KindNamed(name)
	}
}

func (e *element) variable(fmi int, types map[string]*element, units map[string]signals.Unit) (Variable, error) {
	typed := e.typed()
	kind, known := typed.kind(fmi)
	ref, err := strconv.ParseUint(strings.TrimSpace(e.Ref), 10, 32)
	switch {
	case e.Name == "":
		return Variable{}, errors.New("has no name")
	case !known:
		return Variable{}, fmt.Errorf("has no type that FMI %d knows", fmi)
	case err != nil:
		return Variable{}, fmt.Errorf("has the valueReference %.20q, which is no 32-bit number", e.Ref)
	}
	declared := cmp.Or(types[typed.DeclaredType], &element{})
	unit := cmp.Or(typed.Unit, declared.Unit)
	v := Variable{
		Name: e.Name, Description: e.Description, Unit: cmp.Or(units[unit], signals.UnitNamed(unit)),
		Ref: uint32(ref), Kind: kind, Causality: cmp.Or(e.Causality, "local"), Variability: e.Variability,
		Min: limit(cmp.Or(typed.Min, declared.Min)), Max: limit(cmp.Or(typed.Max, declared.Max)),
		Items: declared.Items, Dimensions: e.Dimensions,
	}
	if cmp.Or(typed.Relative, declared.Relative).on() {
		v.Unit.Offset = 0 // A difference of 1 °C is one of 1 K.
	}
	if v.Variability == "" && strings.HasSuffix(strings.ToLower(v.Causality), "parameter") {
		v.Variability = "fixed"
	}
	if typed.Start != nil && kind == wire.String {
		v.Start = []string{*typed.Start}
	} else if typed.Start != nil {
		v.Start = strings.Fields(*typed.Start)
	}
	for _, start := range e.Starts {
		v.Start = append(v.Start, start.Value)
	}
	for _, alias := range e.Aliases {
		v.Aliases = append(v.Aliases, alias.Name)
	}
	return v, nil
}

func limit(text string) *float64 {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return nil
	}
	return &x
}

// finite returns 0 for an attribute that is absent, or that says "no value" as exporters do: by inf or a word.
func finite(text string) float64 {
	if x := limit(text); x != nil && !math.IsInf(*x, 0) && !math.IsNaN(*x) {
		return *x
	}
	return 0
}
