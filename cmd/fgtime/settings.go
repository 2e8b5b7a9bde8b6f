package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

// settingFlags are a command's flags that write to a session's tree.
type settingFlags struct {
	cmd     *cobra.Command
	sources load.Sources
}

// addSettingFlags adds --config, --prop and the flag of each setting in tree. If
// only is not empty, it names those wanted.
func addSettingFlags(cmd *cobra.Command, tree *props.Tree, only ...string) *settingFlags {
	f := &settingFlags{cmd, load.Sources{Env: true}}
	var all flag.FlagSet
	f.sources.AddFlags(&all, tree)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.AddGoFlag(all.Lookup("config"))
	flags.AddGoFlag(all.Lookup("prop"))
	for _, spec := range tree.Specs() {
		if spec.Flag == "" || flags.Lookup(spec.Flag) != nil || len(only) > 0 && !slices.Contains(only, spec.Flag) {
			continue
		}
		flags.AddGoFlag(all.Lookup(spec.Flag))
		flags.Lookup(spec.Flag).Annotations = map[string][]string{sectionKey: {sectionOf(spec.Path)}}
		if len(spec.Choices) > 0 {
			// It fails only for a flag that already has completions.
			_ = cmd.RegisterFlagCompletionFunc(spec.Flag,
				cobra.FixedCompletions(spec.Choices, cobra.ShellCompDirectiveNoFileComp))
		}
	}
	return f
}

// load fills the session's tree.
func (f *settingFlags) load(s *session.Session) error {
	if strings.Join(f.sources.Files, "") == "" {
		f.sources.Files = []string{os.Getenv("FGTIME_CONFIG")}
	}
	return untilSignal(f.cmd.Context(), func() error { return s.Load(f.sources) })
}

// untilSignal returns load's error, or leaves load behind once ctx ends. A config
// near the limits takes a second or two.
func untilSignal(ctx context.Context, load func() error) error {
	done := make(chan error, 1)
	go func() { done <- load() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("interrupted while reading the config: %w", ctx.Err())
	}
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
