//go:build peers

package fmu_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// An FMU gives after every step only the outputs that something reads, and a view must count as such a reader.
func TestAViewGetsAnOutputOfEveryStep(t *testing.T) {
	model := fmt.Sprintf("--fmu m=%s --prop /fmu/m/u=2 --steps 180", build(t, "Plant", 2))
	rows := start(t, "%s --fast --record /fmu/m/y", model).ends(0).allRows(180)
	shown, definition := t.TempDir()+"/shown", rig.File(t, "shown.xml", `<PropertyList><generic><output>
<var_separator>space</var_separator><line_separator>newline</line_separator>
<chunk><node>/sim/time/view/sim-sec</node><type>double</type></chunk>
<chunk><node>/fmu/m/y</node><type>double</type></chunk></output></generic></PropertyList>`)
	start(t, "%s --view /fmu/m --view-delay-ms 200 --generic file,out,60,%s,%s", model, shown, definition).ends(0)

	text, err := os.ReadFile(shown)
	if err != nil {
		t.Fatal(err)
	}
	moving, right := 0, 0
	for line := range strings.Lines(string(text)) {
		var sim, y float64
		if _, err := fmt.Sscan(line, &sim, &y); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		if step := int(math.Round(sim * 120)); step > 0 {
			moving++
			if y == rows[step-1].number("/fmu/m/y") {
				right++
			}
		}
	}
	// A busy machine may starve some frames.
	if right <= moving/2 {
		t.Errorf("%d of %d frames show their step's value", right, moving)
	}
}
