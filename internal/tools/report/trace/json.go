package trace

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

func readJSON(line string, r *row) error {
	if strings.TrimSpace(line) == "" || line[0] == '#' {
		return errBlank
	}
	// The /frames stream sends this in place of records that it dropped. The frame numbers show the gap too.
	if strings.HasPrefix(line, `{"missed":`) {
		return errBlank
	}
	object := gjson.Parse(line)
	if !object.IsObject() || !gjson.Valid(line) {
		return errors.New("it is not a whole JSON object")
	}
	object.ForEach(func(name, value gjson.Result) bool {
		c := columnOf(name.Str)
		if c != unread && value.Type != gjson.Null && (r.cells[c] == "" || name.Str == c.String()) {
			r.cells[c] = strings.TrimSpace(cmp.Or(value.Str, strings.Trim(value.Raw, `"`)))
		}
		return true
	})
	return nil
}
