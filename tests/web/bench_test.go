package web

import (
	"context"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"github.com/fgtime/fgtime/tests/rig"
)

const (
	subscribers, deaf = 200, 10
	rounds            = 3
	roundFrames       = 300
)

// BenchmarkWebSocketSubscribers compares a 60 Hz session's median lateness when idle
// and with 200 subscribers, in alternating rounds. Ten of them never read; they stay
// throughout, and listen to enough to fill every buffer.
func BenchmarkWebSocketSubscribers(b *testing.B) {
	for b.Loop() {
		// Half a frame apart, so that the two sessions do not wake together.
		idleURL, busyURL := baseURL(rig.Start(b, "run", "--http", "0")), baseURL(rig.Start(b, "run", "--http", "0", "--offset-ms", "8.3"))
		for range deaf {
			conn := listen(b, busyURL, "steady-clock-sec mp-clock-sec elapsed-sec dt-remainder-sec frame-wait-ms grid/frame grid/tick grid/instant-ns "+
				"grid/host-ns grid/late-us game/tick game/gui-sec game/play-sec game/rendered-frames game/alpha")
			b.Cleanup(func() { _ = conn.CloseNow() })
		}
		var idle, busy, memory []float64
		var heard atomic.Int64
		for range rounds {
			idle = append(idle, lateness(b, idleURL)...)
			stop := subscribe(b, busyURL, &heard)
			busy = append(busy, lateness(b, busyURL)...)
			memory = append(memory, metric(b, busyURL, "go_memstats_sys_bytes")/1e6)
			stop()
		}
		b.ReportMetric(median(idle), "idle-late-p50-µs")
		b.ReportMetric(median(busy), "busy-late-p50-µs")
		b.ReportMetric(median(busy)-median(idle), "added-late-p50-µs")
		b.ReportMetric(float64(heard.Load())/((subscribers-deaf)*rounds*roundFrames), "heard/frame")
		b.ReportMetric(memory[rounds-1], "MB")
		b.ReportMetric(memory[rounds-1]/memory[rounds-2], "memory-growth")
	}
}

func listen(b *testing.B, url, names string) *websocket.Conn {
	conn, _, err := websocket.Dial(b.Context(), url+"/PropertyListener", nil) //nolint:bodyclose // Dial closes it.
	if err != nil {
		b.Fatal(err)
	}
	message := `{"command":"addListener","nodes":["/sim/time/` + strings.ReplaceAll(names, " ", `","/sim/time/`) + `"]}`
	if err := conn.Write(b.Context(), websocket.MessageText, []byte(message)); err != nil {
		b.Fatal(err)
	}
	return conn
}

func subscribe(b *testing.B, url string, heard *atomic.Int64) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var readers sync.WaitGroup
	for range subscribers - deaf {
		conn := listen(b, url, "steady-clock-sec")
		readers.Go(func() {
			defer func() { _ = conn.CloseNow() }()
			for {
				_, message, err := conn.Reader(ctx)
				if err != nil {
					return
				}
				_, _ = io.Copy(io.Discard, message)
				heard.Add(1)
			}
		})
	}
	return func() { cancel(); readers.Wait() }
}

func lateness(b *testing.B, url string) (micros []float64) {
	for line := range strings.Lines(get(b, url+"/frames?count="+strconv.Itoa(roundFrames))) {
		var record struct {
			Late float64 `json:"late_ns"`
		}
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			b.Fatal(err)
		}
		micros = append(micros, record.Late/1e3)
	}
	return micros
}

func metric(b *testing.B, url, name string) float64 {
	x, err := strconv.ParseFloat(regexp.MustCompile(`\n` + name + ` (\S+)`).FindStringSubmatch(get(b, url+"/metrics"))[1], 64)
	if err != nil {
		b.Fatal(err)
	}
	return x
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
