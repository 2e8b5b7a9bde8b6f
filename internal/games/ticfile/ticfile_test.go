package ticfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fgtime/fgtime/lockstep/doom"
)

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func all(next Source) (commands []doom.Command) {
	for c, ok := next(); ok; c, ok = next() {
		commands = append(commands, c)
	}
	return commands
}

const sampleScript = "# a comment\n2 forward run attack weapon=3 # more\n\n2 pause left\n" +
	"3 save=1 mouse-x=-2 chat=#A\n1\n"

func TestScriptsGiveTheBuildersCommandsHoweverTheyAreSaved(t *testing.T) {
	want := []doom.Command{
		{Forward: 50, Buttons: 0x15}, {Forward: 50, Buttons: 0x15}, {Turn: 320, Buttons: doom.Pause}, {Turn: 320},
		{Turn: 16, Buttons: 0x86, Chat: '#'}, {Turn: 16, Chat: 'A'}, {Turn: 16}, {},
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sampleScript)
	for _, text := range []string{
		sampleScript, wide, "\ufeff" + strings.ReplaceAll(sampleScript, "\n", " \r\n"),
		strings.ToUpper(sampleScript), strings.ReplaceAll(sampleScript, " ", "\t"),
		strings.ReplaceAll(sampleScript, " ", ","),
	} {
		script, err := ReadScript(write(t, text))
		if got := all(script.Source()); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

func TestScriptErrorsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing":              "empty",
		"1 run\nforward":         `line 2: the count of tics`,
		"0 run":                  `not "0"`,
		"1.5 run":                `not "1.5"`,
		"1 jump":                 `line 1: unknown control "jump"`,
		"1 run=0":                "takes no value",
		"1 weapon=9":             "from 1 to 8",
		"1 save":                 "from 0 to 7",
		"1 mouse-x=1,000":        `unknown control "000"`,
		"2 chat=abc":             "one byte a tic",
		"3000000 run\n30000 run": "line 2: the script passes its limit",
	} {
		if _, err := parseScript(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

// Players 1 and 3, for two tics.
const sampleDemo = "\x6d\x02\x01\x01\x00\x00\x00\x00\x00\x01\x00\x01\x00" +
	"\x01\x00\x00\x00\x02\x00\x00\x00\x03\x00\x00\x00\x04\x00\x00\x00\x80"

func sampleWAD() []byte {
	b := binary.LittleEndian.AppendUint32([]byte("PWAD\x02\x00\x00\x00"), uint32(12+len(sampleDemo)))
	b = append(b, sampleDemo...)
	for _, size := range []int{0, len(sampleDemo)} {
		b = append(binary.LittleEndian.AppendUint32(append(b, 12, 0, 0, 0), uint32(size)), "DEMO1\x00xx"...)
	}
	return b
}

func TestADemoInAWADKeepsItsPlayersNumbers(t *testing.T) {
	f, err := Open(write(t, string(sampleWAD())), "demo1")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for tic := range byte(2) {
		r, err := f.Next()
		if err != nil || r.Gametic != int64(tic) || r.Commands[0][0] != 1+2*tic || r.Commands[1] != nil ||
			r.Commands[2][0] != 2+2*tic {
			t.Fatalf("%+v, %v", r, err)
		}
	}
	if _, err := f.Next(); !errors.Is(err, io.EOF) || f.Warning != "" {
		t.Errorf("%v, %q", err, f.Warning)
	}
	if got := all(Track(f.Demo, 4)); !slices.Equal(got, []doom.Command{{Forward: 2}, {Forward: 4}}) {
		t.Errorf("player 4 should play the second of two tracks: %+v", got)
	}
}

func TestWrongFilesAreNamed(t *testing.T) {
	wad := string(sampleWAD())
	for _, c := range []struct{ content, lump, want string }{
		{"", "", "empty"},
		{"hello, this is no demo\n", "", "not a demo"},
		{"\x00\x00\x00\x1f\x17\x0b\x17\x0f\x07\x4b\x4b\x4b", "", "not a demo"}, // a palette
		{sampleScript, "", "a script and not a demo"},
		{sampleDemo, "DEMO1", "not a WAD"},
		{wad, "", `--lump: ["DEMO1"]`},
		{wad, "DEMO2", `--lump: ["DEMO1"]`},
		{wad[:len(wad)-1], "DEMO1", "before its directory"},
		{"FGTICS\x00\x01\x00\x40", "", "header is damaged"},
	} {
		path := write(t, c.content)
		if _, err := Open(path, c.lump); err == nil || !strings.HasPrefix(err.Error(), path) ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzScript(f *testing.F) {
	f.Add(sampleScript)
	f.Fuzz(func(t *testing.T, text string) {
		if script, err := parseScript(text); err == nil {
			if _, ok := script.Source()(); !ok {
				t.Error("an accepted script has no tics")
			}
		}
	})
}

func FuzzWAD(f *testing.F) {
	f.Add(sampleWAD())
	f.Fuzz(func(t *testing.T, wad []byte) {
		if lump, err := findLump(io.NewSectionReader(bytes.NewReader(wad), 0, int64(len(wad))), "DEMO1"); err == nil {
			if data, err := io.ReadAll(lump); err != nil || int64(len(data)) != lump.Size() {
				t.Errorf("read %d of %d bytes: %v", len(data), lump.Size(), err)
			}
		}
	})
}
