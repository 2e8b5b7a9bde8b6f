package follow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/view"
	"github.com/fgtime/fgtime/internal/cosim/launch"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

func TestTheFeedAimsAtFlightGearsOwnFrames(t *testing.T) {
	for _, fg := range []flightGear{{}, {wrong: 2 * time.Second, phase: 5 * time.Millisecond}} {
		w := newWorld(fg)
		w.run(1)
		next := w.framesAfter(w.fg.last.Add(time.Millisecond))
		for _, aim := range []time.Duration{next.first.Sub(next.origin), next.second.Sub(next.origin)} {
			w.frame()
			if off := aim.Seconds() - w.last.steady; math.Abs(off) > 1e-6 {
				t.Errorf("with a phase of %v the feed is %v s off a frame", fg.phase, off)
			}
		}
	}
}

func TestASampleIsSentInLinesThatFlightGearCanRead(t *testing.T) {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	f := &feed{conn: conn, to: conn.LocalAddr().(*net.UDPAddr), sample: view.Sample{
		Sim: 1.5, Paths: []string{"/none", "/nan", "/on", "/text"},
		Values: []props.Value{{}, props.Of(math.NaN()), props.Of(true), props.Of("a\tb\n\x1fc")},
	}}
	want := []string{"/on", "1", "/text", "'a b  c"}
	for i := range 500 {
		path := fmt.Sprintf("/position/value[%d]", i)
		f.sample.Paths, f.sample.Values = append(f.sample.Paths, path), append(f.sample.Values, props.Of(0.1234567890123))
		want = append(want, path, "0.1234567890123")
	}
	f.send(2500 * time.Millisecond)

	var got []string
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
	for part, buffer := 0, make([]byte, 9000); len(got) < len(want); part++ {
		n, err := conn.Read(buffer)
		line, starts := strings.CutPrefix(string(buffer[:n]), fmt.Sprintf("2.500000\t%d\t%s\x1f1.5\x1f", part, view.SimPath))
		line, ends := strings.CutSuffix(line, "\x1fend\n")
		if err != nil || !starts || !ends {
			t.Fatalf("part %d is %.100q (%v)", part, buffer[:n], err)
		}
		got = append(got, strings.Split(line, "\x1f")...)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the lines hold %q", got)
	}
}

func TestALaunchStartsWhereTheModelIsAndSavesNothing(t *testing.T) {
	const saveNothing = "--prop:bool:/sim/startup/save-on-exit=false"
	plain := &launch.Program{Args: []string{"fgfs"}}
	chosen := &launch.Program{Args: []string{"fgfs", "--fdm=external", "--enable-save-on-exit"}}
	declare := func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
		stepped := stepper.Declare(tree, sim)
		viewed := view.Declare(tree, sim, stepped, nil)
		start := Declare(tree, func() []*launch.Program { return []*launch.Program{plain, chosen} }, viewed.View)
		return func(ctx context.Context, env *feature.Env) error {
			return errors.Join(viewed.Start(ctx, env), start(ctx, env), stepped.Start(ctx, env))
		}
	}
	s, err := featuretest.Start(t, scripted.New(midnight.Time()), []string{
		"/sim/time/view/path=/position", latitudePath + "=47.5", longitudePath + "=-122.25", "/position/altitude-ft=900",
	}, featuretest.Conducted(declare))
	if err != nil {
		t.Fatal(err)
	}
	s.Frame()
	plain.BeforeStart(t.Context())
	for _, want := range []string{"--lat=47.5", "--lon=-122.25", "--altitude=900", "--fdm=null", saveNothing} {
		if !slices.Contains(plain.Args, want) {
			t.Errorf("%s is not in %q", want, plain.Args)
		}
	}
	if slices.Contains(chosen.Args, "--fdm=null") || slices.Contains(chosen.Args, saveNothing) {
		t.Errorf("the user's choices are overridden: %q", chosen.Args)
	}
}
