//go:build peers && linux

package clients_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// BenchmarkC measures fgtime.h against a session at its defaults. Run it with -benchtime 1x.
func BenchmarkC(b *testing.B) {
	program := build(b, "cc", "testdata/bench.c", "-std=c99")
	page := filepath.Join(b.TempDir(), "page")
	publish(b, page)
	for part, command := range map[string][]string{
		"read": {program, page, "read"},
		"wait": {program, page, "wait", "20"},
		// Here clock_gettime is the preloaded library's.
		"launched": {rig.Binary(b), "run", "--log-level", "warn", "--", program, page, "read"},
	} {
		b.Run(part, func(b *testing.B) {
			for line := range strings.Lines(output(b, command[0], command[1:]...)) {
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
