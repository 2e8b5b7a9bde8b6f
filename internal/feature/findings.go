package feature

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
)

// Findings are what the features have against a verdict of on-grid.
type Findings struct {
	// Step is the length of a model step, which errors are measured against.
	Step time.Duration
	// Steered says that the clock has a source or a group, and so need not match the wall clock.
	Steered bool
	// Offset is the source's time minus the clock's; nil until the source has answered.
	Offset *time.Duration
	// Grave findings make the verdict off-grid, and Minor ones degraded.
	Grave, Minor []string
	// Awaited names what is not up yet. It does not change the verdict.
	Awaited []string
}

// NotReady names something that "fgtime wait --ready" should wait for, such as "the first row of /position".
func (f *Findings) NotReady(format string, args ...any) {
	f.Awaited = append(f.Awaited, fmt.Sprintf(format, args...))
}

// OffGrid adds a grave finding.
func (f *Findings) OffGrid(format string, args ...any) {
	f.Grave = append(f.Grave, fmt.Sprintf(format, args...))
}

// Degraded adds a minor finding.
func (f *Findings) Degraded(format string, args ...any) {
	f.Minor = append(f.Minor, fmt.Sprintf(format, args...))
}

// OnVerdict has judge add its findings to every verdict. It must be quick, and any
// goroutine but the frame goroutine may call it.
func (e *Env) OnVerdict(judge func(*Findings)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.judges = append(e.judges, judge)
}

// Judge collects the findings of every feature and link.
func (e *Env) Judge(f *Findings) {
	e.mu.Lock()
	judges := e.judges
	e.mu.Unlock()
	for _, judge := range judges {
		judge(f)
	}
	e.links.each(func(r *linkRow) {
		if state, _ := r.health.State(); state == outlet.Down {
			f.Degraded("the link %s %s is down", r.kind, r.name)
		}
	})
}
