// Package uplot embeds the chart library uPlot, so that pages work offline.
//
// The script, the style sheet and LICENSE (MIT) are unchanged files of the npm
// package uplot. To update them, run "npm pack uplot" and change [Version].
package uplot

import _ "embed" // For the files below.

// Version is that of the npm package.
const Version = "1.6.32"

// JS defines the global uPlot. It is safe inside a script element.
//
//go:embed uPlot.iife.min.js
var JS string

// CSS is the style sheet that the charts need.
//
//go:embed uPlot.min.css
var CSS string

// License must go with every copy of [JS].
//
//go:embed LICENSE
var License string
