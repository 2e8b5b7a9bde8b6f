// Package channel has what FlightGear's generic and multiplayer channels share: their
// comma-separated options, and the ticks on which a channel with its own rate fires.
//
// Beat n of a channel is n / rate seconds after the epoch, and fires on the
// first tick that is not before it. So the mean rate is exact, every record is
// on the grid, and sessions agree on the ticks without talking.
package channel

import (
	"fmt"
	"math/bits"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// ParseRate reads a channel's rate in hertz.
func ParseRate(s string) (steadyclock.Rate, error) {
	rate, err := steadyclock.ParseRate(s)
	if err == nil && (rate.IsZero() || rate.Float() > 10_000) {
		err = fmt.Errorf("the rate %s is not above 0 and at most 10000 Hz", s)
	}
	return rate, err
}

// Run calls fn on the frame goroutine on each tick that has a beat, between
// frames if need be. It passes the number of beats since the last call, which is
// more than 1 after a stall. A rate above the model rate fires on every tick.
func Run(tm *timemanager.TimeManager, rate steadyclock.Rate, fn func(f *timemanager.Frame, beats int64)) {
	r := &runner{tm: tm, rate: rate, fn: fn}
	r.hook(r.wakeRate(tm.Config().ModelRate))
}

type runner struct {
	tm   *timemanager.TimeManager
	rate steadyclock.Rate
	fn   func(*timemanager.Frame, int64)

	wake   steadyclock.Rate
	unhook func()
	model  steadyclock.Rate
	last   steadyclock.Tick
}

// wakeRate returns the rate to ask of the TimeManager, which serves only rates that divide
// the model rate. For any other rate the runner wakes on every tick, and picks those with a beat.
func (r *runner) wakeRate(model steadyclock.Rate) steadyclock.Rate {
	if int64(throttle.Snap(model, r.rate)) == period(r.rate, model) {
		return r.rate
	}
	return model
}

func (r *runner) hook(wake steadyclock.Rate) {
	r.wake, r.unhook = wake, r.tm.Every(wake, r.tick)
}

func (r *runner) tick(f *timemanager.Frame) {
	// A new model rate numbers the ticks afresh.
	if f.ModelRate != r.model || f.Tick < r.last {
		r.model, r.last = f.ModelRate, f.Tick-1
		if wake := r.wakeRate(r.model); wake != r.wake {
			r.unhook()
			r.hook(wake)
		}
	}
	beats := beatsBy(r.rate, r.model, f.Tick) - beatsBy(r.rate, r.model, r.last)
	r.last = f.Tick
	if f.Resync {
		beats = min(beats, 1)
	}
	if beats > 0 {
		r.fn(f, beats)
	}
}

// ratio returns beats per tick, at most 1.
func ratio(rate, model steadyclock.Rate) (beats, ticks int64) {
	num, den := rate.Fraction()
	modelNum, modelDen := model.Fraction()
	return min(num*modelDen, den*modelNum), den * modelNum
}

// beatsBy returns the latest beat that has fired by a tick.
func beatsBy(rate, model steadyclock.Rate, tick steadyclock.Tick) int64 {
	beats, ticks := ratio(rate, model)
	hi, lo := bits.Mul64(uint64(max(tick, 0)), uint64(beats))
	n, _ := bits.Div64(hi, lo, uint64(ticks))
	return int64(n)
}

// period returns the ticks from beat to beat, or 0 if that is no whole number.
func period(rate, model steadyclock.Rate) int64 {
	if beats, ticks := ratio(rate, model); ticks%beats == 0 {
		return ticks / beats
	}
	return 0
}

// Caveat says what a user might not expect of an output at this rate, or nothing.
func Caveat(rate steadyclock.Rate, cfg timemanager.Config) string {
	switch ticks := period(rate, cfg.ModelRate); {
	case rate.Float() > cfg.ModelRate.Float():
		return fmt.Sprintf("%s Hz is above model-hz, so it runs at %s Hz", rate, cfg.ModelRate)
	case ticks == 0:
		return fmt.Sprintf("%s Hz does not divide model-hz %s, so records are unevenly spaced", rate, cfg.ModelRate)
	case !cfg.FrameRate.IsZero() && ticks%int64(throttle.Snap(cfg.ModelRate, cfg.FrameRate)) != 0:
		return fmt.Sprintf(
			"%s Hz does not divide the frame rate, so records between frames carry the last frame's sim time", rate)
	}
	return ""
}
