package archive

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/fgtime/fgtime/internal/base/files"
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
	// Variables leaves out clocks, clocked variables and binary data.
	Variables []Variable
}

// A Variable is a scalar or, in FMI 3, an array.
type Variable struct {
	Name, Description, Unit string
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

// Changing reports whether a step may change the variable.
func (v *Variable) Changing() bool {
	return !v.Live() && !v.Structural() && v.Variability != "constant" && v.Variability != "fixed"
}

// document has the elements of both versions of FMI.
type document struct {
	XMLName      xml.Name `xml:"fmiModelDescription"`
	Version      string   `xml:"fmiVersion,attr"`
	Model        string   `xml:"modelName,attr"`
	GUID         string   `xml:"guid,attr"`
	Token        string   `xml:"instantiationToken,attr"`
	CoSimulation *struct {
		Identifier   string  `xml:"modelIdentifier,attr"`
		InternalStep float64 `xml:"fixedInternalStepSize,attr"`
	}
	ModelExchange, ScheduledExecution *struct{}
	DefaultExperiment                 struct {
		Tolerance float64 `xml:"tolerance,attr"`
	}
	TypeDefinitions, ModelVariables struct {
		Elements []element `xml:",any"`
	}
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
	for _, e := range doc.ModelVariables.Elements {
		if e.XMLName.Local == "Clock" || e.XMLName.Local == "Binary" || e.Clocks != "" {
			continue
		}
		v, err := e.variable(d.FMI, types)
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
	return &Description{
		FMI: int(major[0] - '0'), Model: doc.Model, Token: cmp.Or(doc.Token, doc.GUID),
		Identifier: doc.CoSimulation.Identifier, InternalStep: doc.CoSimulation.InternalStep,
		Tolerance: doc.DefaultExperiment.Tolerance,
	}, nil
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

func (e *element) variable(fmi int, types map[string]*element) (Variable, error) {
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
	v := Variable{
		Name: e.Name, Description: e.Description, Unit: cmp.Or(typed.Unit, declared.Unit),
		Ref: uint32(ref), Kind: kind, Causality: cmp.Or(e.Causality, "local"), Variability: e.Variability,
		Min: limit(cmp.Or(typed.Min, declared.Min)), Max: limit(cmp.Or(typed.Max, declared.Max)),
		Items: declared.Items, Dimensions: e.Dimensions,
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
