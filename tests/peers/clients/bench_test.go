//go:build peers && linux

package clients_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkC measures fgtime.h against a session at its defaults. Run it with -benchtime 1x.
func BenchmarkC(b *testing.B) {
	program := build(b, "cc", "testdata/bench.c", "-std=c99")
	page := filepath.Join(b.TempDir(), "page")
	publish(b, page)
	for _, args := range [][]string{{page, "read"}, {page, "wait", "20"}} {
		b.Run(args[1], func(b *testing.B) {
			for line := range strings.Lines(output(b, program, args...)) {
				var name string
				var value float64
				if _, err := fmt.Sscan(line, &name, &value); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(value, name)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
