package export

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// maxProperties is the limit each way. It leaves room for the clocks within the protocol's.
const maxProperties = 250

// Options are the user's choices.
type Options struct {
	// Address and Name are the start values of the FMU's two parameters. An empty Name is the file's.
	Address, Name string
	// Get and Set hold [TYPE:]PATH for each output and input.
	Get, Set []string
	// Rate gives the step size that the FMU suggests.
	Rate steadyclock.Rate
}

// A Model is an FMU that can be written. Its fields fill the templates.
type Model struct {
	Identifier, GUID string
	Address, Name    string
	StepSize         float64
	// Variables are in the order of their value references, which participant.c relies on.
	Variables []Variable
	// Keys holds get= and set= for the protocol's first line, which have Gets and Sets paths.
	Keys       string
	Gets, Sets int
	// Outputs holds the positions of the outputs among the variables, from 1.
	Outputs []int
}

// A Variable is one of the FMU's variables. Path is empty for one that is no property.
type Variable struct{ Name, Type, Causality, Start, Unit, Description, Path string }

var (
	notInIdentifiers = regexp.MustCompile(`[^A-Za-z0-9]+`)
	nameSyntax       = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)
)

// identifier returns a name that C and MATLAB accept.
func identifier(text string) string {
	name := strings.Trim(notInIdentifiers.ReplaceAllString(text, "_"), "_")
	if name == "" || name[0] <= '9' {
		return "fgtime_" + name
	}
	return name
}

func clocks() []Variable {
	all := []Variable{
		{Name: "sim_sec", Unit: "s", Description: "The sim time at which the granted step starts"},
		{Name: "step", Description: "The number of the granted model step"},
		{Name: "tick", Description: "The tick of the session's newest frame"},
		{Name: "grid_sec", Unit: "s", Description: "The Unix time of that tick"},
		{Name: "steady_sec", Unit: "s", Description: "The steady clock", Path: "/sim/time/steady-clock-sec"},
		{Name: "mp_sec", Unit: "s", Description: "The multiplayer clock", Path: "/sim/time/mp-clock-sec"},
		{Name: "run", Type: "Integer", Description: "The run, which each reset changes", Path: "/sim/time/grid/run"},
	}
	for i := range all {
		all[i].Type, all[i].Causality, all[i].Start = cmp.Or(all[i].Type, "Real"), "output", "0"
	}
	return all
}

// New checks the options for an FMU in that file.
func New(file string, opts Options) (*Model, error) {
	id := identifier(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	m := &Model{Identifier: id, Name: opts.Name, StepSize: opts.Rate.Seconds(1)}
	if m.Name == "" {
		m.Name = id[:min(len(id), 64)]
	}
	address, err := netio.Destination(opts.Address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--address: %w", err)
	case !nameSyntax.MatchString(m.Name):
		return nil, errors.New("--name must have 1 to 64 letters, digits, dots, _ or -")
	}
	m.Address = address
	m.Variables = []Variable{
		{Name: "address", Start: address, Description: "Where the session's --participants listens"},
		{Name: "name", Start: m.Name, Description: "The participant's name, unique in the session"},
	}
	for i := range m.Variables {
		m.Variables[i].Type, m.Variables[i].Causality = "String", "parameter"
	}
	m.Variables = append(m.Variables, clocks()...)
	if err := m.add("--get", "output", opts.Get); err != nil {
		return nil, err
	}
	if err := m.add("--set", "input", opts.Set); err != nil {
		return nil, err
	}
	m.index()
	return m, nil
}

var types = map[string]struct{ fmi, start string }{
	"double": {"Real", "0"}, "int": {"Integer", "0"}, "bool": {"Boolean", "false"}, "string": {"String", ""},
}

// add makes a variable for each property. Its name is the path, with _ between the words.
func (m *Model) add(flag, causality string, properties []string) error {
	if len(properties) > maxProperties {
		return fmt.Errorf("%s is over the limit of %d properties", flag, maxProperties)
	}
	for _, text := range properties {
		typeName, given, typed := strings.Cut(text, ":")
		if !typed {
			typeName, given = "double", text
		}
		typ, known := types[strings.ToLower(typeName)]
		path, err := props.Resolve("/", strings.TrimSpace(given))
		name := identifier(path)
		same := func(v Variable) bool { return v.Path == path && v.Causality == causality }
		switch {
		case !known:
			return fmt.Errorf("%s %s: the type is not double, int, bool or string", flag, text)
		case err != nil:
			return fmt.Errorf("%s: %w", flag, err)
		case path == "/":
			return fmt.Errorf("%s needs the path of a property", flag)
		case slices.ContainsFunc(m.Variables, same):
			return fmt.Errorf("%s %s: the FMU has that property already", flag, text)
		}
		for slices.ContainsFunc(m.Variables, func(v Variable) bool { return v.Name == name }) {
			name += "_" + strings.TrimSuffix(causality, "put")
		}
		m.Variables = append(m.Variables, Variable{
			Name: name, Type: typ.fmi, Causality: causality, Start: typ.start, Description: path, Path: path,
		})
	}
	return nil
}

// index fills in what follows from the variables.
func (m *Model) index() {
	paths := map[string][]string{}
	for i, v := range m.Variables {
		if v.Path != "" {
			paths[v.Causality] = append(paths[v.Causality], v.Path)
		}
		if v.Causality == "output" {
			m.Outputs = append(m.Outputs, i+1)
		}
	}
	m.Gets, m.Sets = len(paths["output"]), len(paths["input"])
	m.Keys = "get=" + strings.Join(paths["output"], ",") + " set=" + strings.Join(paths["input"], ",")
	sum := sha256.Sum256(fmt.Append(nil, m.Identifier, m.Variables))
	m.GUID = fmt.Sprintf("{%x-%x-%x-%x-%x}", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}
