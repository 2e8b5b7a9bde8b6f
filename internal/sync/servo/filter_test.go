package servo

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// BenchmarkSample is the cost of one more sample in a full filter.
func BenchmarkSample(b *testing.B) {
	f, random := filter{wander: wanderPPM * ppm}, rand.New(rand.NewPCG(1, 1))
	delay := func() time.Duration { return 20*µs + time.Duration(random.ExpFloat64()*float64(10*µs)) }
	var now time.Duration
	add := func() {
		now += time.Second / 4
		there := now + delay()
		at := steadyclock.Instant(there)
		f.add(Sample{Sent: steadyclock.Mono(now), Received: steadyclock.Mono(there + delay()), Arrived: at, Answered: at})
	}
	for range maxSamples {
		add()
	}
	for b.Loop() {
		add()
	}
}
