package session

import (
	"path"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
)

// onAnyClock holds the starts of the paths of the settings that work on a scripted clock, beside
// those directly in /sim and /sim/time. The others concern the network, other programs or the system.
var onAnyClock = []string{
	"/sim/freeze/", "/sim/time/control/", "/sim/time/game/", "/sim/time/grid/", "/sim/time/policy/",
	"/sim/time/record/", "/sim/time/rehearsal/", "/sim/time/reload/", "/sim/time/state/",
	"/sim/time/http/token-file", "/sim/time/http/allow-", stepper.Root + "end-", stepper.Root + "connect",
}

// A scriptedRun knows what a session cannot do on a scripted clock.
type scriptedRun struct {
	unable  []props.Spec
	ignored props.Handle[string]
}

// declareScripted comes after the session's other declarations, and before the program's.
func declareScripted(tree *props.Tree) scriptedRun {
	works := func(spec props.Spec) bool {
		folder := path.Dir(spec.Path)
		return spec.Access == props.Output || folder == "/sim" || folder == "/sim/time" ||
			slices.ContainsFunc(onAnyClock, func(start string) bool { return strings.HasPrefix(spec.Path, start) })
	}
	return scriptedRun{
		unable: slices.DeleteFunc(tree.Specs(), works),
		ignored: props.Declare[string](tree, props.Spec{
			Path: "/sim/time/ignored-settings", Meaning: "Settings that were given, but do nothing on a scripted clock",
		}),
	}
}

// nameIgnored tells the user which of the given settings will do nothing.
func (r scriptedRun) nameIgnored(tree *props.Tree, log zerolog.Logger) {
	var ignored []string
	for _, spec := range r.unable {
		n, err := tree.Find(strings.TrimSuffix(spec.Path, "[N]"))
		if err != nil {
			continue // An empty list has no node.
		}
		if n.Value() == defaultOf(spec) {
			continue
		}
		ignored = append(ignored, n.Path())
		if n.Path() == stepper.Root+"fast" || n.Path() == stepper.Root+"wait-for" {
			n.Publish(defaultOf(spec)) // The stepper does run, and would refuse these for lack of participants.
		}
	}
	r.ignored.Publish(strings.Join(ignored, ", "))
	if len(ignored) > 0 {
		log.Warn().Msg("these settings need a real clock, and are ignored on a scripted one: " + r.ignored.Get())
	}
}

func defaultOf(spec props.Spec) props.Value {
	if v, err := spec.Check(props.Untyped(spec.Default)); err == nil {
		return v
	}
	return props.Value{}.As(spec.Type)
}
