// Package nettime is a session's network time: it puts the steady clock under
// discipline, serves it by NTP, and ties the session to a group.
package nettime

import (
	"context"

	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/props"
)

// Declare declares network time.
func Declare(tree *props.Tree) part.Start {
	declareSettings(tree)
	declareOutputs(tree)
	return func(context.Context, *part.Env) error { return nil }
}
