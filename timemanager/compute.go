package timemanager

import (
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/steadyclock"
)

// compute turns tm.frame into the frame that starts now.
func (tm *TimeManager) compute(now steadyclock.Reading, due slot, governors []func(*Advance)) {
	f, s := &tm.frame, tm.settings
	if tm.started {
		f.Number++
	} else {
		tick := s.grid.TickAt(now.Steady)
		tm.started, tm.epoch = true, s.grid.Instant(tick).Midnight()
		tm.mark.start, due.last = now.Steady, tick
	}
	elapsed := now.Steady.Sub(tm.mark.start)
	tm.stamp(f, now)
	tm.mark = mark{grid: s.grid, tick: f.Tick, instant: f.Instant, start: now.Steady}
	f.Resync, tm.resync = tm.resync, false

	passed := int64(f.Tick - due.last)
	f.Steps = min(passed, s.maxSteps)
	f.Dt = s.ModelRate.Seconds(f.Steps)
	f.Totals.LostSteps += passed - f.Steps
	tm.judgeLateness(f, now.Steady, due)

	f.GUI += GUITime(elapsed)
	if !s.Menu {
		f.Play += PlayTime(elapsed)
	}
	f.PerSecond, f.Longest = tm.meter.observe(f.GUI, elapsed)

	var tics int64
	if now.Steady >= tm.nextTic || f.Number == 0 {
		before := f.AsyncTic
		f.AsyncTic = max(before, tm.tics.at(now))
		tm.nextTic = tm.tics.instant(f.AsyncTic + 1)
		if f.Number > 0 {
			tics = int64(f.AsyncTic - before)
		}
	}
	tm.computeSim(f, elapsed, tics, governors)
}

// stamp sets f's clocks.
func (tm *TimeManager) stamp(f *Frame, now steadyclock.Reading) {
	s := tm.settings
	f.ModelRate, f.Stride = s.ModelRate, s.stride
	f.Tick = s.grid.TickAt(now.Steady)
	f.Instant = s.grid.Instant(f.Tick)
	f.Remainder = now.Steady.Sub(f.Instant)
	f.Host, f.Drift = now.Machine, now.Drift()
	f.Steady = units.Seconds(f.Instant.Sub(tm.epoch))
	f.MP = mpclock.Clock{Epoch: tm.epoch, Offset: s.MPOffset}.At(f.Instant)
}

func (tm *TimeManager) judgeLateness(f *Frame, now steadyclock.Instant, due slot) {
	f.Late = 0
	if !due.paced {
		return
	}
	if f.Late = now.Sub(due.deadline); f.Late > LateAfter {
		f.Totals.Late++
	}
	if stride := int64(tm.settings.stride); stride > 0 && f.Tick > due.tick {
		f.Totals.Missed += int64(f.Tick-due.tick) / stride
	}
}

func (tm *TimeManager) computeSim(f *Frame, elapsed time.Duration, tics int64, governors []func(*Advance)) {
	s, before := tm.settings, f.Sim
	f.SimSteps, f.StoppedSteps, f.SimDt, f.Step, f.Alpha, f.split = 0, 0, 0, 0, 0, split{}
	f.Slow, f.Render, f.Overloaded = false, true, false
	f.Speed, f.Paused = s.speed, s.frozen() || s.StopTime

	var single int64
	if tm.single.Load() != 0 && f.Number > 0 {
		single = min(tm.single.Swap(0), maxSingleSteps)
	}
	steps := f.Steps
	if f.Number == 0 {
		f.Epoch = f.Instant
	}
	if tm.restore.Load() != nil {
		// The time spent loading belongs to neither the old game nor the new.
		state := tm.restore.Swap(nil)
		tm.sim.restore(state.Sim, s)
		f.GameTick, f.Play = state.GameTick, state.Play
		before, elapsed, tics, steps = 0, 0, 0, 0
		if f.Number == 0 {
			f.Epoch = f.Instant.Add(-state.Sim)
		} else {
			f.Run++
		}
	}
	if tm.relabel.Load() != nil {
		label := tm.relabel.Swap(nil)
		f.Run, f.Epoch = max(f.Run, label.run), label.epoch
	}
	run := f.Run
	if s.Policy.Kind == Grid {
		tm.sim.grid.move(f, s, steps, single, governors)
	} else {
		tm.sim.game.advance(f, s, elapsed, tics, single)
	}
	if f.Number > 0 && f.Run == run && (s.Policy.Kind != Grid || !tm.sim.grid.advance.Jump) {
		// A change of rate or policy rounds sim time to the nanosecond.
		f.Sim = max(f.Sim, before)
	}
	f.GameTick += GameTick(f.SimSteps)
	if f.Render {
		f.Totals.Rendered++
	} else {
		f.Totals.DroppedRenders++
	}
}

// A rateMeter renews the frame rate and the longest frame once a second.
type rateMeter struct {
	since            GUITime
	frames, rate     int
	longest, settled time.Duration
}

func (m *rateMeter) observe(now GUITime, elapsed time.Duration) (rate int, longest time.Duration) {
	if now > 0 {
		m.frames++
	}
	m.longest = max(m.longest, elapsed)
	// Jitter can put the frame that ends a second just short of it.
	if span := time.Duration(now - m.since); span >= time.Second-LateAfter {
		m.rate = int((time.Duration(m.frames)*time.Second + span/2) / span)
		m.since, m.frames, m.settled, m.longest = now, 0, m.longest, 0
	}
	return m.rate, m.settled
}
