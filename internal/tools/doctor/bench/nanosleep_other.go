//go:build !linux

package bench

import "github.com/fgtime/fgtime/steadyclock"

func nanosleep(steadyclock.Rate) []Way { return nil }
