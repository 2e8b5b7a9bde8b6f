//go:build peers

package fmu_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestAHungFMUIsNotOnGrid(t *testing.T) {
	s := start(t, "%s --telnet 0", faulty(t, 2, hang, 5))
	s.AwaitLog("hanging")
	rig.Eventually(t, "the verdict to name it", func() bool {
		return strings.Contains(s.tell("get", "/sim/time/grid/verdict-reason"), "m has not answered for")
	})
	s.awaitValue("/sim/time/grid/verdict", "degraded")
	s.Kill()
}

func TestAGenericFileGivesAnFMUTheSameInputsAtAnyPace(t *testing.T) {
	var lines strings.Builder
	for line := range 60 {
		fmt.Fprintln(&lines, line+1)
	}
	definition := rig.File(t, "u.xml", `<PropertyList><generic><input><line_separator>newline</line_separator>
		<chunk><node>/fmu/p/u</node><type>double</type></chunk></input></generic></PropertyList>`)
	flags := fmt.Sprintf("--fmu p=%s --generic file,in,60,%s,%s --record /fmu/p/u --record /fmu/p/y --steps 120",
		build(t, "Plant", 2), rig.File(t, "u.csv", lines.String()), definition)
	results := map[float64]bool{}
	for _, pace := range []string{"", "--prop /sim/speed-up=7.3", "--fast"} {
		rows := start(t, "%s %s", flags, pace).ends(0).allRows(120)
		for _, r := range rows {
			if step, u := int(r.number("step")), r.number("/fmu/p/u"); u != float64((step+1)/2) {
				t.Fatalf("with %q step %d had the input %v", pace, step, u)
			}
		}
		results[rows[len(rows)-1].number("/fmu/p/y")] = true
	}
	if len(results) != 1 || results[0] {
		t.Errorf("the results are %v", results)
	}
}
