//go:build peers

package released_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// compile builds one of the release's C examples, which includes the release's header.
func compile(t *testing.T, source, example string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	succeed(t, rig.StartCommand(t, exec.Command("cc", "-o", program, filepath.Join(source, "examples", example))))
	return program
}

func TestReleasedParticipantsPrintTheDigitsOfTheirDocs(t *testing.T) {
	source := rig.ReleasedSource(t)
	controller := compile(t, source, "participants/controller.c")
	session := rig.Start(t, strings.Fields("run --participants 0 --wait-for 2 --fast --sim-sec 10")...)
	host, port, _ := strings.Cut(session.Address("participants"), ":")
	spring := rig.StartCommand(t, exec.Command("python3", filepath.Join(source, "examples/participants/spring.py"), port))
	inC := rig.StartCommand(t, exec.Command(controller, host, port))
	printed := succeed(t, spring) + succeed(t, inC)
	if !strings.Contains(read(t, source, "docs/participants.md"), "```\n"+printed+"```") {
		t.Errorf("they print\n%s", printed)
	}
	succeed(t, session)
}

func TestAReleasedProgramReadsTheClockPage(t *testing.T) {
	program := compile(t, rig.ReleasedSource(t), "clock/frames.c")
	page := filepath.Join(t.TempDir(), "page")
	session := rig.Start(t, "run", "--clock-page", page, "--out", "-", "--prop", "/sim/max-simtime-per-frame=0")
	rig.Eventually(t, "a frame", func() bool { return strings.Contains(session.Stdout(), "\n") })
	reader := rig.StartCommand(t, exec.Command(program, page))
	rig.Eventually(t, "three lines", func() bool { return strings.Count(reader.Stdout(), "\n") >= 3 || reader.Exited() })
	session.Signal(os.Interrupt)
	first := cells(t, "jsonl", []byte(succeed(t, session)))[0]
	var start float64
	if _, err := fmt.Sscan(first["tick"], &start); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(succeed(t, reader)), "\n")
	for _, line := range lines {
		var tick int64
		var sim string
		_, err := fmt.Sscanf(line, "tick %d sim %s s late", &tick, &sim)
		if want := fmt.Sprintf("%.3f", (float64(tick)-start)/120); err != nil || tick%12 != 0 || sim != want {
			t.Errorf("%q, where sim time is %s: %v", line, want, err)
		}
	}
}

// One session imports the FMU, and through it takes part in another.
func TestAReleasedFMUTakesPart(t *testing.T) {
	rig.FMUHelper(t)
	rigs := rig.Start(t, strings.Fields("run --participants 0 --wait-for 1 --fast --model-hz 128 --steps 3 "+
		"--prop /down=2.5 --record /up --out-steps -")...)
	file := filepath.Join(t.TempDir(), "rig.fmu")
	output(t, rig.Released(t), "fmu", "export", file, "--address", rigs.Address("participants"), "--model-hz", "128",
		"--get", "/down", "--set", "/up")
	importer := rig.Start(t, append(strings.Fields("run --fast --model-hz 128 --steps 4 --prop /fmu/m/up=-7.25 "+
		"--record /fmu/m/down --record /fmu/m/sim_sec --out-steps - --fmu"), "m="+file)...)
	for session, want := range map[*rig.Process]string{
		rigs:     `"step":3,"sim_sec":0.0234375,"/up":-7.25,"exact":true}`,
		importer: `"step":3,"sim_sec":0.0234375,"/fmu/m/down":2.5,"/fmu/m/sim_sec":0.015625}`,
	} {
		if rows := succeed(t, session); !strings.Contains(rows, want) {
			t.Errorf("no row ends with %s:\n%s", want, rows)
		}
	}
}
