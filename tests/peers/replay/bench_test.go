//go:build peers && linux

package replay_test

import (
	"flag"
	"math"
	"testing"
	"time"

	"github.com/fgtime/fgtime/props"
	embedded "github.com/fgtime/fgtime/session"
)

var flight = flag.Duration("flight", time.Hour, "the sim time that BenchmarkRewind flies")

// BenchmarkRewind flies JSBSim flat out at 120 Hz, with a new throttle in each frame, and then goes back
// by 10 s. The baseline is the flight itself.
//
//	go test -tags peers -run '^$' -bench Rewind -benchtime 1x ./tests/peers/replay
func BenchmarkRewind(b *testing.B) {
	var flying, rewinding time.Duration
	for b.Loop() {
		flying, rewinding = flyAndRewind(b)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rewinding.Seconds(), "s/rewind")
	b.ReportMetric((*flight-10*time.Second).Seconds()/rewinding.Seconds(), "x-real-time")
	b.ReportMetric(rewinding.Seconds()/flying.Seconds(), "of-flat-out")
}

func flyAndRewind(b *testing.B) (flying, rewinding time.Duration) {
	command, flags := rocket(b)
	s := embedded.New()
	tree := s.Tree()
	for path, value := range map[string]string{
		"jsbsim/address": flags[1], "jsbsim/command": command, "jsbsim/set": "rocket/throttle=/throttle",
		"jsbsim/get[0]": "/height=position/h-sl-ft", "jsbsim/get[1]": "/sink=velocities/v-down-fps", "stepped/fast": "true",
	} {
		check(b, tree.Set("/sim/time/"+path, props.Untyped(value)))
	}
	check(b, s.Start(b.Context(), embedded.Options{}))
	defer func() { check(b, s.Close()) }()
	check(b, s.Resume(time.Time{}, *flight))
	for f := range s.Frames(b.Context()) {
		// A little over the throttle that hovers keeps the rocket off the ground.
		check(b, tree.Set("/throttle", props.Of(0.52+0.02*math.Sin(float64(f.Number)))))
		switch {
		case flying == 0 && tree.Get("/sim/time/jsbsim/steps").Int() == int64(flight.Seconds()*120):
			flying = time.Duration(f.GUI)
			check(b, s.Rewind(10*time.Second))
		case f.Run == 1 && !tree.Get("/sim/time/control/rewind/active").Bool():
			if fault := tree.Get("/sim/time/control/rewind/fault").String(); fault != "" {
				b.Fatal(fault)
			}
			return flying, time.Duration(f.GUI) - flying
		}
	}
	b.Fatal("the session has ended early")
	return 0, 0
}
