//go:build peers && linux

package view_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/syncrig"
)

// atSpeed leaves out the frames of the 250 ms after any in which the rig's sim time was held, as by a late model.
func atSpeed(frames []frame, rig []syncrig.Frame, speed float64) []frame {
	const ticksInADay = 86400 * 120
	uneven := map[int64]bool{}
	for i, f := range rig[1:] {
		if before := rig[i]; f.Paused || math.Abs((f.Sim-before.Sim)*120-speed*float64(f.Tick-before.Tick)) > 0.99 {
			for tick := max(before.Tick, f.Tick-120); tick < f.Tick+30; tick++ {
				uneven[tick%ticksInADay] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return uneven[f.tick()%ticksInADay] })
}

// BenchmarkViews flies 10 s for each iteration of each case, with the same two FlightGears.
// The rough frames are those of the view whose rows cross the wire.
func BenchmarkViews(b *testing.B) {
	c := newCockpit(b)
	c.own.Do("resume")
	for _, test := range []struct {
		name, speed, delay string
		faults
	}{
		{"plain", "1", "50", faults{}},
		{"speed-0.3", "0.3", "50", faults{}},
		{"speed-4", "4", "50", faults{}},
		{"delay-33", "1", "33", faults{}},
		{"loss", "1", "50", faults{loss: 0.02}},
		{"loss-delay-100", "1", "100", faults{loss: 0.02}},
		{"jitter", "1", "50", faults{jitter: 15 * time.Millisecond}},
		{"jitter-delay-75", "1", "75", faults{jitter: 15 * time.Millisecond}},
	} {
		b.Run(test.name, func(b *testing.B) {
			c.setDelay(test.delay)
			c.own.Do("speed", test.speed)
			c.own.Do("reset")
			c.faults.Store(&test.faults)
			time.Sleep(5 * time.Second) // The link's figures then cover this case alone.
			figure := func(name string) float64 { return number(b, linkOf(c.remote.Session, "view", name)) }
			frames, extrapolated, starved := figure("frames"), figure("extrapolated"), figure("starved")
			from, needs := len(c.remote.read()), []float64(nil)
			for b.Loop() {
				for range 2 {
					time.Sleep(5 * time.Second) // Reading the logs meanwhile would take a core.
					needs = append(needs, figure("needs-delay-ms"))
				}
			}
			remote := atSpeed(c.remote.read()[from:], c.remote.Frames(), number(b, test.speed))
			frames = figure("frames") - frames
			judged, rough := roughness(remote)
			shared, different := disagreement(c.own.read(), remote)
			slices.Sort(needs)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(judged), "on-time-frames")
			b.ReportMetric(100*float64(rough)/float64(judged), "rough-%")
			b.ReportMetric(float64(shared), "shared-ticks")
			b.ReportMetric(100*float64(different)/float64(shared), "differ-%")
			b.ReportMetric(100*(figure("extrapolated")-extrapolated)/frames, "extrapolated-%")
			b.ReportMetric(100*(figure("starved")-starved)/frames, "starved-%")
			b.ReportMetric(needs[len(needs)/2], "needs-ms")
		})
	}
}
