package lockstep_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/tests/rig"
)

// Two players, with a flag byte of 9, as real recordings have.
const (
	header  = "\x6d\x02\x01\x01\x00\x00\x00\x09\x00\x01\x01\x00\x00"
	twoTics = "\x19\x00\x00\x01\x00\x80\x02\x00" + "\x32\x00\x80\x00\xce\x00\x00\x02"
)

func TestEachKindOfDemoIsReadAndCopiedByteForByte(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]info{
		header + twoTics + "\x80":                         {109, 2, 2, true},
		header + twoTics + "\x80PWAD\x00\x00":             {109, 2, 2, true},
		header + twoTics[:15]:                             {109, 2, 1, false},
		"\x02\x01\x01\x01\x00\x00\x00" + twoTics + "\x80": {0, 1, 4, true},
		"\x6f" + header[1:] + twoTics[6:] + "\x80":        {111, 2, 1, true},
	} {
		demo, copied := rig.File(t, "in.lmp", content), rig.File(t, "out.lmp", "")
		if got := infoOf(t, demo); got != want {
			t.Errorf("%q: got %+v, want %+v", content, got, want)
		}
		p := ends(t, rig.Start(t, "demo", "convert", demo, copied), 0)
		if read(t, copied) != content || strings.Contains(p.Stderr(), "cut off") == want.Complete {
			t.Errorf("%q became %q, with the log %q", content, read(t, copied), p.Stderr())
		}
	}
}

func TestConvertChangesOnlyWhatItIsAskedTo(t *testing.T) {
	t.Parallel()
	out := rig.File(t, "out.lmp", "old")
	succeed(t, "demo", "convert", rig.File(t, "in.lmp", header+twoTics+"\x80"), out, "--overwrite", "--skill", "5", "--map", "7", "--demo-version", "106")
	if got, want := read(t, out), "\x6a\x04\x01\x07"+header[4:]+twoTics+"\x80"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadInputExitsWith2AndNamesTheCause(t *testing.T) {
	t.Parallel()
	demo, out := rig.File(t, "in.lmp", header+twoTics+"\x80"), rig.File(t, "out.lmp", "")
	for want, args := range map[string][]string{
		"info, dump, play":        {"demo"},
		"version 203 (Boom":       {"demo", "info", rig.File(t, "boom.lmp", "\xcb"+header)},
		"5 of its header's 13":    {"demo", "dump", rig.File(t, "short.lmp", header[:5])},
		"missing.lmp":             {"demo", "play", "missing.lmp"},
		"text, csv, jsonl":        {"demo", "dump", demo, "--format", "xml"},
		"--overwrite":             {"demo", "convert", demo, demo},
		"--skill is 6":            {"demo", "convert", demo, out, "--skill", "6"},
		"version 112":             {"demo", "convert", demo, out, "--demo-version", "112"},
		`line 2: unknown control`: {"lockstep", "--script", rig.File(t, "script", "1 run\n1 fly")},
		"--players":               {"lockstep", "--players", "9"},
		"give PORT or HOST:PORT":  {"lockstep", "--connect", "somewhere"},
	} {
		if p := ends(t, rig.Start(t, args...), 2, want); p.Stdout() != "" {
			t.Errorf("%q printed %s", args, p.Stdout())
		}
	}
}

func TestPlayObeysPauseAndSingleStepAndPublishesEachCommand(t *testing.T) {
	t.Parallel()
	p := rig.Start(t, "demo", "play", rig.File(t, "in.lmp", header+twoTics+"\x80"), "--telnet", "0", "--prop", "/sim/freeze/clock=true")
	c := dial(t, propclient.Target{Telnet: p.Address("telnet")})
	awaitProperty(t, c, "/sim/model-hz", "35")
	for _, want := range []map[string]string{
		{"gametics": "1", "player/forward": "25", "player[1]/side": "-128"},
		{"gametics": "2", "player/turn": "-32768", "player[1]/buttons": "2"},
	} {
		if err := c.Set(t.Context(), props.Write{Path: "/sim/time/single-step", Value: props.Of(1)}); err != nil {
			t.Fatal(err)
		}
		for name, value := range want {
			awaitProperty(t, c, "/sim/time/demo/"+name, value)
		}
	}
}

func TestAGameEndsQuietlyWhenItsReaderLeaves(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	r.Close()
	defer w.Close()
	cmd := exec.Command(rig.Binary(t), "lockstep")
	cmd.Stdout = w
	ends(t, rig.StartCommand(t, cmd), 0, "summary")
}
