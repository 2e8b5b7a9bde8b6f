package ticplay

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/games/ticfile"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

type viewing struct {
	*Playback
	tree     *props.Tree
	out, log bytes.Buffer
}

func view(t *testing.T, path string) *viewing {
	t.Helper()
	f, err := ticfile.Open(path, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	v := &viewing{tree: props.New()}
	v.Playback = DeclarePlayback(v.tree)
	v.Open(f, zerolog.New(&v.log), func(line []byte) { v.out.Write(line) })
	return v
}

func (v *viewing) toTheEnd() error {
	for more := true; more; {
		more = v.Step()
	}
	return v.Close()
}

// recorded plays 3000 gametics, which is more than are read ahead.
func recorded(t *testing.T, settings ...string) (path, printed string) {
	t.Helper()
	path = file(t, "")
	s := mustOpen(t, append(settings, "record="+path, "leave-after-tics=3000")...)
	s.realtics(3010)
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	return path, s.out.String()
}

func TestADemosCommandsArePublishedTicByTic(t *testing.T) {
	// Players 1 and 3, for two tics.
	v := view(t, file(t, "\x6d\x02\x01\x01\x00\x00\x00\x00\x00\x01\x00\x01\x00"+"\x19\x00\x00\x01\x00\xe8\x02\x00"+
		"\x32\x00\x00\x00\x00\x00\x00\x81\x80"))
	for _, want := range []map[string]string{
		{"gametics": "1", "player/forward": "25", "player/buttons": "1",
			"player[1]/present": "false", "player[2]/side": "-24", "player[2]/turn": "512"},
		{"gametics": "2", "player/forward": "50", "player[2]/buttons": "129", "verified": "0"},
	} {
		if !v.Step() {
			t.Fatal(v.Close())
		}
		expect(t, v.tree, PlaybackPath, want)
	}
	if more, err := v.Step(), v.Close(); more || err != nil ||
		!strings.HasPrefix(v.out.String(), "gametic 0 players 1,3 ") {
		t.Errorf("%v, %v, %s", more, err, &v.out)
	}
}

func TestAReplayPrintsWhatTheGameDid(t *testing.T) {
	path, printed := recorded(t)
	v := view(t, path)
	if err := v.toTheEnd(); err != nil || v.out.String() != printed {
		t.Errorf("%v:\n%s\nwant\n%s", err, &v.out, printed)
	}
	expect(t, v.tree, PlaybackPath, map[string]string{"gametics": "3000", "verified": "3000"})
}

func TestAReplayCanBeLeftAtOnce(t *testing.T) {
	path, _ := recorded(t)
	if v := view(t, path); !v.Step() || v.Close() != nil || v.Poll() != "1 tics played" {
		t.Errorf("%s: %s", v.Poll(), &v.log)
	}
}

func TestAReplayStopsWhereTheRecordedWorldWentWrong(t *testing.T) {
	path, _ := recorded(t, "fault-at-gametic=77")
	v := view(t, path)
	if e, ok := errors.AsType[*lockstep.MismatchError](v.toTheEnd()); !ok || e.Gametic != 77 {
		t.Errorf("got %v", e)
	}
	expect(t, v.tree, PlaybackPath, map[string]string{"gametics": "78", "verified": "77"})
}

func TestACutIsAWarningAndDamageAnError(t *testing.T) {
	path, _ := recorded(t)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	v := view(t, file(t, string(data[:len(data)-10])))
	if err := v.toTheEnd(); err != nil || !strings.Contains(v.log.String(), "cut short after 2999 gametics") {
		t.Errorf("%v, log %s", err, &v.log)
	}
	data[len(data)-10] ^= 1
	if err := view(t, file(t, string(data))).toTheEnd(); !errors.Is(err, feature.ErrInput) ||
		!strings.Contains(err.Error(), "damaged after 2999 gametics") {
		t.Errorf("got %v", err)
	}
}

type counter struct{}

func (counter) Step(gametic int64, _ [][]byte) uint64 { return uint64(gametic) + 100 }

func TestAnotherSimulationsCommandsAreShownAsBytes(t *testing.T) {
	var recording bytes.Buffer
	game, err := lockstep.Open(lockstep.Config{
		Settings: lockstep.Settings{Rules: "flight 1", CommandSize: 2}, World: counter{}, Record: &recording,
		Input: func(gametic int64, command []byte) bool {
			copy(command, []byte{0xab, byte(gametic)})
			return gametic < 3
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	for now := steadyclock.Instant(0); game.Advance(now); {
		now = now.Add(time.Second / 35)
	}
	if err := game.Close(); err != nil {
		t.Fatal(err)
	}
	v := view(t, file(t, recording.String()))
	if err := v.toTheEnd(); err != nil || !strings.Contains(v.log.String(), "not checked") {
		t.Errorf("%v, log %s", err, &v.log)
	}
	expect(t, v.tree, PlaybackPath,
		map[string]string{"player/bytes": "ab02", "checksum": "0000000000000066", "verified": "0"})
}
