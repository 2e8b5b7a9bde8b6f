package session_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

// BenchmarkLargeConfig loads 190,000 keys that lie among the settings, beside
// json.Unmarshal of the same text in the same run.
func BenchmarkLargeConfig(b *testing.B) {
	keys := map[string]int{}
	for i := range 190_000 {
		keys[fmt.Sprint("key", i)] = i
	}
	text, _ := json.Marshal(map[string]any{"sim": keys})
	var baseline time.Duration
	b.ReportAllocs()
	for b.Loop() {
		if err := session.New().Load(load.Sources{File: "large.json", Text: text}); err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		start := time.Now()
		if err := json.Unmarshal(text, new(any)); err != nil {
			b.Fatal(err)
		}
		baseline += time.Since(start)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(baseline), "x-Unmarshal")
}
