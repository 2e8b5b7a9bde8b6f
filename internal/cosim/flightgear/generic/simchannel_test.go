package generic

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
)

const simChannel = "/sim/time/generic/sim-channel="

func TestASimChannelSendsTheSameRecordsAtAnySpeed(t *testing.T) {
	chunks := ""
	for _, path := range []string{"channel/sequence", "elapsed-sec", "channel/dt-sec"} {
		chunks += "<chunk><node>/sim/time/" + path + "</node><type>double</type><format>%g</format></chunk>"
	}
	for _, speed := range []string{"0.3", "1", "40"} {
		out := filepath.Join(t.TempDir(), "out.csv")
		s := start(t, simChannel+"file,out,40,"+out+","+definitionFile(t, commas+chunks), "/sim/model-hz=100",
			"/sim/speed-up="+speed, stepper.Root+"end-after-steps=10")
		s.await("the end", func() bool {
			s.Frame()
			return s.Stopped().Err() != nil
		})
		err := s.Close()
		if text, _ := os.ReadFile(out); err != nil || string(text) != "0,0,0\n1,0.03,0.03\n2,0.05,0.02\n3,0.08,0.03\n" {
			t.Errorf("at speed %s: %q and %v", speed, text, err)
		}
	}
}

func TestASimChannelTakesWhatHasArrivedAsAStepClosesAndNothingOfAnOldRun(t *testing.T) {
	relative := strings.Replace(stickChunk, "</chunk>", "<relative>true</relative></chunk>", 1)
	s := start(t, simChannel+"socket,in,120,,0,udp,"+definitionFile(t, commas+relative), "/sim/freeze/clock=true",
		"double:/stick=0")
	conn, err := net.Dial("udp", s.Addr(serviceName).String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	after := func(sent, command string, want float64) {
		t.Helper()
		if _, err := conn.Write([]byte(sent)); err != nil {
			t.Fatal(err)
		}
		s.Set(conductor.CommandPath, command)
		for range 5 {
			s.Frame()
		}
		if got := s.Tree.Get("/stick").Float(); got != want {
			t.Errorf("after %q and %s the stick is %v, not %v", sent, command, got, want)
		}
	}
	s.Frame()
	after("1\njunk\n2\n", "step 1", 0)
	after("4\n", "step 1", 3)
	after("8\n", "reset", 0)
	after("16\n", "step 2", 16)
}

func TestASimChannelRefusesTCP(t *testing.T) {
	if _, err := parseSimOption("socket,out,10,,5500,tcp,timestamp"); err == nil {
		t.Error("it was taken")
	}
}
