package replay

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
)

// modelSettings start the paths of the settings that results depend on. Addresses, speeds and outputs are not among them.
var modelSettings = []string{
	stepper.Root + "connect", "/sim/time/jsbsim/set", "/sim/time/jsbsim/get", "/sim/time/jsbsim/command",
	"/sim/time/programs/",
}

// describeSetup returns the parts of a session's set-up, by the names that a message gives them.
// A setting or a start value is named by its path.
func describeSetup(env *feature.Env, st *stepper.Stepper) map[string]string {
	parts := map[string]string{}
	st.Inspect(func(_ int64, _ bool, roles []*stepper.Role) {
		for _, role := range roles {
			if !role.Joiner {
				parts["the model "+role.Name] = fmt.Sprintf("period %d, ports %s", role.Period, sumPorts(role))
			}
		}
	})
	var configs []string
	if env.Loaded != nil {
		configs = env.Loaded.Files
		for _, w := range env.Loaded.Writes {
			matters := slices.ContainsFunc(modelSettings, func(start string) bool { return strings.HasPrefix(w.Path, start) })
			if n, err := env.Tree.Find(w.Path); err == nil && w.Value.String() != "" {
				if _, declared := n.Spec(); matters || !declared {
					parts[n.Path()] = fmt.Sprintf("%q", w.Value.String())
				}
			}
		}
	}
	for _, path := range env.Inputs() {
		// A pipe is skipped, since it can be read only once. The feature that reads a file reports its errors.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !slices.Contains(configs, path) {
			parts["the file "+filepath.Base(path)] += sumFile(path)
		}
	}
	return parts
}

// sumPorts does not depend on the order of the ports, which for an FMU follows what is recorded.
func sumPorts(role *stepper.Role) string {
	sum := sha256.New()
	for _, ports := range [][]signals.Port{role.Inputs, role.Outputs} {
		paths := make([]string, len(ports))
		for i, port := range ports {
			paths[i] = port.Node.Path()
		}
		slices.Sort(paths)
		fmt.Fprintln(sum, paths)
	}
	return fmt.Sprintf("%.4x", sum.Sum(nil))
}

func sumFile(path string) string {
	sum := sha256.New()
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(sum, file)
	}
	if err != nil {
		return "unreadable"
	}
	return fmt.Sprintf("SHA-256 %.8x", sum.Sum(nil))
}

// changes names each part in which two set-ups differ.
func changes(then, now map[string]string) (texts []string) {
	all := maps.Clone(now)
	maps.Copy(all, then)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, was := then[name]
		present, is := now[name]
		switch {
		case !was:
			texts = append(texts, words.Printable(name+" is new"))
		case !is:
			texts = append(texts, words.Printable(name+" is missing"))
		case old != present:
			texts = append(texts, words.Printable(fmt.Sprintf("%s was %.200s, and is %.200s", name, old, present)))
		}
	}
	return texts
}
