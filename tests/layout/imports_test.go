// Package layout_test keeps the module's shape.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/fgtime/fgtime/"

// dependencies returns all that each package of the module links.
func dependencies(t *testing.T) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Deps \" \"}}", module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	deps := map[string][]string{}
	// The standard library has an internal/ of its own.
	listing := strings.NewReplacer(module, "", " internal/", " std/internal/").Replace(string(out))
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		deps[paths[0]] = paths[1:]
	}
	return deps
}

func top(path string) string { return strings.Split(path, "/")[0] }

func TestImportsRunOneWay(t *testing.T) {
	above := []string{"session", "cmd"}
	forbidden := map[string][]string{
		"steadyclock": append([]string{"throttle", "mpclock", "timemanager", "lockstep", "props"}, above...),
		"throttle":    append([]string{"mpclock", "timemanager", "lockstep", "props"}, above...),
		"mpclock":     append([]string{"throttle", "timemanager", "lockstep", "props"}, above...),
		"timemanager": append([]string{"lockstep", "props"}, above...),
		"lockstep":    append([]string{"props"}, above...),
		"props":       append([]string{"steadyclock", "throttle", "mpclock", "timemanager", "lockstep"}, above...),
		"internal":    above,
	}
	deps := dependencies(t)
	for layer := range forbidden {
		if layer != "internal" && deps[layer] == nil {
			t.Errorf("there is no package %s", layer)
		}
	}
	for pkg, linked := range deps {
		for _, dep := range linked {
			if slices.Contains(forbidden[top(pkg)], top(dep)) {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}

// layers ranks the folders of internal/. A package may link only lower ranks and its own folder.
var layers = map[string]int{"base": 0, "feature": 1, "core": 2, "sync": 3, "serve": 3, "cosim": 3, "games": 4, "tools": 4}

// layerOf returns the folder of an internal package, or "" for any other.
func layerOf(pkg string) string {
	if rest, internal := strings.CutPrefix(pkg, "internal/"); internal {
		return top(rest)
	}
	return ""
}

func TestInternalLayersImportOnlyDownwards(t *testing.T) {
	for pkg, linked := range dependencies(t) {
		from := layerOf(pkg)
		if from == "" || from == "testkit" {
			continue
		}
		if _, known := layers[from]; !known {
			t.Errorf("%s is in no layer", pkg)
		}
		for _, dep := range linked {
			to := layerOf(dep)
			if to == "testkit" || to != "" && to != from && layers[to] >= layers[from] {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}

func TestPublicPackagesUseOnlyTheBase(t *testing.T) {
	for pkg, linked := range dependencies(t) {
		if slices.Contains([]string{"internal", "session", "cmd", "tests", "examples"}, top(pkg)) {
			continue
		}
		for _, dep := range linked {
			ntpClient := pkg == "steadyclock/discipline" && (dep == "internal/sync/ntp" || dep == "internal/sync/servo")
			if layer := layerOf(dep); layer != "" && layer != "base" && !ntpClient {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}

func TestClockPackagesLinkNoViperHTTPOrGossip(t *testing.T) {
	for pkg, linked := range dependencies(t) {
		if pkg != "props" && !slices.Contains([]string{"steadyclock", "throttle", "mpclock", "timemanager", "lockstep"}, top(pkg)) {
			continue
		}
		for _, dep := range linked {
			if strings.Contains(dep, "viper") || strings.Contains(dep, "memberlist") || strings.HasPrefix(dep, "net/http") {
				t.Errorf("%s links %s", pkg, dep)
			}
		}
	}
}

func TestTheBinaryLinksNoTestCode(t *testing.T) {
	for _, dep := range dependencies(t)["cmd/fgtime"] {
		if dep == "testing" || top(dep) == "tests" || strings.Contains(dep, "chromedp") {
			t.Errorf("fgtime links %s", dep)
		}
	}
}
