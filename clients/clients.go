// Package clients holds fgtime's clients for other languages. The Go package only
// embeds the C headers, for the commands that compile or export C code.
package clients

import "embed"

// C holds c/fgtime.h and c/fgtime_participant.h.
//
//go:embed c/*.h
var C embed.FS
