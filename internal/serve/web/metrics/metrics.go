// Package metrics shows a session to Prometheus. Its metrics follow from the
// tree's declarations, so a new property needs nothing here.
package metrics

import (
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/timemanager"
)

// Handler serves what is declared by now, and the lateness of every frame from now on.
func Handler(env *feature.Env) http.Handler {
	lateness := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "fgtime_frame_lateness_seconds", Help: "How long after its deadline each frame began",
		Buckets: []float64{1e-6, 5e-6, 1e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.1, 1},
	})
	var mu sync.Mutex
	var f timemanager.Frame
	cursor := env.Frames.Follow()
	observe := func() {
		mu.Lock()
		defer mu.Unlock()
		for _, ok := cursor.Next(&f); ok; _, ok = cursor.Next(&f) {
			lateness.Observe(f.Late.Seconds())
		}
	}
	env.OnPoll(observe)

	registry := prometheus.NewRegistry()
	registry.MustRegister(lateness, newTreeCollector(env.Tree), collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// Compressing costs a megabyte of garbage a scrape, next to a loop that must wake on time.
	scrape := promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		observe()
		scrape.ServeHTTP(w, r)
	})
}
