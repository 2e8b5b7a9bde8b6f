package main

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestReportGivesAPipeTimeToEndAfterCtrlC(t *testing.T) {
	for delay, want := range map[time.Duration]string{reportGrace - 1: "max 7 ns", reportGrace + 1: "interrupted"} {
		synctest.Test(t, func(t *testing.T) {
			interrupted, cancel := context.WithCancel(t.Context())
			cancel()
			in, feed := io.Pipe()
			go func() {
				time.Sleep(delay)
				_, err := io.WriteString(feed, "frame,late_ns\n0,7\n")
				feed.CloseWithError(err)
			}()
			var out strings.Builder
			if execute(interrupted, []string{"report", "-"}, in, &out, &out); !strings.Contains(out.String(), want) {
				t.Errorf("a trace that ends after %v gives %q", delay, out.String())
			}
			time.Sleep(time.Second)
		})
	}
}
