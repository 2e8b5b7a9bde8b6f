package arena

import (
	"math"
	"testing"

	"github.com/fgtime/fgtime/lockstep/doom"
)

func play(w *World, tics int64, players ...func() doom.Command) (sum uint64) {
	commands := make([][]byte, len(players))
	for gametic := range tics {
		for i, next := range players {
			encoded := next().Encode()
			commands[i] = encoded[:]
		}
		sum = w.Step(gametic, commands)
	}
	return sum
}

func always(c doom.Command) func() doom.Command { return func() doom.Command { return c } }

func TestChecksumsStayThoseOfTheRulesName(t *testing.T) {
	if sum := play(New(), 5000, Wanderer(1), Wanderer(2), Wanderer(3)); sum != 0x2d5c434feaf4027a {
		t.Errorf("got %#x: recordings of %q would no longer replay, so change Rules", sum, Rules)
	}
}

func TestAFaultShowsOnItsOwnGameticAndStays(t *testing.T) {
	for tics, differs := range map[int64]bool{10: false, 11: true, 50: true} {
		faulty := New()
		faulty.FaultAt = 10
		if got := play(faulty, tics, Wanderer(1)) != play(New(), tics, Wanderer(1)); got != differs {
			t.Errorf("after %d gametics: differs is %v", tics, got)
		}
	}
}

func TestPlayersRunShootAndStopAtTheWall(t *testing.T) {
	w := New()
	play(w, 500, always(doom.Command{Forward: 50, Buttons: doom.Attack}), always(doom.Command{}))
	if x, y := w.Players[0].Position(); x != -1024 || y != 0 || w.Players[0].Score == 0 || w.Players[1].Score != 0 {
		t.Errorf("%+v", w.Players[:2])
	}
}

func TestPauseHoldsEveryone(t *testing.T) {
	w := New()
	play(w, 1, always(doom.Command{}), always(doom.Command{Buttons: doom.Pause}))
	play(w, 20, always(doom.Command{Forward: 50}), always(doom.Command{}))
	if x, _ := w.Players[0].Position(); x != 256 || !w.Paused {
		t.Errorf("moved to %v", x)
	}
}

func TestSineIsClose(t *testing.T) {
	for angle := range 1 << 16 {
		if got, want := float64(sine(uint16(angle)))/unit, math.Sin(
			float64(angle)*math.Pi/(2*quarter)); math.Abs(got-want) > 0.002 {
			t.Fatalf("angle %d: got %v, want %v", angle, got, want)
		}
	}
}
