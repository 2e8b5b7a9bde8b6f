package report

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func stepFacts(t *testing.T, text string) (facts []string, warnings []string) {
	t.Helper()
	s := read(t, text).Steps[0]
	for _, b := range s.section().Blocks {
		for _, f := range b.Facts {
			facts = append(facts, f.Label+": "+f.Text)
		}
	}
	return facts, s.Warnings
}

func TestStepRecordsAreSummedUpRunOverRunInAnySpelling(t *testing.T) {
	want := []string{
		"steps: 4 rows in 2 runs",
		"value: /a/x", "run 0: from 1.5 to 2.25, and 2.25 at 0.5 s", "run 1: from -3 to 1.5, and -3 at 0.5 s",
		"value: /a/on", "run 0: from 0 to 1, and 1 at 0.5 s", "run 1: from 0 to 0, and 0 at 0 s",
	}
	const csv = "run,step,sim_sec,/a/x,/a/name,/a/on\n0,0,0,1.5,a,false\n0,1,0.5,2.25,b,true\n1,0,0,1.5,a,false\n1,1,0.5,-3,b,\n"
	for name, text := range map[string]string{
		"CSV": csv,
		"a spreadsheet's": "\ufeffMy flight\r\n\r\n" + strings.NewReplacer(
			"\n", "\r\n", ",", ";", ".", ",", "sim_sec", "Sim sec", "true", "WAHR", "false", "FALSCH").Replace(csv),
		"JSON": `{"run":0,"step":0,"sim_sec":0,"/a/x":1.5,"/a/name":"a","/a/on":false}
{"run":0,"step":1,"sim_sec":0.5,"/a/x":2.25,"/a/name":"b","/a/on":true}
{"/a/on":false,"run":1,"step":0,"sim_sec":0,"/a/x":1.5,"/a/name":"7"}
{"run":1,"step":1,"sim_sec":0.5,"/a/x":-3,"/a/name":"b","/a/on":null}
`,
	} {
		if facts, warnings := stepFacts(t, text); !reflect.DeepEqual(facts, want) || len(warnings) > 0 {
			t.Errorf("%s gave %q, with the warnings %q", name, facts, warnings)
		}
	}
}

func TestInexactAndBrokenStepRecordsAreNamed(t *testing.T) {
	_, warnings := stepFacts(t, `{"run":0,"step":0,"sim_sec":0,"/x":1}
{"run":0,"step":1,"sim_sec":1,"/x":1,"exact":false}
{"run":0,"step":2,"sim_s`)
	if len(warnings) != 2 || !strings.HasPrefix(warnings[0], "line 3 is left out") || !strings.HasPrefix(warnings[1], "1 row went on without") {
		t.Errorf("the warnings are %q", warnings)
	}
	_, err := Check(t.Context(), time.Millisecond, Source{"steps", strings.NewReader("run,step,sim_sec\n0,0,0\n")})
	if err == nil || !strings.Contains(err.Error(), "needs the frame records") {
		t.Errorf("a check of step records gave %v", err)
	}
}

func TestALongCurveKeepsASpikeOfOneStep(t *testing.T) {
	var c curve
	for step := range 100_000 {
		c.add(reading{float64(step), map[int]float64{31_415: 9, 31_416: -9, 99_999: 1}[step]})
	}
	l := c.line("")
	spike := slices.Index(l.Y, 9)
	if got := fmt.Sprint(l.X[spike:spike+2], l.Y[spike:spike+2], l.X[0], l.X[len(l.X)-1]); got != "[31415 31416] [9 -9] 0 99999" {
		t.Errorf("the line has %s", got)
	}
	if len(l.X) > 2*maxStretches+2 || !slices.IsSorted(l.X) {
		t.Errorf("the line has %d points, or they are out of order", len(l.X))
	}
}

func FuzzStepRecords(f *testing.F) {
	f.Add("run,step,sim_sec,/x,exact\n0,0,0,1e308,true\n0,1,0.5,-1,false\n")
	f.Add(`{"run":0,"step":0,"sim_sec":0,"/x":1}` + "\n")
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := Read(t.Context(), Source{"steps", strings.NewReader(text)}); err == nil {
			if err := r.WriteHTML(&strings.Builder{}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
