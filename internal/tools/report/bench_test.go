package report

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/record"
)

func liveHeap() int64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// atEnd calls a function when it is read, and is empty.
type atEnd func()

func (f atEnd) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

// heldAtEnd returns the memory that a report on two traces holds as it reaches their end.
func heldAtEnd(t testing.TB, format record.Format, frames int64) (held int64) {
	before := liveHeap()
	last := io.MultiReader(&run{frames: frames, format: format}, atEnd(func() { held = liveHeap() - before }))
	if _, err := Read(t.Context(), Source{"a", &run{frames: frames, format: format}}, Source{"b", last}); err != nil {
		t.Fatal(err)
	}
	return held
}

func TestMemoryDoesNotGrowWithTheTrace(t *testing.T) {
	if short, long := heldAtEnd(t, record.CSV, 5000), heldAtEnd(t, record.CSV, 50_000); long > short+100<<10 {
		t.Errorf("%d bytes for 5,000 frames, and %d for 50,000", short, long)
	}
}

// BenchmarkReport reads two traces of 10 and of 100 minutes. Its baseline only
// decodes them with the standard library.
func BenchmarkReport(b *testing.B) {
	for _, format := range []record.Format{record.JSONL, record.CSV} {
		for _, scale := range []int64{1, 10} {
			b.Run(fmt.Sprintf("%s/%dx", format, scale), func(b *testing.B) {
				frames := 36_000 * scale
				held := heldAtEnd(b, format, frames)
				text := (&run{frames: frames, format: format}).text()
				start := time.Now()
				decode(b, format, text)
				baseline := 2 * time.Since(start)
				b.SetBytes(2 * int64(len(text)))
				for b.Loop() {
					read(b, text, text)
				}
				each := float64(b.Elapsed()) / float64(b.N)
				b.ReportMetric(each/float64(2*frames), "ns/record")
				b.ReportMetric(each/float64(baseline), "x-decoding")
				b.ReportMetric(float64(held)/(1<<20), "MiB-held")
			})
		}
	}
}

func decode(b *testing.B, format record.Format, text string) {
	if format == record.CSV {
		if _, err := csv.NewReader(strings.NewReader(text)).ReadAll(); err != nil {
			b.Fatal(err)
		}
		return
	}
	for lines := bufio.NewScanner(strings.NewReader(text)); lines.Scan(); {
		var fields map[string]any
		if err := json.Unmarshal(lines.Bytes(), &fields); err != nil {
			b.Fatal(err)
		}
	}
}
