package ntp

import (
	"time"

	"golang.org/x/sys/unix"
)

// systemLeap returns the leap second that the host's time daemon has told the kernel of.
func systemLeap() time.Duration {
	var state unix.Timex // With no modes set, the call only reads.
	_, _ = unix.Adjtimex(&state)
	switch {
	case state.Status&unix.STA_INS != 0:
		return time.Second
	case state.Status&unix.STA_DEL != 0:
		return -time.Second
	}
	return 0
}
