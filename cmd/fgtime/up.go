package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/usersocket"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/tools/rigfile"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

// These hidden flags make a process one member of its parent's rehearsal.
const (
	rehearseFlag = "rehearse-member"
	founderFlag  = "rehearse-founder"
)

type upFlags struct {
	*runFlags
	all             bool
	member, founder string
}

func upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up FILE [MEMBER | --all] [flags]",
		Short: "Run this machine's member of a rig file, or all its members",
		Long: "Run one member of a rig file, by default the one with this host's name. The members find each other,\n" +
			"and sim time starts when all are there.\n\n" +
			"With --all, every member runs on this machine, on loopback and with no key. The exit status is the rig's.\n\n" +
			"Any flag of 'fgtime run' may be added, and beats the file.",
		Example: "  fgtime up rig.yaml\n  fgtime up rig.yaml left\n  fgtime up rig.yaml --all --fast --sim-sec 60",
		Args:    cobra.RangeArgs(1, 2),
	}
	f := &upFlags{}
	cmd.Flags().BoolVar(&f.all, "all", false, "run every member on this machine")
	f.runFlags = addRunFlags(cmd)
	cmd.Flags().StringVar(&f.member, rehearseFlag, "", "")
	cmd.Flags().StringVar(&f.founder, founderFlag, "", "")
	for _, name := range []string{rehearseFlag, founderFlag, "member-name", "wait-members"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := strings.Join(args[1:], "")
		switch {
		case f.all && name != "":
			return usagef("give a member or --all, not both")
		case cmd.Flags().Changed("member-name"), cmd.Flags().Changed("wait-members"):
			return usagef("--member-name and --wait-members follow from the rig file's list of members")
		}
		rig, err := readRig(args[0])
		if err != nil {
			return err
		}
		if f.all {
			return f.rehearse(cmd, rig)
		}
		return f.runAlone(cmd, rig, name)
	}
	return cmd
}

func readRig(file string) (*rigfile.Rig, error) {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, usualRigFile)
	}
	rig, err := rigfile.Read(file, session.New().Tree())
	return rig, feature.BadInput(err)
}

// besideRig calls fn in the rig file's folder, where the file's names start. fn gets the file's full name.
func besideRig(rig *rigfile.Rig, fn func(file string) error) error {
	before, err := os.Getwd()
	if err != nil {
		return err
	}
	file, err := filepath.Abs(rig.File)
	if err != nil {
		return err
	}
	if err := os.Chdir(filepath.Dir(file)); err != nil {
		return err
	}
	defer os.Chdir(before) //nolint:errcheck // That folder may have been removed while the rig ran.
	return fn(file)
}

// runAlone runs one member, whose others are on their own machines.
func (f *upFlags) runAlone(cmd *cobra.Command, rig *rigfile.Rig, name string) error {
	index, err := rig.Find(name)
	if err != nil {
		return feature.BadInput(err)
	}
	plan, err := rig.Member(index, f.settings.sources)
	if err != nil {
		return feature.BadInput(err)
	}
	return besideRig(rig, func(file string) error {
		f.identity = usersocket.Session{Rig: file, Rank: index, File: file}
		if err := f.adopt(cmd, plan); err != nil {
			return err
		}
		return f.run(cmd)
	})
}

// adopt makes a plan the command's settings. An option on the command line beats the plan's.
func (f *runFlags) adopt(cmd *cobra.Command, plan rigfile.Plan) error {
	f.settings.sources = plan.Sources
	for name, option := range plan.Options {
		if cmd.Flags().Changed(name) {
			continue
		}
		if err := cmd.Flags().Set(name, option.Values[0]); err != nil {
			return usagef("%s: %w", option.Name, err)
		}
		if _, err := logLevel(cmd); err != nil {
			return usagef("%s: %w", option.Name, err)
		}
		if err := f.check(cmd); err != nil {
			return usagef("%s: %w", option.Name, err)
		}
	}
	return nil
}

// rehearse runs every member as a child, or is one of those children.
func (f *upFlags) rehearse(cmd *cobra.Command, rig *rigfile.Rig) error {
	rehearsal := rig.Rehearsal(f.settings.sources, f.founder)
	var plans []rigfile.Plan
	err := besideRig(rig, func(file string) (err error) {
		if plans, err = rehearsal.Plans(); err != nil {
			return feature.BadInput(err)
		}
		if f.member == "" {
			_, err = checkPlans(plans)
			return err
		}
		index, err := rig.Find(f.member)
		if err != nil {
			return err
		}
		f.identity = usersocket.Session{Rig: fmt.Sprint(file, os.Getppid()), Rank: index, File: file}
		return f.runAsChild(cmd, plans[index])
	})
	if err != nil || f.member != "" {
		return err
	}
	if err := f.check(cmd); err != nil {
		return err
	}
	return runChildren(cmd, rig.Names())
}

// runAsChild tells the parent when the member has started, and stops the rig when the parent closes stdin.
func (f *upFlags) runAsChild(cmd *cobra.Command, plan rigfile.Plan) error {
	if err := f.adopt(cmd, plan); err != nil {
		return err
	}
	ctx, giveUp := context.WithCancel(cmd.Context())
	defer giveUp()
	cmd.SetContext(ctx)
	started := make(chan struct{})
	f.started = func() {
		close(started)
		fmt.Fprintln(cmd.ErrOrStderr(), startedPrefix+f.session.Addr("group").String())
	}
	go func() {
		_, _ = io.Copy(io.Discard, cmd.InOrStdin()) // Any end of the pipe means the same.
		select {
		case <-started:
			if f.session.Tree().Set(conductor.CommandPath, props.Of(conductor.Stop)) == nil {
				return
			}
		default:
		}
		giveUp()
	}()
	return f.run(cmd)
}

// checkPlans returns the warnings and the first error that the members would start with. It opens nothing.
func checkPlans(plans []rigfile.Plan) (warnings []string, err error) {
	for _, plan := range plans {
		cmd := &cobra.Command{}
		addLogFlags(cmd)
		cmd.Flags().AddFlagSet(cmd.PersistentFlags())
		f := addRunFlags(cmd)
		var own []string
		if err = f.adopt(cmd, plan); err == nil {
			err = f.session.Load(plan.Sources)
		}
		if err == nil {
			own, err = f.session.Check()
		}
		for _, warning := range own {
			warnings = append(warnings, plan.Name+": "+warning)
		}
		if err != nil {
			return warnings, fmt.Errorf("the member %s: %w", plan.Name, err)
		}
	}
	return warnings, nil
}

// checkRig checks each member for a machine of its own, and all of them for one machine.
// A file need only suit one of the two, so what rules out the other is a warning.
func checkRig(file string) (warnings []string, err error) {
	rig, err := readRig(file)
	if err != nil {
		return nil, err
	}
	err = besideRig(rig, func(string) error {
		warnings, err = checkApart(rig)
		plans, together := rig.Rehearsal(load.Sources{}, "").Plans()
		var others []string
		if together == nil {
			others, together = checkPlans(plans)
		}
		switch {
		case together != nil && err == nil:
			warnings = append(warnings, "it cannot run with --all: "+together.Error())
		case together == nil && err != nil:
			others = append(others, "it runs only with --all: "+err.Error())
			warnings, err = others, nil
		case together != nil:
			err = together // That one is not merely for lack of a key.
		}
		return feature.BadInput(err)
	})
	return warnings, err
}

func checkApart(rig *rigfile.Rig) (warnings []string, err error) {
	plans := make([]rigfile.Plan, len(rig.Names()))
	for i := range plans {
		if plans[i], err = rig.Member(i, load.Sources{}); err != nil {
			return nil, err
		}
	}
	return checkPlans(plans)
}
