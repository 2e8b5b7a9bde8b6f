package session

import (
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/props"
)

func telnetFeatures(*props.Tree) []part.Start { return nil }
