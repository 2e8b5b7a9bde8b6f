package trace

import (
	"encoding/json"
	"errors"
	"strings"
)

func readJSON(line string, r *row) error {
	// The /frames stream marks a gap so. The frame numbers show it too.
	if strings.HasPrefix(line, `{"missed":`) {
		return errBlank
	}
	if readFlatJSON(line, r) {
		return nil
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(line), &fields) != nil {
		return errors.New("it is not a whole JSON object")
	}
	clear(r.cells[:])
	for name, raw := range fields {
		if c := columnOf(name); c != unread && string(raw) != "null" && (r.cells[c] == "" || name == c.String()) {
			r.cells[c] = strings.TrimSpace(strings.Trim(string(raw), `"`))
		}
	}
	return nil
}

// readFlatJSON reads a line as fgtime writes it, several times as fast as
// encoding/json. It gives up on anything else.
func readFlatJSON(line string, r *row) bool {
	if len(line) < 2 || line[0] != '{' || line[len(line)-1] != '}' {
		return false
	}
	for member := range strings.SplitSeq(line[1:len(line)-1], ",") {
		name, value, ok := strings.Cut(member, `":`)
		if !ok || len(name) < 2 || name[0] != '"' || value == "" {
			return false
		}
		for _, b := range []byte(name[1:]) {
			if b != '_' && (b < 'a' || b > 'z') {
				return false
			}
		}
		if value != "true" && value != "false" {
			for _, b := range []byte(value) {
				if b != '-' && b != '.' && (b < '0' || b > '9') {
					return false
				}
			}
		}
		if c := exactColumn(name[1:]); c != unread {
			r.cells[c] = value
		}
	}
	return true
}
