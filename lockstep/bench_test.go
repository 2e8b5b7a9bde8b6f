package lockstep

import (
	"fmt"
	"testing"
	"time"
)

// How well a game played, averaged over its players.
type playQuality struct {
	// speed is gametics per realtic, and even the share of realtics that ran exactly one.
	speed, even float64
	// lag is the milliseconds from making a command to running it.
	lag            float64
	bytesPerSecond float64
}

func quality(t failer, seed uint64, s Settings, l link, realtics int64) (q playQuality) {
	m := newSim(seed, s, l)
	m.tap = func(_, _ int, packet []byte) { q.bytesPerSecond += float64(len(packet)) }
	m.until(t, 24*time.Hour, "the end", func() bool { return m.players[s.Players-1].status.Realtics >= realtics })
	agree(t, m.players...)
	players := float64(s.Players)
	for _, p := range m.players {
		q.speed += float64(p.status.Gametics) / float64(p.status.Realtics) / players
		q.even += float64(p.even) / float64(p.status.Realtics) / players
		q.lag += 1000 * s.Rate.Seconds(p.lag) / float64(p.status.Gametics) / players
	}
	q.bytesPerSecond /= players * m.now.Seconds()
	return q
}

// BenchmarkGameSpeed plays four players at 35 Hz with 5 % loss, in simulated time, so its
// figures do not depend on the machine. The baseline is Doom's pacing on the same
// transport: no input delay and a lead of 5.
func BenchmarkGameSpeed(b *testing.B) {
	for _, ms := range []time.Duration{50, 100, 150, 250} {
		l := link{delay: ms * time.Millisecond, loss: 0.05}
		// The network's delay in whole tics, and two more for lost packets.
		delay := int(testSettings(4, 0, 0).tics(l.delay)) + 1 + 2
		b.Run(fmt.Sprintf("one-way=%dms/input-delay=%d", ms, delay), func(b *testing.B) {
			var ours, doom playQuality
			for b.Loop() {
				ours = quality(b, 1, testSettings(4, delay, 0), l, 20_000)
				doom = quality(b, 1, testSettings(4, 0, 5), l, 20_000)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*ours.speed, "%speed")
			b.ReportMetric(100*doom.speed, "%speed-lead5")
			b.ReportMetric(ours.speed/doom.speed, "speed/lead5")
			b.ReportMetric(100*ours.even, "%even")
			b.ReportMetric(100*doom.even, "%even-lead5")
			b.ReportMetric(ours.lag, "lag-ms")
			b.ReportMetric(doom.lag, "lag-ms-lead5")
			b.ReportMetric(ours.bytesPerSecond, "sent-B/s")
		})
	}
}
