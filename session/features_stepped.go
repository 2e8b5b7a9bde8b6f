package session

import (
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/props"
)

func steppedFeatures(*props.Tree) []part.Start { return nil }
