package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

// Many FMUs give the reason for a failure only if their logging is on, so it always is. They may then log a note,
// which is a message with the status OK, for every call. Unless the log is verbose, the helper asks only for the
// categories of failures, and passes on only the first notes.

const (
	// maxLogText is where a message is cut, in bytes.
	maxLogText = 4096
	maxNotes   = 20
	// maxReasons is how many of the FMU's messages an error quotes. The last is often only "it failed".
	maxReasons = 3
)

// notesLeft counts down. Any of the FMU's threads may log.
var notesLeft atomic.Int64

// reasons holds the newest messages since the last step began.
var reasons struct {
	sync.Mutex
	entries []wire.Log
}

// wanted reports whether a message with that status is worth formatting.
func wanted(status uintptr) bool {
	return wire.FMIStatus(status) != wire.FMIOK || notesLeft.Load() > 0
}

func log(status, category uintptr, text string) {
	entry := wire.Log{Status: wire.FMIStatus(status), Category: string(cText(category, 80))}
	entry.Text = strings.TrimSpace(text[:min(len(text), maxLogText)])
	keepReason(entry)
	if entry.Status == wire.FMIOK && notesLeft.Add(-1) == 0 {
		entry.Text += " (for further notes, give --log-level debug)"
	}
	_, _ = os.Stderr.Write(entry.Line()) // It fails only if fgtime has gone.
}

func keepReason(entry wire.Log) {
	if entry.Status == wire.FMIOK {
		return
	}
	reasons.Lock()
	defer reasons.Unlock()
	if !slices.Contains(reasons.entries, entry) {
		reasons.entries = append(reasons.entries[max(0, len(reasons.entries)+1-maxReasons):], entry)
	}
}

func forgetReasons() {
	reasons.Lock()
	defer reasons.Unlock()
	reasons.entries = nil
}

// withReasons returns an error that quotes what the FMU has said of a failure.
func withReasons(failure string) error {
	reasons.Lock()
	defer reasons.Unlock()
	var texts []string
	for _, entry := range reasons.entries {
		texts = append(texts, entry.Text)
	}
	if len(texts) == 0 {
		return errors.New(failure)
	}
	return fmt.Errorf("%s: %q", failure, strings.Join(texts, "; "))
}

// limitLogging follows the making of the instance. function is the standard's SetDebugLogging.
func (l *library) limitLogging(function string, setup *wire.Setup) {
	if setup.Verbose {
		return
	}
	notesLeft.Store(maxNotes)
	var pinned runtime.Pinner
	defer pinned.Unpin()
	var categories []*byte
	for _, name := range setup.LogCategories {
		if ofFailures.MatchString(name) {
			text := &[]byte(name + "\x00")[0]
			pinned.Pin(text)
			categories = append(categories, text)
		}
	}
	setLogging, err := l.find(function)
	if err != nil || len(categories) == 0 {
		return
	}
	// Some FMUs leave the categories that are not named as they were. One that refuses only logs more.
	purego.SyscallN(setLogging, l.instance, 0, 0, 0)
	purego.SyscallN(setLogging, l.instance, 1, uintptr(len(categories)), uintptr(unsafe.Pointer(&categories[0])))
}

var ofFailures = regexp.MustCompile(`(?i)warning|discard|error|fatal`)
