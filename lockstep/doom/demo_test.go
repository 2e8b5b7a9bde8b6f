package doom

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const (
	solo = "\x03\x01\x04\x00\x00\x00\x09\x00\x01\x00\x00\x00" // A real -nomonsters demo held that 9.
	pair = "\x6d\x02\x01\x01\x01\x00\x00\x00\x02\x01\x00\x07\x00"
)

var samples = map[string]struct {
	file string
	want Demo
}{
	"old": {"\x02\x01\x03\x01\x00\x00\x00" + "\x19\x80\x80\x01\x80", Demo{
		Skill: 2, Episode: 1, Map: 3, Present: [4]byte{1},
		Commands: []Command{{Forward: 25, Side: -128, Turn: -32768, Buttons: 1}},
	}},
	"no tics": {"\x68" + solo + "\x80",
		Demo{Version: 104, Skill: 3, Episode: 1, Map: 4, NoMonsters: 9, Present: [4]byte{1}}},
	"longtics with a footer": {"\x6f" + solo + "\xce\x18\x40\x01\x81" + "\x80PWAD\x80", Demo{
		Version: 111, Skill: 3, Episode: 1, Map: 4, NoMonsters: 9, Present: [4]byte{1},
		Commands: []Command{{Forward: -50, Side: 24, Turn: 320, Buttons: Pause}}, Footer: []byte("PWAD\x80"),
	}},
	"marker within a tic": {pair + "\x01\x00\xff\x00\x02\x00\x03\x00" + "\x03\x00\x00\x00\x80", Demo{
		Version: 109, Skill: 2, Episode: 1, Map: 1, Deathmatch: 1, Viewer: 2, Present: [4]byte{1, 0, 7},
		Commands: []Command{{Forward: 1, Turn: -256}, {Forward: 2, Turn: 768}}, Partial: []byte{3, 0, 0, 0},
	}},
}

func TestDemosParseAndComeBackByteForByte(t *testing.T) {
	for name, s := range samples {
		d, err := ParseDemo([]byte(s.file))
		if err != nil || !reflect.DeepEqual(*d, s.want) {
			t.Fatalf("%s: got %+v, %v", name, d, err)
		}
		if file, err := d.MarshalBinary(); err != nil || string(file) != s.file {
			t.Errorf("%s: wrote %q, %v", name, file, err)
		}
	}
}

func TestACutOffDemoGivesItsCompleteTics(t *testing.T) {
	file := []byte(pair + strings.Repeat("\x19\x80\x80\x80", 2*5) + "\x80")
	for size := range file {
		d, err := ParseDemo(file[:size])
		if size < len(pair) {
			if err == nil {
				t.Errorf("%d bytes are no header", size)
			}
			continue
		}
		if err != nil || !d.CutOff || d.Tics() != (size-len(pair))/8 {
			t.Fatalf("%d bytes: %+v, %v", size, d, err)
		}
		if again, err := d.MarshalBinary(); err != nil || !bytes.Equal(again, file[:size]) {
			t.Errorf("%d bytes came back as %q, %v", size, again, err)
		}
	}
}

func TestUnsupportedDemosAreNamed(t *testing.T) {
	for file, want := range map[string]string{
		"\x05" + solo: "version 5 ", "\x67" + solo: "version 103 ", "\x70" + solo: "version 112 ",
		"\xca" + solo: "version 202 (Boom", "\xff" + solo: "version 255 (a port's extended",
		"\x6d" + solo[:8] + "\x00\x00\x00\x00": "no player",
	} {
		if _, err := ParseDemo([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWritingCarriesEachPlayersRoundingError(t *testing.T) {
	d := Demo{
		Version: Version19, Present: [4]byte{1, 1}, Commands: slices.Repeat([]Command{{Turn: -320}, {Turn: 256}}, 5),
	}
	file, err := d.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var got []int8
	for at := 13 + 2; at < len(file); at += 4 {
		got = append(got, int8(file[at]))
	}
	if want := []int8{-1, 1, -1, 1, -2, 1, -1, 1, -1, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestWritingRefusesWhatWouldNotReadBack(t *testing.T) {
	one, two := [4]byte{1}, [4]byte{1, 1}
	for want, d := range map[string]Demo{
		"tic 1: a forward move": {Version: 109, Present: one, Commands: []Command{{}, {Forward: -128}}},
		"whole tics":            {Version: 109, Present: two, Commands: []Command{{}}},
		"no player":             {Version: 109},
		"version 3 ":            {Version: 3, Present: one},
		"7-byte header":         {Present: one, Fast: 1},
		"start of a tic":        {Version: 109, Present: two, Partial: []byte{1}},
		"footer":                {Version: 109, Present: one, CutOff: true, Footer: []byte{1}},
	} {
		if _, err := d.MarshalBinary(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDemoRoundTrip(f *testing.F) {
	for _, s := range samples {
		f.Add([]byte(s.file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		d, err := ParseDemo(file)
		if err != nil {
			return
		}
		if again, err := d.MarshalBinary(); err != nil || !bytes.Equal(again, file) {
			t.Errorf("came back as %q, %v", again, err)
		}
	})
}
