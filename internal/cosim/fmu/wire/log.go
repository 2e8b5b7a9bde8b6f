package wire

import (
	"bytes"
	"encoding/json"
)

// logMark sets a Log apart from whatever else the FMU prints on the same stream.
const logMark = "\x1e"

// A Log is one call of the FMU's logger.
type Log struct {
	Status         FMIStatus
	Category, Text string
}

// An FMIStatus is what an FMU's functions return. Both versions of FMI number them alike.
type FMIStatus int32

// A function that returns FMIOK or FMIWarning has done its work.
const (
	FMIOK FMIStatus = iota
	FMIWarning
	FMIDiscard
	FMIError
	FMIFatal
)

// Line returns the log entry as one line.
func (l Log) Line() []byte {
	text, _ := json.Marshal(l) // Numbers and strings always marshal.
	return append(append([]byte(logMark), text...), '\n')
}

// CutLog splits a line of the helper's output into what the FMU printed and the log entry after that, if any.
func CutLog(line []byte) (printed []byte, entry *Log) {
	printed, marked, found := bytes.Cut(line, []byte(logMark))
	if !found || json.Unmarshal(marked, &entry) != nil {
		return line, nil
	}
	return printed, entry
}
