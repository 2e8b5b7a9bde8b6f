package session

import (
	"github.com/fgtime/fgtime/internal/autosave"
	"github.com/fgtime/fgtime/internal/generic"
	"github.com/fgtime/fgtime/internal/jsbsim"
	"github.com/fgtime/fgtime/internal/multiplayer"
	"github.com/fgtime/fgtime/internal/nettime"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/participants"
	"github.com/fgtime/fgtime/internal/phaselock"
	"github.com/fgtime/fgtime/internal/reload"
	"github.com/fgtime/fgtime/internal/stage"
	"github.com/fgtime/fgtime/internal/telnet"
	"github.com/fgtime/fgtime/internal/web"
	"github.com/fgtime/fgtime/props"
)

// declareFeatures returns the features in the order of starting. That
// is also the order of hooks, so a tick's outputs carry what it took in.
func declareFeatures(tree *props.Tree, records part.Start) []part.Start {
	// The clock may step here, so nothing comes before it.
	features := []part.Start{nettime.Declare(tree)}
	features = append(features, telnet.Declare(tree), reload.Declare(tree), web.Declare(tree))

	lock := phaselock.Declare(tree)
	genericIn, genericOut := generic.Declare(tree, lock.Share)
	multiplayIn, multiplayOut := multiplayer.Declare(tree)
	features = append(features, genericIn, multiplayIn, genericOut, multiplayOut, lock.Start, autosave.Declare(tree), records)

	// JSBSim takes one connection in its life, so all that can fail comes before it.
	stepped := stage.Declare(tree)
	return append(features, participants.Declare(tree, stepped), jsbsim.Declare(tree, stepped), stepped.Start)
}
