package load

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/fgtime/fgtime/props"
)

// readTOML gives keys in alphabetical order, since the parser keeps no other.
func readTOML(d *document, file string, text []byte) error {
	var top map[string]any
	err := toml.Unmarshal(text, &top)
	if err == nil {
		return tomlValue(d, "/", top, file)
	}
	reason := strings.TrimPrefix(err.Error(), "toml: ")
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		if lines := strings.SplitN(string(text), "\n", line+1); line >= 1 && line <= len(lines) {
			reason += fmt.Sprintf(", in %.80q", strings.TrimSpace(lines[line-1]))
		}
		file = at(file, line)
	}
	return fmt.Errorf("%s: %s", file, reason)
}

func tomlValue(d *document, path string, value any, file string) error {
	var v props.Value
	switch x := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(x)) {
			child, err := d.child(path, key, file)
			if err == nil {
				err = tomlValue(d, child, x[key], file)
			}
			if err != nil {
				return err
			}
		}
		return nil
	case []any:
		for i, item := range x {
			if _, nested := item.([]any); nested {
				return nestedList(path, file)
			}
			child, err := d.item(path, i, file)
			if err == nil {
				err = tomlValue(d, child, item, file)
			}
			if err != nil {
				return err
			}
		}
		return nil
	case bool:
		v = props.Of(x)
	case int64:
		v = whole(x)
	case float64:
		v = props.Of(x)
	case time.Time:
		v = props.Of(x.Format(time.RFC3339Nano))
	default:
		v = props.Of(fmt.Sprint(x))
	}
	return d.add(path, v, v.String(), file)
}
