package session

import (
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/reload"
	"github.com/fgtime/fgtime/internal/telnet"
	"github.com/fgtime/fgtime/props"
)

func telnetFeatures(tree *props.Tree) []part.Start {
	return []part.Start{telnet.Declare(tree), reload.Declare(tree)}
}
