package main

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

func statusLine(tree *props.Tree) string {
	grid := func(name string) props.Value { return tree.Get("/sim/time/grid/" + name) }
	sim := fmt.Sprintf("sim %.1f s", tree.Get("/sim/time/elapsed-sec").Float())
	if grid("paused").Bool() {
		sim += " paused"
	}
	parts := []string{
		fmt.Sprintf("%d fps", tree.Get("/sim/frame-rate").Int()),
		sim,
		fmt.Sprintf("late p50 %.1f p99 %.0f µs", grid("late-p50-us").Float(), grid("late-p99-us").Float()),
		fmt.Sprintf("%d late", grid("late-frames").Int()),
		fmt.Sprintf("drift %+.3f ms", grid("drift-ms").Float()),
	}
	if state := tree.Get("/sim/time/sync/state").String(); state != "" && state != "free" {
		parts = append(parts, "sync "+state)
	}
	return strings.Join(parts, " | ")
}

// pollStatus shows what poll returns as the status line, until stop is called.
func pollStatus(c *console, poll func() string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { feature.Repeat(ctx, feature.PollPeriod, func() { c.setStatus(poll()) }) })
	return func() {
		cancel()
		running.Wait()
		c.setStatus("")
	}
}
