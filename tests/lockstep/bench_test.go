package lockstep_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

// BenchmarkRealGameSpeed plays two pairs of processes side by side for 20 s at 35 Hz, through
// relays that lose 5 %. The baseline pair has Doom's pacing: no input delay and a lead of 5.
func BenchmarkRealGameSpeed(b *testing.B) {
	for _, c := range []struct{ ms, delay int }{{50, 4}, {150, 8}} {
		b.Run(fmt.Sprintf("one-way=%dms/input-delay=%d", c.ms, c.delay), func(b *testing.B) {
			pair := func(flags ...string) []*rig.Process {
				host := player(b, flags, nil, "--tics", "700", "--listen", "0")
				through := relay(b, host.Address("lockstep"), path{delay: time.Duration(c.ms) * time.Millisecond, loss: 0.05})
				return []*rig.Process{host, player(b, flags, nil, "--tics", "700", "--connect", through)}
			}
			var ours, doom float64
			for b.Loop() {
				delayed, classic := pair("--input-delay", strconv.Itoa(c.delay)), pair("--input-delay", "0", "--lead", "5")
				ours, doom = speed(b, delayed), speed(b, classic)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*ours, "%speed")
			b.ReportMetric(100*doom, "%speed-lead5")
			b.ReportMetric(ours/doom, "speed/lead5")
		})
	}
}

// speed is the share of realtics that made a command, for the slowest player.
func speed(b *testing.B, players []*rig.Process) float64 {
	least := 1.0
	for _, p := range players {
		share, err := strconv.ParseFloat(ends(b, p, 0, "verified=700").AwaitLog(`speed=(\S+)`), 64)
		if err != nil {
			b.Fatal(err)
		}
		least = min(least, share)
	}
	return least
}
