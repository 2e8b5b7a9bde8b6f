package load

import (
	"errors"
	"flag"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// AddFlags defines --config, --prop and the flag of each setting of tree, except for
// names that set has already. Parsing set then adds to s.Files and s.Flags; the values
// are checked when s is loaded. For pflag or cobra, pass set on to AddGoFlagSet.
func (s *Sources) AddFlags(set *flag.FlagSet, tree *props.Tree) {
	define := func(name, usage string, value *flagValue) {
		if set.Lookup(name) == nil {
			set.Var(value, name, usage)
		}
	}
	define("config", "a YAML, TOML, JSON or PropertyList `FILE`, or a built-in set-up (repeats; the later wins)",
		&flagValue{set: s.addFile})
	define("prop", "set any property: `PATH=VALUE` (repeats)", &flagValue{set: s.addProp})
	// Of two settings with one flag, the later gets it: a program declares its own after the session's.
	for _, spec := range slices.Backward(tree.Specs()) {
		if spec.Flag != "" {
			define(spec.Flag, usageOf(spec), &flagValue{spec, func(text string) error {
				s.addSetting(spec, text)
				return nil
			}})
		}
	}
}

func (s *Sources) addFile(name string) error {
	s.Files = append(s.Files, name)
	return nil
}

func (s *Sources) addProp(text string) error {
	f, err := ParseFlag("--prop", text)
	if err != nil {
		return errors.New("not PATH=VALUE")
	}
	s.Flags = append(s.Flags, f)
	return nil
}

func (s *Sources) addSetting(spec props.Spec, text string) {
	name, values := "--"+spec.Flag, []string{text}
	if i := slices.IndexFunc(s.Flags, func(f Flag) bool { return f.Name == name }); i >= 0 && isList(spec) {
		// The whole list moves to the end, where it beats an earlier --prop.
		values = slices.Concat(s.Flags[i].Values, values)
		s.Flags = slices.Delete(s.Flags, i, i+1)
	}
	s.Flags = append(s.Flags, Flag{Name: name, Path: strings.TrimSuffix(spec.Path, "[N]"), Values: values})
}

func usageOf(spec props.Spec) string {
	usage := spec.Meaning
	if first, _, _ := strings.Cut(usage, " "); first != "" && first[1:] == strings.ToLower(first[1:]) {
		usage = strings.ToLower(usage[:1]) + usage[1:]
	}
	switch {
	case isList(spec):
		usage += " (repeats)"
	case len(spec.Choices) > 0:
		usage += " (" + spec.Range() + ")"
	}
	return usage
}

// A flagValue suits both package flag and pflag.
type flagValue struct {
	spec props.Spec
	set  func(string) error
}

func (v *flagValue) Set(text string) error { return v.set(text) }
func (v *flagValue) String() string        { return v.spec.Default }
func (v *flagValue) IsBoolFlag() bool      { return v.spec.Type == props.Bool }

// Type is the name that pflag's help gives the value.
func (v *flagValue) Type() string {
	if v.IsBoolFlag() {
		return "bool"
	}
	return v.spec.Metavar
}
