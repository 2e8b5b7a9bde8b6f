package session

import (
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/web"
	"github.com/fgtime/fgtime/props"
)

func webFeatures(tree *props.Tree) []part.Start { return []part.Start{web.Declare(tree)} }
