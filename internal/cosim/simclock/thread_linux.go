package simclock

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// A thread is one thread of the program, as /proc shows it. Its files stay open, which makes a look ten times
// cheaper, and keeps them from ever showing a later thread with the same ID.
type thread struct {
	pid, tid int
	// stat has its state, schedstat how much it has run, and syscall what it is blocked in.
	// Only a process that may trace it can read the last.
	stat, schedstat, syscall int
	runs                     []byte // schedstat, as last read
	// stirred says that it may have run since the program was last quiet.
	stirred bool
	// zombie says that it has exited and is not yet reaped, and gone that /proc has it no more.
	zombie, gone bool
	buffer       [512]byte
}

// openThread returns nil for a thread that has gone.
func openThread(pid, tid int) (*thread, error) {
	open := func(name string) (int, error) {
		return unix.Open(fmt.Sprintf("/proc/%d/task/%d/%s", pid, tid, name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	t := &thread{pid: pid, tid: tid, stirred: true}
	var errs [2]error
	t.stat, errs[0] = open("stat")
	t.schedstat, errs[1] = open("schedstat")
	t.syscall, _ = open("syscall")
	err := errors.Join(errs[:]...)
	if err == nil {
		return t, nil
	}
	t.close()
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return nil, nil
	}
	return nil, fmt.Errorf("thread %d in /proc: %w", tid, err)
}

func (t *thread) close() {
	for _, file := range []int{t.stat, t.schedstat, t.syscall} {
		if file >= 0 {
			unix.Close(file)
		}
	}
}

// read returns a file's text, which lasts until the next read.
func (t *thread) read(file int) []byte {
	size, _ := unix.Pread(file, t.buffer[:], 0) // A thread that has gone has no text.
	return t.buffer[:max(size, 0)]
}

// afterName returns the fields of a stat file from the state on. The name before them may hold any character.
func afterName(stat []byte) []byte {
	return bytes.TrimLeft(stat[bytes.LastIndexByte(stat, ')')+1:], " ")
}

// sleeps reports whether the thread waits for an event, or has exited. One that waits for a disk, or that a
// debugger has stopped, does not.
func (t *thread) sleeps() bool {
	fields := afterName(t.read(t.stat))
	t.gone = len(fields) == 0
	t.zombie = t.gone || fields[0] == 'Z' || fields[0] == 'X'
	return t.zombie || fields[0] == 'S'
}

// hasStopped confirms that a thread which sleeps has left its core: the kernel marks it first, and may yet find
// that it need not wait. A thread is still at work, too, if it waits for the reader of one of those outputs.
func (t *thread) hasStopped(outputs []fileID) bool {
	number, arguments, _ := bytes.Cut(t.read(t.syscall), []byte(" "))
	if bytes.HasPrefix(number, []byte("running")) {
		return false
	}
	if call, err := strconv.Atoi(string(number)); err != nil || call != unix.SYS_WRITE && call != unix.SYS_WRITEV {
		return true
	}
	first, _, _ := bytes.Cut(arguments, []byte(" "))
	file, _ := strconv.ParseInt(string(first), 0, 64)
	var info unix.Stat_t
	err := unix.Stat(fmt.Sprintf("/proc/%d/task/%d/fd/%d", t.pid, t.tid, file), &info)
	return err != nil || !slices.Contains(outputs, fileID{uint64(info.Dev), info.Ino}) //nolint:unconvert // Not on MIPS.
}

// hasRun reports whether the thread has been on a core since the last call.
func (t *thread) hasRun() bool {
	runs := t.read(t.schedstat)
	if bytes.Equal(runs, t.runs) {
		return false
	}
	t.runs = append(t.runs[:0], runs...)
	return true
}
