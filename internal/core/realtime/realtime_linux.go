package realtime

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func pin(cpu int) (undo func() error, err error) {
	var before, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &before); err != nil {
		return nil, err
	}
	one.Set(cpu)
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		var allowed []int
		for i := 0; len(allowed) < before.Count(); i++ {
			if before.IsSet(i) {
				allowed = append(allowed, i)
			}
		}
		return nil, fmt.Errorf("this process cannot use that CPU (%w); it has %v", err, allowed)
	}
	return func() error { return unix.SchedSetaffinity(0, &before) }, nil
}

func prioritise(priority int) (undo func() error, err error) {
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil {
		return nil, err
	}
	fifo := unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: uint32(priority)}
	if err := unix.SchedSetAttr(0, &fifo, 0); err != nil {
		return nil, fmt.Errorf("%w: it needs CAP_SYS_NICE or a limit (ulimit -r, or LimitRTPRIO in systemd) "+
			"of at least %d, and a container must allow real-time tasks", err, priority)
	}
	return func() error { return unix.SchedSetAttr(0, before, 0) }, nil
}

func lockMemory() (unlock func() error, err error) {
	// The Go runtime reserves far more than it touches, so pages are locked as they are used.
	if err := unix.Mlockall(unix.MCL_CURRENT | unix.MCL_FUTURE | unix.MCL_ONFAULT); err != nil {
		return nil, fmt.Errorf("%w: it needs CAP_IPC_LOCK or no limit "+
			"(ulimit -l unlimited, or LimitMEMLOCK=infinity in systemd)", err)
	}
	return unix.Munlockall, nil
}
