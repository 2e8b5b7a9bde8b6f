package released_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/fgtime/fgtime/configs"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

// leaves returns the values in a YAML or JSON document by their paths.
func leaves(path string, document any) map[string]string {
	found := map[string]string{}
	switch branch := document.(type) {
	case map[string]any:
		for name, child := range branch {
			maps.Copy(found, leaves(path+"/"+name, child))
		}
	case []any:
		for i, child := range branch {
			maps.Copy(found, leaves(fmt.Sprintf("%s[%d]", path, i), child))
		}
	default:
		found[path] = fmt.Sprint(document)
	}
	return found
}

// A copy of a set-up that a user has saved must load, and so must today's set-up of that name, to the same values.
func TestEachConfigSetsAllThatItDid(t *testing.T) {
	names := "darkmod-capped darkmod-uncapped default doom fixed-loop flightgear group jsbsim simulink variable-loop"
	for name := range strings.FieldsSeq(names) {
		saved := stored(t, filepath.Join("a18d68f", "configs", name+".yaml"))
		want := settingsIn(t, saved)
		builtIn, _ := configs.Text(name)
		t.Run(name+"/saved", func(t *testing.T) { expectSettings(t, saved, want) })
		if name == "jsbsim" {
			want["/sim/time/stepped/late"] = "hold" // The changelog has this new default.
		}
		t.Run(name+"/built-in", func(t *testing.T) { expectSettings(t, builtIn, want) })
	}
}

func settingsIn(t *testing.T, text []byte) map[string]string {
	t.Helper()
	var document any
	if err := yaml.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	return leaves("", document)
}

func expectSettings(t *testing.T, text []byte, want map[string]string) {
	tree := session.New().Tree()
	config, err := load.Into(tree, load.Sources{File: "config.yaml", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	if len(config.Warnings) > 0 || len(config.Writes) == 0 {
		t.Errorf("%d writes, with the warnings %q", len(config.Writes), config.Warnings)
	}
	for path, value := range want {
		node, err := tree.Find(path)
		if err != nil {
			t.Errorf("%s: %v", path, err)
			continue
		}
		if path == "/sim/time/group/address" {
			value = "127.0.0.1:" + value // A bare port is stored in full.
		}
		if got := node.Value(); got.Type() == props.None || got != props.Untyped(value).As(got.Type()) {
			t.Errorf("%s is %q, want %q", path, got, value)
		}
		// A setting that is no longer declared would load as a user's own property, and do nothing.
		if _, declared := node.Spec(); !declared && strings.HasPrefix(path, "/sim/") {
			t.Errorf("%s is not a setting", path)
		}
	}
}
