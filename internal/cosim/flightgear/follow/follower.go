package follow

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// maxSpeed and maxCatchUp limit the sim time in one frame, which a flight model must have time to compute.
	maxSpeed   = 100
	maxCatchUp = 1.0 // seconds
	// maxGlide is the longest correction, in seconds.
	maxGlide = 2.0
	// maxWait is how many seconds FlightGear may stand still for the rig to reach it. A greater lead is written off.
	maxWait = 10.0

	// maxPending is the orders that may be unconfirmed: so few cannot overflow a socket while FlightGear stalls.
	maxPending = 64
	// deafAfter is how long FlightGear may draw frames without confirming an order.
	deafAfter = 5 * time.Second
	// wishWait is how long the rig has to follow a pause made in FlightGear, before that is undone.
	wishWait = 2 * time.Second
)

// An event is something that a sample revealed.
type event int

const (
	noEvent event = iota
	userPaused
	userResumed
	leadWrittenOff
)

// A follower decides what to tell one FlightGear. It owns no socket and reads no clock.
type follower struct {
	rig    history
	timing timing
	last   sample

	// Orders are numbered. confirmed is the last that FlightGear has carried out, or that was given up.
	serial, confirmed int64
	confirmedAt       steadyclock.Instant
	deaf              bool

	// told is what FlightGear's controls will be after the orders so far. It means nothing unless known is set.
	told  controls
	known bool
	// These are the last orders that wrote the freezes and the speed-up, and that made a correction.
	freezeOrder, speedOrder, correctionOrder int64
	// glide is the length of the last speed order's glide, and glideEnd is its end on FlightGear's steady clock.
	// That is 0 until the order is confirmed.
	glide, glideEnd float64
	calendar        calendar

	// anchor is FlightGear's sim time minus the rig's distance, when the two are in step.
	anchor   float64
	anchored bool
	// behind is the sim time that FlightGear lacked when it was last measured, or 0 if that was under a step.
	// unsent says that no correction has been ordered for it yet.
	behind float64
	unsent bool

	// Until wishUntil, FlightGear's user may keep the pause or the resume that the rig has been asked for.
	wishPaused bool
	wishUntil  steadyclock.Instant
}

func (f *follower) addFrame(frame *timemanager.Frame) {
	if frame.Resync {
		f.timing.recent = nil // The samples arrived by the old clock.
	}
	f.rig.add(frame)
}

// ready reports whether FlightGear's sim time can run, and enough is known to steer it.
func (f *follower) ready() bool { return f.last.loaded && len(f.timing.recent) > 0 }

// forget gives up the orders under way. The next one writes everything.
func (f *follower) forget() {
	f.known, f.confirmed, f.confirmedAt = false, f.serial, f.last.arrived
	f.behind, f.unsent, f.wishUntil = 0, false, 0
}

func (f *follower) observe(s sample) event {
	restarted := s.serial == 0 && f.last.serial != 0 || s.elapsed < f.last.elapsed
	f.last = s
	if restarted || !s.loaded || len(f.rig.points) == 0 {
		// Sim time that passed while FlightGear was loading is not made up.
		f.timing.recent, f.anchored = nil, false
		f.forget()
		return noEvent
	}
	f.timing.add(s, f.rig.step())
	f.confirm(&s)
	if !f.known || s.serial < f.freezeOrder {
		return noEvent
	}
	if s.clock != f.told.clock || s.master != f.told.master {
		return f.takeWish(&s)
	}
	if !f.correctionIsOver(&s) {
		return noEvent
	}
	return f.measure(&s)
}

func (f *follower) confirm(s *sample) {
	switch {
	case s.serial > f.serial: // An earlier session left its count there.
		f.serial = s.serial
		f.forget()
	case s.serial > f.confirmed:
		f.confirmed, f.confirmedAt, f.deaf = s.serial, s.arrived, false
	case f.confirmed == f.serial:
		f.confirmedAt = s.arrived
	case s.arrived.Sub(f.confirmedAt).Seconds() > deafAfter.Seconds()+f.timing.longest:
		f.deaf = true
		f.forget()
	}
}

// takeWish reads a change of the freezes that no order made.
func (f *follower) takeWish(s *sample) event {
	f.wishPaused = s.clock
	if s.master != f.told.master {
		f.wishPaused = s.master
	}
	f.wishUntil = s.arrived.Add(wishWait)
	f.told.clock, f.told.master = s.clock, s.master
	f.behind, f.unsent = 0, false
	if f.wishPaused {
		return userPaused
	}
	return userResumed
}

// correctionIsOver reports whether a sample shows the whole effect of the last correction.
// It also notices a speed-up that FlightGear's user has changed, which the next order undoes.
func (f *follower) correctionIsOver(s *sample) bool {
	if s.serial < f.speedOrder {
		// A plain change of speed is under way. That spoils no measurement, once the correction has had its time.
		return f.speedOrder > f.correctionOrder && s.serial > f.correctionOrder
	}
	if math.Abs(s.speed-f.told.speed) <= 1e-8*max(1, s.speed) {
		return true
	}
	if f.glideEnd == 0 {
		f.glideEnd = s.steady + f.glide + f.timing.frame
	} else if s.steady > f.glideEnd {
		f.told.speed = s.speed
	}
	return false
}

// trail is how far FlightGear's sim time is kept behind the rig's. An order takes a poll to arrive, and sim time
// cannot be taken back, so without this FlightGear would run past each pause. Half a frame is to spare.
func (f *follower) trail() time.Duration {
	step := f.rig.step()
	return units.FromSeconds(math.Round((f.timing.poll+f.rig.frame()/2)/step) * step)
}

func (f *follower) measure(s *sample) event {
	goal := f.rig.distance(f.timing.instant(s).Add(-f.trail()))
	if !f.anchored {
		f.anchor, f.anchored = s.elapsed-goal, true
	}
	behind, step, speed := goal+f.anchor-s.elapsed, f.rig.step(), f.rig.speed()
	f.behind, f.unsent = 0, false
	// The rig's time at a sample is known to a millisecond or two.
	switch {
	case -behind > maxWait*max(1, speed):
		f.anchor -= behind
		return leadWrittenOff
	case math.Abs(behind) > 0.6*step+0.002*speed:
		// Whole steps keep FlightGear's flight model, which rounds, level with its sim time.
		f.behind, f.unsent = math.Round(behind/step)*step, true
	}
	return noEvent
}

// simError returns FlightGear's sim time minus the rig's at a sample, the trail included.
func (f *follower) simError(s *sample) float64 {
	return s.elapsed - f.anchor - f.rig.distance(f.timing.instant(s))
}

// wanted returns the controls that suit the rig's newest frame, and whether a correction may go with them.
func (f *follower) wanted() (want controls, mayCorrect bool) {
	frame := &f.rig.newest
	if frame.Paused == f.wishPaused {
		f.wishUntil = 0
	}
	// FlightGear keeps a speed until its next poll, and in that time must not go further than the rig just has.
	speed := min(f.rig.lowestSpeed(f.timing.poll), maxSpeed)
	switch {
	case frame.Instant < f.wishUntil:
		return controls{clock: f.wishPaused, master: f.wishPaused, speed: speed}, false
	case !frame.Paused:
		return controls{speed: speed}, true
	case f.behind > 0:
		return controls{master: true}, true // This is how single steps are made.
	}
	return controls{clock: true, master: true, speed: min(frame.Speed.Float(), maxSpeed)}, false
}

// next returns the order that the rig's newest frame calls for, if any.
func (f *follower) next() (o order, due bool) {
	if !f.ready() || f.serial-f.confirmed >= maxPending {
		return o, false
	}
	serial := f.serial + 1
	want, mayCorrect := f.wanted()
	if !f.known || want.clock != f.told.clock || want.master != f.told.master {
		o.setFlag(clockPath, want.clock)
		o.setFlag(masterPath, want.master)
		f.freezeOrder = serial
	}
	correct := mayCorrect && f.unsent && (f.behind > 0 || want.speed > 0)
	if correct || !f.known || want.speed != f.told.speed {
		first := want.speed
		o.thenSpeed, o.glide = want.speed, oneFrame // This also ends a glide that is under way.
		if correct {
			first, o.glide = f.correction(want.speed)
			f.correctionOrder, f.unsent = serial, false
		}
		o.set(speedPath, first)
		f.speedOrder, f.glide, f.glideEnd = serial, o.glide, 0
	}
	calendar := f.calendar.next(&f.rig.newest, &f.timing)
	if len(o.writes) == 0 && calendar == f.calendar {
		return o, false
	}
	calendar.write(&o)
	o.set(serialPath, float64(serial))
	f.serial, f.told, f.calendar = serial, want, calendar
	f.known = !f.deaf // A lost order must not later look like a press of the pause key.
	return o, true
}

// correction returns a speed-up, and a glide from it back to speed, that make up for f.behind.
func (f *follower) correction(speed float64) (first, glide float64) {
	t, step := &f.timing, f.rig.step()
	if f.behind > 0 {
		// The frame that takes the correction may be a long one, and must not overshoot by much even so.
		safe := min(f.behind*t.frame/max(t.longest, 2*t.frame), maxCatchUp)
		return speed + max(1, math.Floor(safe/step))*step/t.frame, oneFrame
	}
	lead := -f.behind
	if lead <= speed*t.frame {
		return speed - lead/t.frame, oneFrame
	}
	// A glide from 0 loses half of what its length would bring, and half a frame more.
	return 0, min(2*lead/speed-t.frame, maxGlide)
}

// release returns the last order of a session. It leaves FlightGear with a date that moves by itself.
func (f *follower) release() (o order) {
	if f.ready() && f.known {
		frame := &f.rig.newest
		o.setFlag(clockPath, f.told.master)
		o.thenSpeed, o.glide = min(frame.Speed.Float(), maxSpeed), oneFrame
		o.set(speedPath, o.thenSpeed)
		o.set(overridePath, 0)
	}
	return o
}
