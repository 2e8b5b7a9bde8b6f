package simclock

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// longestRange is how many new IDs are tried one by one. For more, it is quicker to list /proc.
const longestRange = 200

// threads are all the threads of a program and of the processes that it has started.
type threads struct {
	// root is the process that was launched.
	root int
	// adopt is told of the process groups that the program has made.
	adopt  func(groups []int)
	groups []int
	// variable is in the environment of each of its processes.
	variable []byte
	page     *page

	all []*thread
	// loadavg ends with the newest process or thread ID on the machine. Those up to searched have been looked at.
	loadavg  *os.File
	searched int
	buffer   [128]byte
}

// newThreads comes before the launch.
func newThreads(variable string, page *page) (*threads, error) {
	if runs, err := os.ReadFile("/proc/self/schedstat"); err != nil || bytes.HasPrefix(runs, []byte("0 0 0")) {
		return nil, errors.New("this kernel does not count runs in /proc/self/schedstat")
	}
	loadavg, err := os.Open("/proc/loadavg")
	if err != nil {
		return nil, err
	}
	t := &threads{variable: []byte(variable + "\x00"), page: page, loadavg: loadavg}
	if t.searched = t.newestID(); t.searched == 0 {
		loadavg.Close()
		return nil, errors.New("/proc/loadavg does not tell the newest process")
	}
	return t, nil
}

func (t *threads) close() {
	t.loadavg.Close()
	for _, th := range t.all {
		th.close()
	}
}

// quiet reports whether there was a moment in this call at which every thread slept.
//
// The states are read one after another, so a thread could be woken after its turn by one that sleeps before its
// own. That one has then run, which its count of runs shows: each count is read before all the states, and after.
func (t *threads) quiet() (bool, error) {
	for _, th := range t.all {
		if th.stirred {
			if !th.sleeps() {
				return false, nil
			}
			th.hasRun()
		}
	}
	for _, th := range t.all {
		if !th.sleeps() || th.stirred && !th.hasStopped(t.page.shared.outputs[:]) {
			th.stirred = true
			return false, nil
		}
	}
	known := len(t.all)
	newest, err := t.search()
	quiet := err == nil && len(t.all) == known
	for _, th := range t.all {
		th.stirred = th.hasRun()
		quiet = quiet && !th.stirred
	}
	if quiet {
		// A thread has its ID before /proc shows it. But its maker is then awake, so the search has missed none.
		t.searched = newest
		t.dropGone()
		t.noteGroups()
	}
	return quiet, err
}

func (t *threads) dropGone() {
	t.all = slices.DeleteFunc(t.all, func(th *thread) bool {
		if th.gone {
			th.close()
			t.page.forget(th.tid)
		}
		return th.gone
	})
}

func (t *threads) rootLives() bool {
	return slices.ContainsFunc(t.all, func(th *thread) bool { return th.pid == t.root && !th.zombie })
}

func (t *threads) find(tid int) *thread {
	for _, th := range t.all {
		if th.tid == tid && !th.gone {
			return th
		}
	}
	return nil
}

// wake sends the signal that ends a timed wait: SIM_WAKE in launch/preload/sim.h.
func (t *threads) wake(tid int) {
	if th := t.find(tid); th != nil {
		th.stirred = true
		_ = unix.Tgkill(th.pid, tid, unix.SIGURG) // It may have been killed meanwhile.
	}
}

func (t *threads) newestID() int {
	size, _ := unix.Pread(int(t.loadavg.Fd()), t.buffer[:], 0) // The result is then 0.
	text := bytes.TrimSpace(t.buffer[:max(size, 0)])
	id, _ := strconv.Atoi(string(text[bytes.LastIndexByte(text, ' ')+1:]))
	return id
}

// search adds the program's new threads and processes, and returns the newest ID that it has looked at.
// It goes on until no ID is new, because a process that has gone may have started another first.
func (t *threads) search() (int, error) {
	for from := t.searched; ; {
		newest := t.newestID()
		if newest == from {
			return newest, nil
		}
		for _, id := range t.candidates(from, newest) {
			if err := t.consider(id); err != nil {
				return from, err
			}
		}
		from = newest
	}
}

// candidates returns the IDs after from and up to newest that may be in use.
func (t *threads) candidates(from, newest int) (ids []int) {
	if newest > from && newest-from <= longestRange {
		for id := from + 1; id <= newest; id++ {
			ids = append(ids, id)
		}
		return ids
	}
	// The IDs may have wrapped, even more than once in a long pause. /proc lists only each process's first thread.
	for _, pid := range listIDs("/proc") {
		ids = append(ids, pid)
		if t.find(pid) != nil || t.isNewProcess(pid) {
			ids = append(ids, listIDs(fmt.Sprintf("/proc/%d/task", pid))...)
		}
	}
	return ids
}

func listIDs(folder string) (ids []int) {
	entries, _ := os.ReadDir(folder) // The process may have gone.
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// consider adds a thread, if it is the program's and is not known yet.
func (t *threads) consider(tid int) error {
	if t.find(tid) != nil {
		return nil
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", tid)) // It may have gone.
	pid := statusField(status, "Tgid")
	if pid == 0 || t.find(pid) == nil && !t.isNewProcess(pid) {
		return nil
	}
	th, err := openThread(pid, tid)
	if th != nil {
		t.all = append(t.all, th)
	}
	return err
}

// isNewProcess reports whether a process is the program's. A daemon has lost its parent and its group,
// and is known by its environment.
func (t *threads) isNewProcess(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	group, _ := unix.Getpgid(pid)
	if pid == t.root || group == t.root || t.find(statusField(status, "PPid")) != nil {
		return true
	}
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return bytes.Contains(environment, t.variable)
}

// noteGroups has the program's other process groups end with it, since their clock does.
func (t *threads) noteGroups() {
	var groups []int
	for _, th := range t.all {
		if th.tid != th.pid || th.pid == t.root || th.zombie {
			continue
		}
		group, err := unix.Getpgid(th.pid)
		if err == nil && group != t.root && group != unix.Getpgrp() && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	if !slices.Equal(groups, t.groups) {
		t.groups = groups
		t.adopt(groups)
	}
}

// statusField returns a number from /proc/PID/status, or 0.
func statusField(status []byte, name string) int {
	_, rest, _ := bytes.Cut(status, []byte("\n"+name+":\t"))
	text, _, _ := bytes.Cut(rest, []byte("\n"))
	number, _ := strconv.Atoi(string(text))
	return number
}
