package follow

import (
	"time"

	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const frameLength = 1.0 / 60

var (
	grid     = steadyclock.Grid{Rate: steadyclock.Hz(120)}
	midnight = steadyclock.Instant(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano())
)

// A world is a rig at 60 frames a second, a model of FlightGear, and a follower between them.
type world struct {
	follower
	rigFrame  timemanager.Frame
	travelled float64
	// These take hold after the next frame's advance, as the rig's commands do.
	paused bool
	speed  float64
	steps  int64

	fg     flightGear
	events []event
}

// A flightGear has the real program's ways with time, as its source and measurements show them.
type flightGear struct {
	// pollEvery is the frames between the polls of its telnet server, or 0 if it was launched.
	pollEvery int
	// wrong is how far its clock is ahead. phase is how long after the rig's frames its own begin.
	wrong, phase time.Duration
	stalled      int // frames

	values          map[string]float64
	frames          int
	last            steadyclock.Instant
	wasFrozen       bool
	glideFrom, then float64
	glide, glided   float64
	inbox           []order
	asked           steadyclock.Instant
	reply           *sample
	date            int64
}

func newWorld(fg flightGear) *world {
	w := &world{fg: fg, speed: 1}
	w.fg.values = map[string]float64{speedPath: 1}
	w.timing.onRigClocks = fg.pollEvery == 0 && fg.wrong == 0
	w.rigFrame = timemanager.Frame{
		ModelRate: grid.Rate, Stride: 2, Tick: grid.TickAt(midnight.Add(time.Hour)), Steps: 2,
		Speed: timemanager.RealTime, Epoch: midnight,
	}
	w.fg.last = grid.Instant(w.rigFrame.Tick).Add(fg.phase)
	w.fg.asked = w.fg.last
	w.settle()
	return w
}

// settle runs for as long as this kind of FlightGear takes to make up a few steps.
func (w *world) settle() { w.run(float64(1 + w.fg.pollEvery/2)) }

func (w *world) run(seconds float64) {
	for range int(seconds * 60) {
		w.frame()
	}
}

func (w *world) frame() {
	f := &w.rigFrame
	f.Tick += 2
	f.Instant, f.SimDt = grid.Instant(f.Tick), float64(w.steps)/120
	if !f.Paused {
		f.SimDt = f.Speed.Float() * frameLength
	}
	f.Sim, f.MP = f.Sim+timemanager.SimTime(f.SimDt), mpclock.Time(f.Instant.Sub(midnight).Seconds())
	f.Paused, f.Speed, w.steps = w.paused, timemanager.SpeedOf(w.speed), 0
	w.travelled += f.SimDt
	w.addFrame(f)

	tell := func() {
		if o, due := w.next(); due {
			w.fg.inbox = append(w.fg.inbox, o)
		}
	}
	early := w.fg.phase < 4*time.Millisecond
	if !early {
		tell()
	}
	if s := w.fg.frame(f.Instant.Add(w.fg.phase)); s != nil {
		w.hear(*s)
	}
	if early {
		tell()
	}
}

func (w *world) hear(s sample) {
	event := w.observe(s)
	if event != noEvent {
		w.events = append(w.events, event)
	}
	if event == userPaused || event == userResumed {
		w.paused = event == userPaused
	}
}

func (w *world) reset(to timemanager.SimTime) { w.rigFrame.Run, w.rigFrame.Sim = w.rigFrame.Run+1, to }

// lead is FlightGear's sim time minus the rig's distance. Only its changes mean anything.
func (w *world) lead() float64 { return w.fg.values["elapsed"] - w.travelled }

// frame returns the sample that reaches the follower during this frame, if one does.
func (g *flightGear) frame(now steadyclock.Instant) (arriving *sample) {
	if g.stalled > 0 {
		g.stalled--
		return nil
	}
	v, dt := g.values, now.Sub(g.last).Seconds()
	g.last, g.frames = now, g.frames+1
	frozen := v[clockPath] != 0
	if !frozen {
		v["elapsed"] += dt * v[speedPath]
		v["/sim/time/warp"] += dt * (v[speedPath] - 1)
	}
	if g.wasFrozen && !frozen {
		v[overridePath] = 0
	}
	g.wasFrozen, g.date = frozen, int64(v[overridePath])+int64(int32(v["/sim/time/warp"]))
	if v[overridePath] == 0 {
		g.date += now.Add(g.wrong).Time().Unix()
	}
	if g.glide > 0 {
		g.glided += dt
		v[speedPath] = g.glideFrom + (g.then-g.glideFrom)*min(1, g.glided/g.glide)
		if g.glided >= g.glide {
			g.glide = 0
		}
	}
	if g.pollEvery > 0 && g.frames%g.pollEvery != 0 {
		return nil
	}

	s := &sample{
		serial: int64(v[serialPath]), loaded: v["loading"] == 0,
		controls: controls{frozen, v[masterPath] != 0, v[speedPath]},
		steady:   now.Add(g.wrong).Sub(midnight).Seconds(), length: dt, elapsed: v["elapsed"],
		arrived: now.Add(300 * time.Microsecond),
	}
	g.obey()
	switch {
	case g.pollEvery == 0:
		return s
	case g.reply == nil:
		g.reply = s
		return nil
	}
	arriving, g.reply = g.reply, nil
	arriving.asked, arriving.arrived, g.asked = g.asked, s.arrived, s.arrived
	return arriving
}

func (g *flightGear) obey() {
	for _, o := range g.inbox {
		for _, w := range o.writes {
			g.values[w.path] = w.value
		}
		if o.glide > 0 {
			g.glideFrom, g.then, g.glide, g.glided = g.values[speedPath], o.thenSpeed, o.glide, 0
		}
	}
	g.inbox = nil
}

func (g *flightGear) pressPause() {
	frozen := 1 - max(g.values[clockPath], g.values[masterPath])
	g.values[clockPath], g.values[masterPath] = frozen, frozen
}
