package timemanager

import (
	"math"
	"slices"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

// A hook's fields from grid on belong to the frame goroutine.
type hook struct {
	rate steadyclock.Rate
	call func(*Frame)

	grid   steadyclock.Grid
	stride throttle.Stride
	fired  mark
	due    steadyclock.Instant
}

// Every calls fn on the frame goroutine, before the loop's body gets the frame,
// in the order in which hooks were added. fn must not block, change the frame or
// keep it.
//
// With a rate of 0 that happens on every frame. A rate from 1 Hz up is snapped like
// a frame rate, a slower one to the nearest whole number of ticks, and fn is called
// on those ticks. If no frame falls on one, the
// throttle wakes for it and passes the last frame with its clocks brought up to
// date, no steps, and [Frame.Between] set. A tick that passes while the loop's
// body runs is served late, and of several only the last.
func (tm *TimeManager) Every(rate steadyclock.Rate, fn func(*Frame)) (remove func()) {
	mustHave(fn != nil, "Every")
	h := &hook{rate: rate, call: fn}
	tm.extend(func(e *extensions) { e.hooks = append(slices.Clone(e.hooks), h) })
	return func() {
		tm.extend(func(e *extensions) {
			e.hooks = slices.DeleteFunc(slices.Clone(e.hooks), func(other *hook) bool { return other == h })
		})
	}
}

// Govern lets fn decide how far sim time moves on each frame of the [Grid]
// policy, to follow a shared timeline or to wait for a peer. It runs on the frame
// goroutine, after the governors added before it, and must not block.
func (tm *TimeManager) Govern(fn func(*Advance)) {
	mustHave(fn != nil, "Govern")
	tm.extend(func(e *extensions) { e.governors = append(slices.Clone(e.governors), fn) })
}

// Warm calls fn on the frame goroutine just before a deadline, if the throttle is
// awake then with at least 100 µs to spare. A sleep leaves the caches cold, so a
// dry run of urgent code makes the real one several times quicker.
func (tm *TimeManager) Warm(fn func()) {
	mustHave(fn != nil, "Warm")
	tm.extend(func(e *extensions) { e.warmers = append(slices.Clone(e.warmers), fn) })
}

// mustHave panics in the caller that gave no function, and not later on the frame goroutine.
func mustHave(function bool, method string) {
	if !function {
		panic("timemanager: " + method + " was given a nil function")
	}
}

// extensions are replaced as a whole, so that a frame reads them without a lock.
type extensions struct {
	hooks     []*hook
	governors []func(*Advance)
	warmers   []func()
}

func (tm *TimeManager) extend(change func(*extensions)) {
	tm.mu.Lock()
	defer tm.mu.Unlock()
	next := *tm.extensions.Load()
	change(&next)
	tm.extensions.Store(&next)
}

// deadline returns when a hook with a rate is next due. One that has yet to be
// called starts with the first of its ticks from the given mark on.
func (h *hook) deadline(grid steadyclock.Grid, from *mark) steadyclock.Instant {
	if h.grid == grid {
		return h.due
	}
	h.grid, h.stride = grid, hookStride(grid.Rate, h.rate)
	_, first := from.on(grid)
	if !h.fired.grid.Rate.IsZero() {
		last, _ := h.fired.on(grid)
		first = max(first, last+1)
	}
	h.due = grid.Instant(h.stride.After(first - 1))
	return h.due
}

// hookStride snaps as for a frame rate, which is never below 1 Hz. A slower hook gets the nearest
// whole number of ticks.
func hookStride(model, rate steadyclock.Rate) throttle.Stride {
	if rate.Float() >= 1 {
		return throttle.Snap(model, rate)
	}
	return throttle.Stride(math.Round(model.Float() / rate.Float()))
}

// fire calls a hook with a rate if it is due at f.
func (h *hook) fire(f *Frame, grid steadyclock.Grid, from *mark) {
	if f.Start() < h.deadline(grid, from) {
		return
	}
	h.fired = mark{grid: grid, tick: f.Tick, instant: f.Instant}
	h.due = grid.Instant(h.stride.After(f.Tick))
	h.call(f)
}

// nextHook returns the earliest deadline of any hook.
func (tm *TimeManager) nextHook() steadyclock.Instant {
	due := never
	for _, h := range tm.extensions.Load().hooks {
		if !h.rate.IsZero() && tm.started {
			due = min(due, h.deadline(tm.settings.grid, &tm.mark))
		}
	}
	return due
}

// fireBetween serves the hooks that are due while no frame is.
func (tm *TimeManager) fireBetween(now steadyclock.Reading, due steadyclock.Instant) {
	f := &tm.between
	*f = tm.frame
	tm.stamp(f, now)
	f.Between, f.Resync, f.Late = true, false, now.Steady.Sub(due)
	f.Steps, f.Dt, f.SimSteps, f.SimDt, f.StoppedSteps = 0, 0, 0, 0, 0
	for _, h := range tm.extensions.Load().hooks {
		if !h.rate.IsZero() {
			h.fire(f, tm.settings.grid, &tm.mark)
		}
	}
}
