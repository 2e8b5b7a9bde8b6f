package lockstep

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// recorded returns player 1's recording of a game that player 2 leaves halfway.
func recorded(t testing.TB, tics int64) ([]byte, *hashWorld) {
	m := newSim(1, testSettings(3, 2, 0), lan)
	m.playFor(tics)
	m.players[1].tics = tics / 2
	var file bytes.Buffer
	p := m.players[0]
	r := newRecorder(&file, p.Settings, p.world)
	p.node.world = r
	m.until(t, time.Hour, "the end", m.over)
	if err := r.close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), p.world
}

func replay(file []byte, world World) (int64, error) {
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return -1, err
	}
	return Replay(r, world)
}

func TestARecordingReplaysToTheSameChecksums(t *testing.T) {
	file, live := recorded(t, 500)
	var again hashWorld
	if n, err := replay(file, &again); n != 500 || err != nil || !slices.Equal(again.sums, live.sums) ||
		again.goneAt(2) != 250 {
		t.Errorf("%d gametics, %v", n, err)
	}
	n, err := replay(file, &hashWorld{faultAt: 321})
	if e, ok := errors.AsType[*MismatchError](err); !ok || n != 321 || e.Gametic != 321 || e.Want != live.sums[321] {
		t.Errorf("%d gametics, %v", n, err)
	}
	if r, _ := NewReader(bytes.NewReader(file)); r.Settings() != testSettings(3, 2, 0) {
		t.Errorf("%+v", r.Settings())
	}
}

func TestARecordingCutAnywhereGivesItsWholeGametics(t *testing.T) {
	file, _ := recorded(t, 10)
	const three, two, end = 1 + 3*8 + 8 + 4, 1 + 2*8 + 8 + 4, 1 + 4
	header := len(file) - 5*three - 5*two - end
	for size := range file {
		want := int64(-1)
		if body := size - header; body >= 0 {
			want = int64(min(5, body/three) + max(0, body-5*three)/two)
		}
		if n, err := replay(file[:size], &hashWorld{}); n != want || err == nil ||
			want >= 0 && !errors.Is(err, ErrCutShort) {
			t.Fatalf("%d bytes gave %d gametics, want %d: %v", size, n, want, err)
		}
		padded := append(bytes.Clone(file[:size]), make([]byte, 4096)...)
		if n, err := replay(padded, &hashWorld{}); want >= 0 && (n != want || !errors.Is(err, ErrCutShort)) {
			t.Fatalf("%d bytes and zeros gave %d gametics, want %d: %v", size, n, want, err)
		}
	}
}

func TestDamageIsNeverTakenForAGametic(t *testing.T) {
	file, _ := recorded(t, 10)
	for i := range file {
		damaged := bytes.Clone(file)
		damaged[i] ^= 0x02
		_, err := replay(damaged, &hashWorld{})
		if _, mismatch := errors.AsType[*MismatchError](err); err == nil || mismatch {
			t.Errorf("byte %d: %v", i, err)
		}
	}
	if _, err := replay(append(bytes.Clone(file), file...), &hashWorld{}); err == nil {
		t.Error("a second recording behind the first went unnoticed")
	}
	file[len(recordingMagic)] = 2
	if _, err := replay(file, nil); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

func TestAStuckWriterEndsTheRecordingAndNotTheGame(t *testing.T) {
	out, in := io.Pipe()
	s := Settings{CommandSize: MaxCommandSize}.withDefaults()
	r := newRecorder(in, s, &hashWorld{})
	commands := [][]byte{make([]byte, MaxCommandSize)}
	for gametic := range int64(12 << 20 / MaxCommandSize) {
		r.Step(gametic, commands)
	}
	go func() { in.CloseWithError(errors.Join(r.close(), io.EOF)) }()
	file, err := io.ReadAll(out)
	n, replayErr := replay(file, &hashWorld{})
	if !strings.Contains(err.Error(), "behind") || n < 10_000 || !errors.Is(replayErr, ErrCutShort) {
		t.Errorf("%v; %d gametics, %v", err, n, replayErr)
	}
}

func TestCloseWaitsForASlowWriterAndGivesUpOnAStuckOne(t *testing.T) {
	const gametics = 1000
	for pause, complete := range map[time.Duration]bool{recordStallLimit - 1: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			out, in := io.Pipe()
			r := newRecorder(in, Settings{CommandSize: MaxCommandSize}.withDefaults(), &hashWorld{})
			for gametic := range int64(gametics) {
				r.Step(gametic, [][]byte{make([]byte, MaxCommandSize)})
			}
			closed := make(chan error, 1)
			go func() {
				closed <- r.close()
				in.Close()
			}()
			var file []byte
			for chunk, ended := make([]byte, 4096), false; !ended; {
				time.Sleep(pause)
				n, err := out.Read(chunk)
				file, ended = append(file, chunk[:n]...), err != nil
			}
			n, _ := replay(file, &hashWorld{})
			if err := <-closed; complete != (err == nil) || complete != (n == gametics) {
				t.Errorf("with a read each %v: %d gametics, %v", pause, n, err)
			}
		})
	}
}

func FuzzRecording(f *testing.F) {
	file, _ := recorded(f, 4)
	f.Add(file)
	f.Fuzz(func(t *testing.T, file []byte) {
		if n, _ := replay(file, &hashWorld{}); n > int64(len(file)/14) {
			t.Errorf("%d gametics from %d bytes", n, len(file))
		}
	})
}
