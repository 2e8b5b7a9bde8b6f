package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/configs"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

// settingFlags are a command's flags that write to a session's tree.
type settingFlags struct {
	config string
	given  []load.Flag
	file   string // the config file, once it is loaded
}

// addSettingFlags adds --config, --prop and the flag of each setting in tree. If
// only is not empty, it names those wanted.
func addSettingFlags(cmd *cobra.Command, tree *props.Tree, only ...string) *settingFlags {
	f := &settingFlags{}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.config, "config", "",
		"a YAML, TOML, JSON or PropertyList `FILE`, or a name from 'fgtime config'")
	flags.Func("prop", "set any property: `PATH=VALUE` (repeats)", func(text string) error {
		flag, err := load.ParseFlag("--prop", text)
		if err != nil {
			return errors.New("not PATH=VALUE")
		}
		f.given = append(f.given, flag)
		return nil
	})
	specs := tree.Specs()
	for i, spec := range specs {
		// A command's own settings are declared last, and take a flag such as --record from the session's.
		taken := slices.ContainsFunc(specs[i+1:], func(later props.Spec) bool { return later.Flag == spec.Flag })
		if spec.Flag != "" && !taken && (len(only) == 0 || slices.Contains(only, spec.Flag)) {
			f.add(cmd, spec)
		}
	}
	return f
}

func (f *settingFlags) add(cmd *cobra.Command, spec props.Spec) {
	path, isList := strings.CutSuffix(spec.Path, "[N]")
	flag := cmd.Flags().VarPF(&settingValue{flags: f, spec: spec, path: path, isList: isList}, spec.Flag, "",
		flagUsage(spec, isList))
	flag.Annotations = map[string][]string{sectionKey: {sectionOf(spec.Path)}}
	if spec.Type == props.Bool {
		flag.NoOptDefVal = "true"
	}
	if len(spec.Choices) > 0 {
		// It fails only for a flag that already has completions.
		_ = cmd.RegisterFlagCompletionFunc(spec.Flag,
			cobra.FixedCompletions(spec.Choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

func flagUsage(spec props.Spec, isList bool) string {
	usage := spec.Meaning
	if first, _, _ := strings.Cut(usage, " "); first[1:] == strings.ToLower(first[1:]) {
		usage = strings.ToLower(usage[:1]) + usage[1:]
	}
	switch {
	case isList:
		usage += " (repeats)"
	case len(spec.Choices) > 0:
		usage += " (" + spec.Range() + ")"
	}
	return usage
}

// A settingValue is a pflag.Value that leaves all checking to the loader.
type settingValue struct {
	flags  *settingFlags
	spec   props.Spec
	path   string
	isList bool
}

func (v *settingValue) String() string { return v.spec.Default }

func (v *settingValue) Type() string {
	if v.spec.Type == props.Bool {
		return "bool"
	}
	return v.spec.Metavar
}

func (v *settingValue) Set(text string) error {
	name, given, values := "--"+v.spec.Flag, &v.flags.given, []string{text}
	if i := slices.IndexFunc(*given, func(f load.Flag) bool { return f.Name == name }); i >= 0 && v.isList {
		// The whole list moves to the end, where it beats an earlier --prop.
		values = slices.Concat((*given)[i].Values, values)
		*given = slices.Delete(*given, i, i+1)
	}
	*given = append(*given, load.Flag{Name: name, Path: v.path, Values: values})
	return nil
}

// load fills the session's tree. A file hides a built-in set-up of the same name.
func (f *settingFlags) load(s *session.Session) error {
	sources := load.Sources{File: cmp.Or(f.config, os.Getenv("FGTIME_CONFIG")), Env: true, Flags: f.given}
	if text, ok := configs.Text(sources.File); ok {
		if info, err := os.Stat(sources.File); err != nil || info.IsDir() {
			sources.File, sources.Text = sources.File+".yaml", text
		}
	}
	if sources.Text == nil {
		f.file = sources.File
	}
	return s.Load(sources)
}

// recordTargets returns where a tree sends its frame records.
func recordTargets(tree *props.Tree) []string {
	var targets []string
	for i := range props.MaxListItems {
		if target := tree.Get(fmt.Sprintf("%s[%d]", record.OutPath, i)).String(); target != "" {
			targets = append(targets, target)
		}
	}
	return targets
}
