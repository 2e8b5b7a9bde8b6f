package share

import (
	"io"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// glancePeriod is how often a member sends the values that its tree shows.
const glancePeriod = 20 * time.Millisecond

// A date is the step whose values a tree shows. It is not known while a run starts or is rewound.
type date struct {
	run, step int64
	known     bool
}

// date needs the stepper's lock.
func (x *exchange) date() date {
	if !x.hasSent || x.table.Rewinding() || x.out.Phase == signals.Starts || x.out.Phase == signals.Round {
		return date{}
	}
	return date{x.out.Run, x.out.Step, true}
}

// A glancer tells one caller what the tree shows. A glance has the form of a row, but steps never use it.
type glancer struct {
	service *service
	out     io.Writer

	mu      sync.Mutex
	catalog *catalog
	// shown has the tree's values at the date at, and sent has what the caller knows.
	shown, sent []props.Value
	at          date
	glance      row
	frames      []byte
}

// send writes what has changed, and then a message if there is one.
// The caller's tree shows its own writes, so it gets those values in any case.
func (g *glancer) send(written []write, then *message) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.frames, g.glance.changes = g.frames[:0], g.glance.changes[:0]
	known, before := len(g.sent), g.at
	if c := g.service.history.currentCatalog(); c != g.catalog {
		g.catalog, g.frames = c, append(g.frames, encode(message{Catalog: c})...)
		g.sent = append(g.sent, make([]props.Value, len(c.Entries)-known)...)
		g.shown = make([]props.Value, len(c.Entries))
	}
	if len(g.catalog.Roots) > 0 {
		g.service.steps.Do(g.look)
	}
	isWritten := map[string]bool{}
	for _, w := range written {
		isWritten[w.Path] = true
	}
	for i, v := range g.shown {
		if e := &g.catalog.Entries[i]; !e.Drive && (v != g.sent[i] || i >= known || isWritten[e.Path]) {
			g.sent[i], g.glance.changes = v, append(g.glance.changes, change{i, v})
		}
	}
	if len(g.glance.changes) > 0 || g.at != before {
		g.glance.Run, g.glance.Step, g.glance.flags = g.at.run, g.at.step, undatedRow
		if g.at.known {
			g.glance.flags = 0
		}
		g.frames = appendRow(g.frames, &g.glance)
	}
	if then != nil {
		g.frames = append(g.frames, encode(*then)...)
	}
	if len(g.frames) == 0 {
		return nil
	}
	_, err := g.out.Write(g.frames)
	return err
}

// look runs under the stepper's lock, so that all values are of one step.
func (g *glancer) look() {
	g.at = g.service.date()
	for i, n := range g.catalog.nodes {
		if n != nil {
			g.shown[i] = n.Value()
		}
	}
}
