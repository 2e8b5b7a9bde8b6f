package commands_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/serve/commands"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
)

func start(t *testing.T, settings ...string) (*props.Tree, *feature.Writer) {
	t.Helper()
	s, err := featuretest.Start(t, nil, settings)
	if err != nil {
		t.Fatal(err)
	}
	return s.Tree, s.Writer
}

func run(w *feature.Writer, line string) error {
	words, args := strings.Fields(line), commands.Args{}
	for _, word := range words[1:] {
		key, text, _ := strings.Cut(word, "=")
		args[key] = props.Of(text)
	}
	return commands.Run(w, words[0], args)
}

func TestPauseLeavesBothFreezesEqual(t *testing.T) {
	for _, c := range []struct {
		clock, master, command string
		want                   bool
	}{
		{"0", "0", "pause", true}, {"1", "1", "pause", false}, {"1", "0", "pause", false}, {"0", "1", "pause", false},
		{"1", "0", "pause force-pause=true", true}, {"0", "0", "pause force-play=true", false},
	} {
		tree, w := start(t, clockprops.Freeze+"="+c.clock, clockprops.FreezeMaster+"="+c.master)
		if err := run(w, c.command); err != nil || tree.Get(clockprops.Freeze).Bool() != c.want || tree.Get(clockprops.FreezeMaster).Bool() != c.want {
			t.Errorf("%+v: clock %v, master %v, %v", c, tree.Get(clockprops.Freeze), tree.Get(clockprops.FreezeMaster), err)
		}
	}
}

func TestPropertyCommands(t *testing.T) {
	tree, w := start(t, "double:/x=1", "double:/y=7")
	for _, c := range []struct{ command, want, problem string }{
		{"null", "1", ""},
		{"property-assign property=/x value=3", "3", ""},
		{"property-adjust property=/x step=-0.5", "2.5", ""},
		{"property-multiply property=/x factor=4 max=8", "8", ""},
		{"property-adjust property=/x step=-20 min=0", "0", ""},
		{"property-toggle property=/x", "1", ""},
		{"property-assign property=/x property[1]=/y", "7", ""},
		{"property-assign property=/x property[1]=/z", "7", "no such property"},
		{"property-assign property=/x", "7", "value or property[1] is missing"},
		{"property-toggle", "7", "property is missing"},
		{"property-adjust property=/x", "7", "step is missing"},
		{"property-adjust property=/x step=up", "7", "not a finite number"},
		{"property-adjust property=/x step=1 wrap=true", "7", `"wrap" is not`},
		{"property-assign property=/sim/speed-up value=-1", "7", "out of the range"},
		{"nasal", "7", "no such command"},
	} {
		err := run(w, c.command)
		if got := tree.Get("/x").String(); got != c.want || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestCommandsAtOnceLoseNoStep(t *testing.T) {
	tree, w := start(t)
	var clients sync.WaitGroup
	for range 4 {
		clients.Go(func() {
			for range 500 {
				if err := run(w, "property-adjust property=/x step=1"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	if got := tree.Get("/x").Int(); got != 2000 {
		t.Error(got)
	}
}
