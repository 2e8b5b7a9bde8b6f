package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// sectionKey is the annotation that holds a flag's heading in the help.
const sectionKey = "section"

const (
	generalFlags = "Flags"
	clockFlags   = "Clocks"
	outputFlags  = "Outputs and servers"
	rigFlags     = "The rig"
	syncFlags    = "Network time"
	peerFlags    = "Co-simulators"
	threadFlags  = "Real time"
)

func sectionOf(path string) string {
	folder, _, nested := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, "/sim/"), "time/"), "/")
	switch {
	case folder == "fg-root":
		return peerFlags
	case !nested, folder == "grid", folder == "policy", folder == "control":
		return clockFlags
	case folder == "record", folder == "state", folder == "clock-page", folder == "telnet", folder == "http":
		return outputFlags
	case folder == "group":
		return rigFlags
	case folder == "sync", folder == "rehearsal":
		return syncFlags
	case folder == "process":
		return threadFlags
	}
	return peerFlags
}

// usageBySection is the usage of a command with too many flags for one list.
func usageBySection(cmd *cobra.Command) error {
	text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
	for _, heading := range []string{rigFlags, peerFlags, clockFlags, outputFlags, syncFlags, threadFlags, generalFlags} {
		var section pflag.FlagSet
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if append(flag.Annotations[sectionKey], generalFlags)[0] == heading {
				section.AddFlag(flag)
			}
		})
		text += fmt.Sprintf("\n%s:\n%s", heading, section.FlagUsagesWrapped(120))
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), text)
	return err
}
