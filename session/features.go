package session

import (
	"slices"

	"github.com/fgtime/fgtime/internal/autosave"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/record"
	"github.com/fgtime/fgtime/props"
)

type feature struct {
	start    part.Start
	scripted bool // whether it runs on a scripted host too
}

// declareFeatures returns the features in the order in which they start, which
// is also that of their hooks and governors.
func declareFeatures(tree *props.Tree) []feature {
	var features []feature
	for _, start := range slices.Concat(syncFeatures(tree), telnetFeatures(tree), webFeatures(tree), linkFeatures(tree), steppedFeatures(tree)) {
		features = append(features, feature{start: start})
	}
	return append(features, feature{start: autosave.Declare(tree)}, feature{start: record.Declare(tree), scripted: true})
}
