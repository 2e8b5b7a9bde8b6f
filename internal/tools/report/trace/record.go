// Package trace reads the frame records that package record writes, as a stream:
// also after a crash has cut them short or a spreadsheet has saved them again.
package trace

import (
	"strings"

	"github.com/fgtime/fgtime/internal/base/sheet"
	"github.com/fgtime/fgtime/internal/core/record"
)

// A Column is a field of a record that is read. Others are passed over.
type Column uint8

// Columns that a file gives in seconds are read as nanoseconds, Speed in billionths, and flags as 0 or 1.
const (
	Frame Column = iota
	Tick
	Grid
	Host
	Steady
	Late
	Remainder
	Steps
	Dt
	Sim
	Drift
	LostSteps
	Paused
	Resync
	Run
	Speed
	Dropped
	Overruns
	ErrorBound
	Machine
	// The columns from here on hold text.
	syncState
	member
	unread

	numColumns = syncState
)

var columnNames = [unread]string{
	"frame", "tick", "grid_ns", "host_ns", "steady_sec", "late_ns", "remainder_sec",
	"steps", "dt_sec", "sim_sec", "drift_ns", "lost_steps", "paused", "resync",
	"run", "speed", "dropped_sec", "overruns", "error_bound_ns", "machine", "sync_state", "member",
}

// String returns the column's name in a file.
func (c Column) String() string { return columnNames[c] }

func (c Column) inBillionths() bool {
	return c == Steady || c == Remainder || c == Dt || c == Sim || c == Speed || c == Dropped
}

func (c Column) isFlag() bool { return c == Paused || c == Resync }

// columnsByName has every field that fgtime writes, so that the usual names take one look-up.
var columnsByName = func() map[string]Column {
	columns := map[string]Column{}
	for _, name := range record.Fields() {
		columns[name] = unread
	}
	for c, name := range columnNames {
		columns[name] = Column(c)
	}
	return columns
}()

// columnOf also finds a name that someone has tidied, such as "Late ns".
func columnOf(name string) Column {
	if c, ok := columnsByName[name]; ok {
		return c
	}
	if c, ok := columnsByName[strings.Join(sheet.Words(name), "_")]; ok {
		return c
	}
	return unread
}

// A Record is one frame. Any of its columns may be missing.
type Record struct {
	// Line counts the file's lines from 1.
	Line int
	// Sync and Member are empty if they are missing.
	Sync, Member string

	values [numColumns]int64
	has    uint32
}

// Has reports whether the record holds all of columns.
func (r *Record) Has(columns ...Column) bool {
	for _, c := range columns {
		if r.has&(1<<c) == 0 {
			return false
		}
	}
	return true
}

// Get returns a column's value, or 0 if it is missing.
func (r *Record) Get(c Column) int64 { return r.values[c] }

func (r *Record) set(c Column, v int64) { r.values[c], r.has = v, r.has|1<<c }

// A row is a record as text. A missing cell is empty.
type row struct {
	line  int
	cells [unread]string
}
