package load

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/props"
)

// readViper stacks the keys below subtree in a program's own viper.
func (l *layers) readViper(v *viper.Viper, subtree string) error {
	prefix := ""
	if subtree != "" {
		prefix = strings.ToLower(subtree) + "."
	}
	// Sub would lose the viper's flags and variables, so each key is asked for by its full name.
	keys := v.AllKeys()
	for _, setting := range l.names.settings {
		// AllKeys leaves out what only AutomaticEnv supplies.
		keys = append(keys, prefix+strings.ToLower(strings.ReplaceAll(setting.path[1:], "/", ".")))
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		name, ours := strings.CutPrefix(key, prefix)
		if !ours {
			continue
		}
		value := v.Get(key)
		if value == nil || !v.IsSet(key) && isBlank(value) {
			continue
		}
		place := "viper key " + key
		path, err := l.child("/", strings.ReplaceAll(name, ".", "/"), place)
		if err != nil {
			return err
		}
		spec, _ := l.names.spec(path)
		if text, isText := value.(string); isText && isList(spec) {
			value = strings.Split(text, ";")
		}
		if err := l.addGoValue(path, reflect.ValueOf(value), place); err != nil {
			return err
		}
	}
	_, err := l.stack(fmt.Sprintf("the viper's key %q", subtree))
	return err
}

// isBlank reports whether a value is what a flag without a default gives.
func isBlank(value any) bool {
	v := reflect.ValueOf(value)
	return v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0
}

// addGoValue records a value as viper's decoders, or a program, made it.
func (d *document) addGoValue(path string, v reflect.Value, place string) error {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case !v.IsValid(), (kind == reflect.Slice || kind == reflect.Map) && v.Len() == 0:
		return d.empty(path, place)
	case kind == reflect.Slice:
		for i := range v.Len() {
			item, err := d.item(path, i, place)
			if err != nil {
				return err
			}
			if err := d.addGoValue(item, v.Index(i), place); err != nil {
				return err
			}
		}
		return nil
	case kind == reflect.Map:
		members := map[string]reflect.Value{}
		for key, member := range v.Seq2() {
			members[fmt.Sprint(key)] = member
		}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			child, err := d.child(path, key, place)
			if err != nil {
				return err
			}
			if err := d.addGoValue(child, members[key], place); err != nil {
				return err
			}
		}
		return nil
	}
	value := goScalar(v)
	return d.add(path, value, value.String(), place)
}

func goScalar(v reflect.Value) props.Value {
	text := fmt.Sprint(v)
	switch typed, isNumber := number(text); {
	case v.Kind() == reflect.Bool:
		return props.Of(v.Bool())
	case isNumber && v.CanFloat():
		return typed.As(props.Double)
	case isNumber && v.Kind() != reflect.String:
		return typed
	}
	return props.Of(text)
}
