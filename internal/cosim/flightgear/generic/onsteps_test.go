package generic

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
)

const (
	stickChunk = "<chunk><node>/stick</node><type>double</type></chunk>"
	// stickRows records the signal /elevator, to which /stick is connected.
	stickRows = stepper.Root + "connect=/stick=/elevator /sim/time/record/property=/elevator /sim/time/record/format=csv"
)

// playSteps plays lines into /stick for a number of steps. It returns each row's run and value, and the session's error.
func playSteps(t *testing.T, hz, chunk, lines string, steps int, during func(*session), more ...string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	rows := filepath.Join(dir, "rows.csv")
	channel := fmt.Sprintf("file,in,%s,%s,%s", hz, write(t, filepath.Join(dir, "stick.csv"), lines),
		definitionFile(t, commas+chunk))
	s := start(t, append(append(strings.Fields(stickRows), more...), channel, "/sim/time/record/out-steps="+rows,
		fmt.Sprint(stepper.Root, "end-after-steps=", steps))...)
	if during != nil {
		during(s)
	}
	s.await("the end", func() bool {
		s.Frame()
		return s.Stopped().Err() != nil
	})
	ending := s.Close()
	text, err := os.ReadFile(rows)
	if err != nil {
		t.Fatal(err)
	}
	var cells []string
	for _, row := range strings.Fields(string(text))[1:] {
		fields := strings.Split(row, ",")
		cells = append(cells, fields[0]+":"+fields[3])
	}
	return strings.Join(cells, " "), ending
}

func TestAFileThatFeedsASignalPlaysOnSimTime(t *testing.T) {
	relative := strings.Replace(stickChunk, "</chunk>", "<relative>true</relative></chunk>", 1)
	// A row shows the input that its step used.
	for _, c := range []struct{ hz, chunk, lines, want string }{
		{"60", stickChunk, "1\n2\n3\n", "0:1 0:1 0:1 0:2 0:2 0:3 0:3 0:3"},
		{"50", stickChunk, "1\n2\n3\n4\n", "0:1 0:1 0:1 0:1 0:2 0:2 0:3 0:3"},
		{"120", stickChunk, "1\njunk\n3\n", "0:1 0:1 0:1 0:3 0:3 0:3 0:3 0:3"},
		{"10000", relative, strings.Repeat("1\n", 400), "0:1 0:1 0:84 0:167 0:251 0:334 0:400 0:400"},
	} {
		for _, speed := range []string{"0.3", "1", "40"} {
			got, err := playSteps(t, c.hz, c.chunk, c.lines, 7, nil, "/sim/speed-up="+speed)
			if got != c.want || err != nil {
				t.Errorf("%s Hz at speed %s gave %s and %v, want %s", c.hz, speed, got, err, c.want)
			}
		}
	}
}

func TestAFileWaitsInAPauseAndStartsAgainAtAReset(t *testing.T) {
	got, err := playSteps(t, "120", stickChunk, "1\n2\n3\n4\n5\n6\n", 6, func(s *session) {
		s.Frame()
		s.Set(conductor.CommandPath, "step 3")
		s.await("three steps", func() bool {
			s.Frame()
			return s.Tree.Get("/elevator").Int() == 3
		})
		for range 10 {
			s.Frame()
		}
		s.Set(conductor.CommandPath, "reset --to 5")
		s.Set(conductor.CommandPath, "resume")
	}, "/sim/freeze/clock=true")
	if want := "0:1 0:1 0:2 0:3 1:1 1:1 1:2 1:3"; got != want || err != nil {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestALineThatDoesNotFitItsSignalEndsTheRun(t *testing.T) {
	_, err := playSteps(t, "120", stickChunk, "1\n0.5\n", 7, nil, "bool:/stick=false")
	if err == nil || !strings.Contains(err.Error(), `stick.csv: line 2: field 1: /stick: refused "0.5"`) {
		t.Errorf("got %v", err)
	}
}

func TestAConnectionMayStartAtASocketsProperty(t *testing.T) {
	start(t, stepper.Root+"connect=/stick=/elevator",
		"socket,in,60,,0,udp,"+definitionFile(t, commas+stickChunk))
}
