package session

import (
	"github.com/fgtime/fgtime/internal/nettime"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/props"
)

func syncFeatures(tree *props.Tree) []part.Start { return []part.Start{nettime.Declare(tree)} }
