package multiplayer

import (
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer/geo"
	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A view is a peer as one frame shows it.
type view struct {
	row   *props.Row[view]
	index int
	valid bool
	summary

	clock     mpclock.Estimate
	ourOffset time.Duration // the MP offset against which clock was measured
	motion    motion
	ahead     float64 // seconds past the newest packet
	place     geo.Place
	attitude  geo.Attitude
}

func (v *view) update(p *peer, ours mpclock.Clock, now steadyclock.Instant) {
	v.summary, v.ourOffset = p.summary, ours.Offset
	v.clock = p.clock.Estimate(ours, now)
	v.motion, v.ahead = p.track.at(v.clock.Show), float64(v.clock.Show-p.track[len(p.track)-1].time)
	v.place = geo.PlaceOf(v.motion.position)
	v.attitude = v.place.Horizon().Inverse().Then(v.motion.orientation).Attitude()
}

// viewFields uses FlightGear's property names. Those under clock/ and packets/ are our additions.
func viewFields() []props.Field[view] {
	return []props.Field[view]{
		props.Show("callsign", "", "Its callsign, with _ for any byte that is not a letter, digit or -",
			func(v *view) string { return v.callsign }),
		props.Show("valid", "", "Whether it was heard in the last 10 s", func(v *view) bool { return v.valid }),
		props.Show("id", "", "Its index", func(v *view) int { return v.index }),
		props.Show("sim/model/path", "", "The model that it asks for", func(v *view) string { return v.model }),

		props.Show("position/latitude-deg", "°", "Its latitude at clock/shown-sec",
			func(v *view) float64 { return v.place.Lat / geo.Degree }),
		props.Show("position/longitude-deg", "°", "Its longitude",
			func(v *view) float64 { return v.place.Lon / geo.Degree }),
		props.Show("position/altitude-ft", "ft", "Its height above the WGS84 ellipsoid",
			func(v *view) float64 { return v.place.Height / geo.Foot }),
		props.Show("position/global-x", "m", "Its place on earth-centred axes",
			func(v *view) float64 { return v.motion.position[0] }),
		props.Show("position/global-y", "m", "Its place on earth-centred axes",
			func(v *view) float64 { return v.motion.position[1] }),
		props.Show("position/global-z", "m", "Its place on earth-centred axes",
			func(v *view) float64 { return v.motion.position[2] }),
		props.Show("orientation/true-heading-deg", "°", "Its heading",
			func(v *view) float64 { return v.attitude.Heading / geo.Degree }),
		props.Show("orientation/pitch-deg", "°", "Its pitch",
			func(v *view) float64 { return v.attitude.Pitch / geo.Degree }),
		props.Show("orientation/roll-deg", "°", "Its roll",
			func(v *view) float64 { return v.attitude.Roll / geo.Degree }),
		props.Show("velocities/uBody-fps", "ft/s", "Its velocity forwards",
			func(v *view) float64 { return v.motion.velocity[0] / geo.Foot }),
		props.Show("velocities/vBody-fps", "ft/s", "Its velocity to the right",
			func(v *view) float64 { return v.motion.velocity[1] / geo.Foot }),
		props.Show("velocities/wBody-fps", "ft/s", "Its velocity through the floor",
			func(v *view) float64 { return v.motion.velocity[2] / geo.Foot }),

		props.Show("lag/lag-ms", "ms", "Mean arrival by our MP clock minus the stamp, within ±30 minutes",
			func(v *view) float64 { return units.Millis(v.clock.Lag) }),
		props.Show("lag/lag-mod-averaged", "s", "The same with FlightGear's sign: negative when late",
			func(v *view) float64 { return (-v.clock.Lag).Seconds() }),
		props.Show("lag/pps-averaged", "Hz", "Packets received per second of its clock",
			func(v *view) float64 { return v.clock.PacketRate }),
		props.Show("clock/real-time", "", "Whether it is shown at our own MP clock, give or take whole hours",
			func(v *view) bool { return v.clock.RealTime }),
		props.Show("clock/offset-sec", "s", "Its MP clock minus ours, by its least delayed recent packet",
			func(v *view) float64 { return v.clock.Offset.Seconds() }),
		props.Show("clock/shown-sec", "s", "The time on its clock at which it is shown",
			func(v *view) float64 { return float64(v.clock.Show) }),
		props.Show("clock/extrapolated-sec", "s", "How far that is past its newest packet; it stands still after 3 s",
			func(v *view) float64 { return v.ahead }),
		props.Show("packets/used", "", "Its packets that were used", func(v *view) int64 { return v.packets }),
		props.Show("packets/reordered", "", "Those that a later one had overtaken",
			func(v *view) int64 { return v.reordered }),
		props.Show("packets/discarded", "", "Duplicates, and stamps far from its clock",
			func(v *view) int64 { return v.discarded }),
		props.Show("packets/restarts", "", "Times that its clock began anew",
			func(v *view) int64 { return v.restarts }),
	}
}
