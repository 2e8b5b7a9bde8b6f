//go:build !linux

package ntp

import "time"

// systemLeap returns 0: only Linux is asked for leap warnings.
func systemLeap() time.Duration { return 0 }
