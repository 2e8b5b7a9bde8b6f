package launch

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/fgtime/fgtime/props"
)

const (
	mainRoot  = "/sim/time/launch/"
	namedRoot = "/sim/time/programs"
)

// A clock is what a program's own clocks show.
type clock string

const (
	machineClock clock = "machine"
	rigClock     clock = "rig"
	simClock     clock = "sim"
)

type settings struct {
	noPreload, simClock props.Handle[bool]
	named               props.Named
}

func declareSettings(tree *props.Tree) settings {
	asTyped := func(v props.Value) (props.Value, error) { return props.Of(v.String()), nil }
	return settings{
		noPreload: props.Declare[bool](tree, props.Spec{
			Path: mainRoot + "no-preload", Access: props.Startup, Flag: "no-preload",
			Meaning: "Leave the program after -- on this machine's clocks",
		}),
		simClock: props.Declare[bool](tree, props.Spec{
			Path: mainRoot + "sim-clock", Access: props.Startup, Flag: "sim-clock",
			Meaning: "Run the program after -- on sim time, and step it like a model",
		}),
		named: props.DeclareNamed(tree, namedRoot,
			props.Spec{Path: "command[N]", Parse: asTyped, Meaning: "A program to run, and its arguments"},
			props.Spec{
				Path: "clock", Default: string(rigClock),
				Choices: []string{string(machineClock), string(rigClock), string(simClock)},
				Meaning: "What that program's clocks show",
			},
			props.Spec{Path: "folder", Meaning: "Its working directory; empty is the session's"},
		),
	}
}

// read returns the programs that the settings ask for, with main first if there is one.
func (s *settings) read(main *exec.Cmd) ([]*Program, error) {
	if s.noPreload.Get() && s.simClock.Get() {
		return nil, errors.New("give --sim-clock or --no-preload, not both")
	}
	var all []*Program
	if main != nil {
		p := &Program{Args: slices.Clone(main.Args), name: filepath.Base(main.Args[0]), clock: rigClock, main: main}
		if s.noPreload.Get() {
			p.clock = machineClock
		} else if s.simClock.Get() {
			p.clock = simClock
		}
		all = append(all, p)
	}
	for _, node := range s.named.Nodes() {
		p, err := readNamed(node)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func readNamed(node *props.Node) (*Program, error) {
	if node.Index() > 0 {
		return nil, fmt.Errorf("%s: each program needs a name of its own", node.Path())
	}
	p := &Program{name: node.Name(), clock: rigClock}
	keys := node.Children()
	slices.SortFunc(keys, func(a, b *props.Node) int { return a.Index() - b.Index() })
	for _, key := range keys {
		switch value := key.Value().String(); key.Name() {
		case "command":
			p.Args = append(p.Args, value)
		case "clock":
			p.clock = clock(value)
		case "folder":
			p.folder = value
		default:
			return nil, fmt.Errorf("%s is not a setting: a program has command, clock and folder", key.Path())
		}
	}
	if len(p.Args) == 0 || p.Args[0] == "" {
		return nil, fmt.Errorf("%s needs a command, as in {command: [python3, pilot.py]}", node.Path())
	}
	return p, nil
}
