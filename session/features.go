package session

import (
	"github.com/fgtime/fgtime/internal/core/autosave"
	"github.com/fgtime/fgtime/internal/core/reload"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/generic"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer"
	"github.com/fgtime/fgtime/internal/cosim/jsbsim"
	"github.com/fgtime/fgtime/internal/cosim/participants"
	"github.com/fgtime/fgtime/internal/cosim/phaselock"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/serve/telnet"
	"github.com/fgtime/fgtime/internal/serve/web"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/props"
)

// declareFeatures returns the features in the order of starting. That
// is also the order of hooks, so a tick's outputs carry what it took in.
func declareFeatures(tree *props.Tree, records feature.Start) []feature.Start {
	// The clock may step here, so nothing comes before it.
	features := []feature.Start{wiring.Declare(tree)}
	features = append(features, telnet.Declare(tree), reload.Declare(tree), web.Declare(tree))

	lock := phaselock.Declare(tree)
	genericIn, genericOut := generic.Declare(tree, lock.Share)
	multiplayIn, multiplayOut := multiplayer.Declare(tree)
	features = append(features, genericIn, multiplayIn, genericOut, multiplayOut, lock.Start, autosave.Declare(tree), records)

	// JSBSim takes one connection in its life, so all that can fail comes before it.
	stepped := stepper.Declare(tree)
	return append(features, participants.Declare(tree, stepped), jsbsim.Declare(tree, stepped), stepped.Start)
}
