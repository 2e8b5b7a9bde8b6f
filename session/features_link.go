package session

import (
	"github.com/fgtime/fgtime/internal/generic"
	"github.com/fgtime/fgtime/internal/multiplayer"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/phaselock"
	"github.com/fgtime/fgtime/props"
)

// linkFeatures puts inputs first, so that a tick's outputs carry what it took in.
func linkFeatures(tree *props.Tree) []part.Start {
	lock := phaselock.Declare(tree)
	genericIn, genericOut := generic.Declare(tree, lock.Share)
	multiplayIn, multiplayOut := multiplayer.Declare(tree)
	return []part.Start{genericIn, multiplayIn, genericOut, multiplayOut, lock.Start}
}
