//go:build !linux

package poll

import (
	"os"
	"time"
)

const supported = false

func (system) yield() {}

func readNow(uintptr, []byte) int { return 0 }

func setMuted(uintptr, bool) {}

// Readable does not wait on this system.
func Readable(*os.File, time.Duration) bool { return false }
