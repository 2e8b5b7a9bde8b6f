package clockprops

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

type frame = timemanager.Frame

func frameFields() []props.Field[frame] {
	const at, grid, game = "/sim/time/", "/sim/time/grid/", "/sim/time/game/"
	remainder := props.Show(at+"dt-remainder-sec", "s", "How far past its tick the frame began",
		func(f *frame) float64 { return units.Seconds(f.Remainder) })
	remainder.Aliases = []string{at + "dt-remainder"}
	return []props.Field[frame]{
		props.Show(at+"steady-clock-sec", "s", "The frame's tick, since UTC midnight of the starting day",
			func(f *frame) float64 { return f.Steady }),
		props.Show(at+"mp-clock-sec", "s", "The steady clock plus the MP offset",
			func(f *frame) float64 { return float64(f.MP) }),
		remainder,
		props.Show(at+"delta-realtime-sec", "s", "dt: the whole steps since the last frame, after the cap",
			func(f *frame) float64 { return f.Dt }),
		props.Show(at+"delta-sec", "s", "Sim dt: what this frame adds to sim time",
			func(f *frame) float64 { return f.SimDt }),
		props.Show(at+"elapsed-sec", "s", "Sim time, or game time", func(f *frame) float64 { return float64(f.Sim) }),
		props.Show(at+"frame-wait-ms", "ms", "How long the throttle waited",
			func(f *frame) float64 { return units.Millis(f.Waited) }),
		props.Show("/sim/frame-rate", "Hz", "Frames in the last second", func(f *frame) int { return f.PerSecond }),
		props.Show("/sim/frame-rate-worst", "Hz", "The rate of the longest of them", func(f *frame) int {
			if f.Longest == 0 {
				return 0
			}
			return int(math.Round(1 / units.Seconds(f.Longest)))
		}),
		props.Show("/sim/frame-latency-max-ms", "ms", "The longest frame of the last second",
			func(f *frame) float64 { return units.Millis(f.Longest) }),

		props.Show(at+"gmt-string", "", "The simulated time of day in UTC, as 12:00:00",
			func(f *frame) string { return f.Date().UTC().Format(time.TimeOnly) }),
		showDate("year", "The simulated year in UTC", time.Time.Year),
		showDate("month", "Its month, from 1", func(t time.Time) int { return int(t.Month()) }),
		showDate("day", "Its day of the month, from 1", time.Time.Day),
		showDate("weekday", "Its day of the week, from 0 for Sunday",
			func(t time.Time) int { return int(t.Weekday()) }),
		showDate("hour", "Its hour", time.Time.Hour),
		showDate("minute", "Its minute", time.Time.Minute),
		showDate("second", "Its second", time.Time.Second),
		showDate("day-seconds", "Its seconds since midnight", func(t time.Time) int {
			return t.Hour()*3600 + t.Minute()*60 + t.Second()
		}),

		props.Show(grid+"run", "", "Resets and restores of sim time so far", func(f *frame) int64 { return f.Run }),
		props.Show(grid+"frame", "", "Loop frames, counted from 0", func(f *frame) int64 { return f.Number }),
		props.Show(grid+"tick", "", "The frame's tick", func(f *frame) int64 { return int64(f.Tick) }),
		props.Show(grid+"instant-ns", "ns", "That tick in Unix time", func(f *frame) int64 { return int64(f.Instant) }),
		props.Show(grid+"host-ns", "ns", "Astronomical time: the machine's wall clock at the frame's start",
			func(f *frame) int64 { return int64(f.Host) }),
		props.Show(grid+"steps", "", "dt in steps", func(f *frame) int64 { return f.Steps }),
		props.Show(grid+"sim-steps", "", "Model steps due in this frame", func(f *frame) int { return f.SimSteps }),
		props.Show(grid+"paused", "", "Whether anything holds sim time", func(f *frame) bool { return f.Paused }),
		props.Show(grid+"effective-rate-hz", "Hz", "The throttle after snapping",
			func(f *frame) float64 { return f.Stride.Hz(f.ModelRate) }),
		props.Show(grid+"late-us", "µs", "How long after its deadline the frame began",
			func(f *frame) float64 { return units.Micros(f.Late) }),
		props.Show(grid+"late-frames", "", "Frames that began over 1 ms late",
			func(f *frame) int64 { return f.Totals.Late }),
		props.Show(grid+"skipped-frames", "", "Frames skipped by the late window",
			func(f *frame) int64 { return f.Totals.Skipped }),
		props.Show(grid+"missed-frames", "", "Frames that fell due while an earlier one had yet to run",
			func(f *frame) int64 { return f.Totals.Missed }),
		props.Show(grid+"lost-steps", "", "Steps cut from dt by the cap",
			func(f *frame) int64 { return f.Totals.LostSteps }),

		props.Show(game+"tick", "", "Game tick number: the model steps so far",
			func(f *frame) int64 { return int64(f.GameTick) }),
		props.Show(game+"gui-sec", "s", "GUI time: real time since frame 0",
			func(f *frame) float64 { return units.Seconds(time.Duration(f.GUI)) }),
		props.Show(game+"play-sec", "s", "The play timer: real time outside the menu",
			func(f *frame) float64 { return units.Seconds(time.Duration(f.Play)) }),
		props.Show(game+"rendered-frames", "", "Frames that were to be drawn",
			func(f *frame) int64 { return f.Totals.Rendered }),
		props.Show(game+"dropped-renders", "", "Slow frames that were not",
			func(f *frame) int64 { return f.Totals.DroppedRenders }),
		props.Show(game+"dropped-sec", "s", "Time that the policy gave no steps for",
			func(f *frame) float64 { return units.Seconds(f.Totals.Dropped) }),
		props.Show(game+"running-slowly", "", "Whether the policy cannot keep up",
			func(f *frame) bool { return f.Slow }),
		props.Show(game+"alpha", "", "The interpolation fraction between the last step and the next",
			func(f *frame) float64 { return f.Alpha }),
	}
}

func showDate(name, meaning string, part func(time.Time) int) props.Field[frame] {
	return props.Show("/sim/time/utc/"+name, "", meaning, func(f *frame) int { return part(f.Date().UTC()) })
}
