// Package config tests how the binary takes its settings.
package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestEachFormatRunsAndABadValueExits2(t *testing.T) {
	for name, text := range map[string]string{
		"c.yaml": "\ufeffsim:\r\n  Model-Hz: \"%d\"\r\n",
		"c.toml": "[sim]\nmodel-hz = %d\n",
		"c.json": "{\"sim\":\n{\"model-hz\": %d}}",
		"c.xml":  "<PropertyList>\n<sim><model-hz>%d</model-hz></sim></PropertyList>",
	} {
		good := rig.Run(t, "", "run", "--frames", "1", "--config", rig.File(t, name, fmt.Sprintf(text, 240)))
		if good.Wait() != 0 || !strings.Contains(good.Stderr(), "model_hz=240") {
			t.Errorf("%s did not set the rate", name)
		}
		bad := rig.Run(t, "", "run", "--frames", "1", "--config", rig.File(t, name, fmt.Sprintf(text, -1)))
		if bad.Wait() != 2 || !strings.Contains(bad.Stderr(), name+":2: /sim/model-hz: refused") {
			t.Errorf("%s with a bad value: status %d", name, bad.Wait())
		}
	}
}

func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	t.Setenv("FGTIME_CONFIG", rig.File(t, "c.yaml", "sim: {model-hz: 100, frame-rate-throttle-hz: 10, speedup: 2}"))
	t.Setenv("FGTIME_MODEL_HZ", "200")
	t.Setenv("FGTIME_THROTTLE_HZ", "20")
	log := rig.Run(t, "", "run", "--frames", "1", "--throttle-hz", "50").Stderr()
	for _, want := range []string{"model_hz=200", "frame_hz=50", "did you mean /sim/speed-up?"} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %q", want)
		}
	}
}

// Two settings with one variable would both be set by it.
func TestEverySettingHasItsOwnVariables(t *testing.T) {
	tree := session.New().Tree()
	for _, spec := range tree.Specs() {
		for _, name := range []string{strings.TrimSuffix(spec.Path[1:], "[N]"), spec.Flag} {
			if name == "" || spec.Access == props.Output || spec.Default == "" || strings.Contains(name, "*") {
				continue
			}
			variable := "FGTIME_" + strings.ToUpper(strings.NewReplacer("/", "_", "-", "_").Replace(name))
			t.Setenv(variable, spec.Default)
			if c, err := load.Read(tree, load.Sources{Env: true}); err != nil || len(c.Writes) != 1 || c.Writes[0].Path != spec.Path {
				t.Errorf("%s: %v, %v", variable, c, err)
			}
			t.Setenv(variable, "")
		}
	}
}
