package session

import (
	"github.com/fgtime/fgtime/internal/multiplayer"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/phaselock"
	"github.com/fgtime/fgtime/props"
)

func linkFeatures(tree *props.Tree) []part.Start {
	multiplayIn, multiplayOut := multiplayer.Declare(tree)
	return []part.Start{multiplayIn, multiplayOut, phaselock.Declare(tree).Start}
}
