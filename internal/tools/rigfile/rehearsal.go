package rigfile

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

const (
	loopback = "127.0.0.1"
	anyPort  = loopback + ":0"
)

var (
	// movableKeys are servers that no program of the rig has to find, so a second member's may take any port.
	movableKeys = []string{"http", "telnet", "serve-ntp"}
	// outputKeys name files that a member writes, as does every key that takes a TARGET.
	outputKeys = []string{"state", "clock-page", "log-inputs", "junit"}
)

// A Rehearsal is a whole rig on one machine: on loopback, with no key, and with nothing used twice.
type Rehearsal struct {
	rig   *Rig
	plans []Plan
}

// Rehearsal plans every member for this machine. given is the command line's, which is for the whole rig.
// founder is the first member's address in the group, or empty until that is known.
func (r *Rig) Rehearsal(given load.Sources, founder string) *Rehearsal {
	rehearsal := &Rehearsal{rig: r}
	flags := r.fromCommandLine(given)
	for i := range r.members {
		entries := slices.Concat(r.entriesOf(i), r.shareOf(i, flags))
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.key == "join" })
		advertise := entry{propKey, load.Flag{Name: r.File, Path: "/sim/time/group/advertise", Values: []string{""}}}
		entries = append(entries, r.derive("group", anyPort), r.derive("join", founder),
			r.derive("discover", "false"), r.derive("key-file", ""), advertise)
		rehearsal.plans = append(rehearsal.plans, r.plan(i, entries))
	}
	return rehearsal
}

// Plans reads the members' configs, moves their servers apart, and names any other thing that two members use.
// The working directory must be the rig file's.
func (h *Rehearsal) Plans() ([]Plan, error) {
	specs := h.rig.specsByPath()
	users := map[string]string{} // of each port or file
	plans := slices.Clone(h.plans)
	for i := range plans {
		plan := &plans[i]
		config, err := load.Read(h.rig.tree, plan.Sources)
		if err != nil {
			return nil, err
		}
		for j, write := range config.Writes {
			spec, place := specs[withoutIndex(write.Path)], config.Places[j]
			value := onLoopback(spec, write.Value.String())
			thing, advice := resource(spec, value, plan.Name)
			switch user := users[thing]; {
			case thing == "":
			case user == "" || user == plan.Name:
				users[thing] = plan.Name
			case slices.Contains(movableKeys, spec.Flag):
				value = anyPort
			default:
				return nil, fmt.Errorf("%s: on one machine, %s and %s cannot both use %s: %s", place, user, plan.Name, thing, advice)
			}
			if value != write.Value.String() {
				plan.Sources.Flags = append(plan.Sources.Flags, load.Flag{Name: place, Path: write.Path, Values: []string{value}})
			}
		}
	}
	return plans, nil
}

// onLoopback moves the address of a server to loopback.
func onLoopback(spec props.Spec, value string) string {
	if _, port, err := net.SplitHostPort(value); err == nil && spec.Metavar == "ADDR" {
		return net.JoinHostPort(loopback, port)
	}
	return value
}

// resource names the port or file that a setting takes for one member alone, if any, and says how to avoid a clash.
func resource(spec props.Spec, value, member string) (thing, advice string) {
	isOutput := spec.Metavar == "TARGET" || slices.Contains(outputKeys, spec.Flag)
	switch {
	case value == "", value == anyPort, spec.Flag == "join", strings.Contains(value, "://"):
	case spec.Metavar == "ADDR", spec.Metavar == "HOST:PORT":
		return "the " + spec.Flag + " address " + value, "give each member a port of its own"
	case isOutput && value == "-":
		return "stdout", "give it to one member, or write to files with " + memberWord + " in their name"
	case isOutput:
		// Members start within the same second, so {time} does not tell their files apart.
		file := filepath.Clean(value)
		if feature.OutputName(file, member, time.Time{}) == feature.OutputName(file, "another", time.Time{}) {
			return "the file " + file, "put " + memberWord + " in its name"
		}
	}
	return "", ""
}
