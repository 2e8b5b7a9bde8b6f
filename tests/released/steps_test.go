package released_test

import (
	"bufio"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

// recordSteps returns the step records of a short run, in which a participant puts out each kind of value.
func recordSteps(t *testing.T, binary, format string) string {
	args := "run --participants 0 --wait-for 1 --fast --steps 4 --out-steps - --format " + format +
		" --prop /in/gain=2.5 --connect /out/x=/in/x" +
		" --record /out/x --record /in/x --record /out/on --record /out/note --record /in/gain --record /never"
	p := rig.StartCommand(t, exec.Command(binary, strings.Fields(args)...))
	conn, err := net.Dial("tcp", p.Address("participants"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(rig.Patience)); err != nil {
		t.Fatal(err)
	}
	answers := map[string]string{
		"0": `0.30000000000000004 true "plain"`,
		"1": `-1e-300 false "a%2C%22b%22"`,
		"2": `- - "=1%2B1"`,
		"3": `nan true ""`,
	}
	fmt.Fprintln(conn, "join 1 name=source set=/out/x,/out/on,/out/note")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if words := strings.Fields(lines.Text()); words[0] == "step" {
			fmt.Fprintln(conn, "done", words[1], answers[words[1]])
		}
	}
	return succeed(t, p)
}

// Row n has the values after n steps. A row for step 0, before the first step, adds to that and changes no other row.
// So does the last field, which says that a row is exact.
func TestStepRecordsKeepTheirFormAndMeaning(t *testing.T) {
	for format, stepZero := range map[string]*regexp.Regexp{
		"csv":   regexp.MustCompile(`(?m)^0,0,0,.*\n`),
		"jsonl": regexp.MustCompile(`(?m)^\{"run":0,"step":0,"sim_sec":0,.*\n`),
	} {
		got := stepZero.ReplaceAllString(recordSteps(t, rig.Binary(t), format), "")
		got = regexp.MustCompile(`(?m)(?:,exact|,1|,"exact":true(\}))$`).ReplaceAllString(got, "$1")
		if want := string(stored(t, "baaf068/steps."+format)); got != want {
			t.Errorf("the rows are\n%s\nand were\n%s", got, want)
		}
	}
}
