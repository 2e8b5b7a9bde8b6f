package ticfile

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/games/arena"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/lockstep/doom"
	"github.com/fgtime/fgtime/steadyclock"
)

func open(t *testing.T, content string) *File {
	t.Helper()
	f, err := Open(write(t, content), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

type counter struct{}

func (counter) Step(gametic int64, _ [][]byte) uint64 { return uint64(gametic) + 10 }

// recording has two gametics of one command.
func recording(t *testing.T, rules string, command []byte) string {
	t.Helper()
	var b bytes.Buffer
	game, err := lockstep.Open(lockstep.Config{
		Settings: lockstep.Settings{Rules: rules, Rate: steadyclock.Hz(50), CommandSize: len(command)},
		World:    counter{}, Record: &b,
		Input: func(gametic int64, into []byte) bool { copy(into, command); return gametic < 2 },
	})
	if err != nil {
		t.Fatal(err)
	}
	for now := steadyclock.Instant(0); game.Advance(now); {
		now = now.Add(20 * time.Millisecond)
	}
	if err := game.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestInfoSumsUpEachKindOfFile(t *testing.T) {
	for content, want := range map[string]string{
		sampleDemo[:len(sampleDemo)-
			2]: `{"kind":"demo","version":109,"players":2,"tics":1,"rate_hz":35,"duration_sec":0.02857142857142857,` +
			`"complete":false,` +
			`"skill":2,"episode":1,"map":1,"deathmatch":0,"respawn":false,"fast":false,"no_monsters":false,` +
			`"viewer":0,"footer_bytes":0,"totals":[` +
			`{"player":1,"tics":1,"forward":1,"side":0,"turn":0,"attack_tics":0},{"player":3,"tics":1,"forward":2,` +
			`"side":0,"turn":0,"attack_tics":0}]}`,
		recording(t, "flight",
			[]byte{1}): `{"kind":"recording","version":1,"players":1,"tics":2,"rate_hz":50,"duration_sec":0.04,` +
			`"complete":true,` +
			`"rules":"flight","command_bytes":1,"input_delay_tics":0,"lead_tics":12,"checksum":"000000000000000b",` +
			`"totals":[{"player":1,"tics":2}]}`,
	} {
		info, err := open(t, content).Info()
		if got, _ := json.Marshal(info); err != nil || string(got) != want {
			t.Errorf("%v, got\n%s\nwant\n%s", err, got, want)
		}
	}
}

func TestARecordingsRulesStayText(t *testing.T) {
	info, err := open(t, recording(t, "a\x1b[2J\tb\n", []byte{1})).Info()
	var text strings.Builder
	if err != nil || info.WriteText(&text) != nil || !strings.Contains(text.String(), `"a\x1b[2J\tb\n"`) {
		t.Errorf("%v, %q", err, &text)
	}
}

func TestDumpFormats(t *testing.T) {
	const demo = "\x6d\x02\x01\x01\x00\x00\x00\x00\x00\x00\x01\x00\x00" + "\x19\xe8\xff\x17\x80"
	for _, c := range []struct{ content, format, want string }{
		{demo, "text",
			"    tic player forward side   turn chat buttons actions\n" +
				"      0      2      25  -24   -256    0      23 attack use weapon=3\n"},
		{demo, "csv", "tic,player,forward,side,turn,chat,buttons,actions\n0,2,25,-24,-256,0,23,attack use weapon=3\n"},
		{demo, "jsonl",
			`{"tic":0,"player":2,"forward":25,"side":-24,"turn":-256,"chat":0,"buttons":23,` +
				`"actions":"attack use weapon=3"}` + "\n"},
		{recording(t, "flight", []byte{1, 0xfe}), "csv",
			"tic,player,checksum,command\n0,1,000000000000000a,01fe\n1,1,000000000000000b,01fe\n"},
	} {
		var got strings.Builder
		if err := open(t, c.content).Dump(&got, c.format); err != nil || got.String() != c.want {
			t.Errorf("%v, got\n%s\nwant\n%s", err, &got, c.want)
		}
	}
}

func TestOnlyDoomsCommandsMakeADemo(t *testing.T) {
	command := doom.Command{Forward: 7, Turn: 320}
	encoded := command.Encode()
	if d, err := open(t, recording(t, arena.Rules, encoded[:])).AsDemo(); err != nil ||
		!slices.Equal(d.Commands, []doom.Command{command, command}) {
		t.Errorf("%+v, %v", d, err)
	}
	if _, err := open(t, recording(t, "flight", encoded[:])).AsDemo(); err == nil ||
		!strings.Contains(err.Error(), "not Doom's") {
		t.Errorf("got %v", err)
	}
}

func TestFilesJustBeyondTheirLimitsAreRefused(t *testing.T) {
	demo, script := write(t, sampleDemo), write(t, "1 run"+strings.Repeat("\n", maxScript-4))
	if err := os.Truncate(demo, maxDemo+1); err != nil {
		t.Fatal(err)
	}
	_, demoErr := Open(demo, "")
	_, scriptErr := ReadScript(script)
	for _, err := range []error{demoErr, scriptErr} {
		if err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("got %v", err)
		}
	}
}
