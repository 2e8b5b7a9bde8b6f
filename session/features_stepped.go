package session

import (
	"github.com/fgtime/fgtime/internal/jsbsim"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/participants"
	"github.com/fgtime/fgtime/internal/stage"
	"github.com/fgtime/fgtime/props"
)

func steppedFeatures(tree *props.Tree) []part.Start {
	shared := stage.Declare(tree)
	return []part.Start{jsbsim.Declare(tree, shared), participants.Declare(tree, shared), shared.Start}
}
