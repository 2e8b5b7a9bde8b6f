package multiplayer

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer/geo"
	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/mpclock/wire"
	"github.com/fgtime/fgtime/steadyclock"
)

func at(seconds float64) steadyclock.Instant {
	return steadyclock.Instant(seconds * float64(time.Second))
}

// circling is an aircraft at 100 m/s in a level turn of radius 1 km.
func circling(callsign string, stamp float64) wire.Packet {
	sin, cos := math.Sincos(stamp / 10)
	return wire.Packet{
		Callsign: callsign, Time: mpclock.Time(stamp), Position: geo.Vector{1000 * sin, -1000 * cos, 6.4e6},
		Orientation: geo.Vector{2: stamp / 10}, Velocity: geo.Vector{0: 100}, Spin: geo.Vector{2: 0.1},
	}
}

func observe(t *testing.T, r *roster, p wire.Packet, arrival float64) int {
	t.Helper()
	i, err := r.observe(p, at(arrival))
	if err != nil {
		t.Fatal(err)
	}
	return i
}

func TestTrackFollowsATurnThroughReorderingAndStopsAfter3Seconds(t *testing.T) {
	r := roster{limit: 1}
	for i, stamp := range []float64{30, 30.1, 30.3, 30.2, 30.2, 30.4} {
		observe(t, &r, circling("A", stamp), 30+float64(i)/10)
	}
	p := r.peers[0]
	if p.packets != 5 || p.reordered != 1 || p.discarded != 1 || p.restarts != 0 {
		t.Errorf("%d packets, %d reordered, %d discarded, %d restarts", p.packets, p.reordered, p.discarded, p.restarts)
	}
	for asked, shown := range map[mpclock.Time]float64{
		29.8: 29.8, 30.17: 30.17, 30.25: 30.25, 30.4: 30.4, 30.5: 30.5, 33: 33, 39: 33.4,
	} {
		got, want := p.track.at(asked), circling("A", shown)
		miss, turn := got.position.Plus(-1, want.Position).
			Length(), got.orientation.Inverse().Then(geo.About(want.Orientation)).Axis().Length()
		if !(miss < 0.1 && turn < 1e-9) {
			t.Errorf("at %v it is %v m and %v rad off", asked, miss, turn)
		}
	}
}

func TestPausedFlightGearStandsStill(t *testing.T) {
	r, p := roster{limit: 1}, circling("A", 30)
	observe(t, &r, p, 30)
	p.Time = 30.1
	observe(t, &r, p, 30.1)
	if got := r.peers[0].track.at(30.19); got.position != p.Position || got.velocity.Length() != 0 {
		t.Errorf("it moved to %+v", got)
	}
}

func TestRestartForgetsTheOldTrack(t *testing.T) {
	r := roster{limit: 1}
	for i, stamp := range []float64{500, 500.1, 7, 7.1, 7.2} {
		observe(t, &r, circling("A", stamp), 30+float64(i)/10)
	}
	if p := r.peers[0]; p.restarts != 1 || len(p.track) != 1 || p.track[0].time != 7.2 {
		t.Errorf("%d restarts, track %v", p.restarts, p.track)
	}
	// After silence one packet is enough.
	observe(t, &r, circling("A", 900), 50)
	if p := r.peers[0]; p.restarts != 2 || !p.valid(at(59)) || p.valid(at(60)) {
		t.Errorf("%d restarts, heard at %v", p.restarts, p.heard)
	}
}

func TestFullRosterRefusesUntilAPeerFallsSilent(t *testing.T) {
	r := roster{limit: 2}
	observe(t, &r, circling("A", 1), 1)
	for i := range 200 {
		observe(t, &r, circling("B", 2+float64(i)/100), 2+float64(i)/100)
	}
	if _, err := r.observe(circling("C", 5), at(5)); !errors.Is(err, errFull) {
		t.Errorf("a third peer gave %v", err)
	}
	if i := observe(t, &r, circling("C", 11.5), 11.5); i != 0 || len(r.index) != 2 ||
		len(r.peers[1].track) != trackLength {
		t.Errorf("index %d in %v", i, r.index)
	}
}

func TestHostileTextIsTamedAndPeersStayApart(t *testing.T) {
	r := roster{limit: 9}
	for callsign, want := range map[string]string{
		"<b>\r\n": "_b___", "=1+1,\"": "_1_1__", "../\xff": "____",
		"\x1b[2J": "__2J", "@[`{": "____", "D-EA_1": "D-EA_1",
	} {
		p := circling(callsign, 1)
		p.Model = "Aircraft/a b.xml\n<"
		if got := r.peers[observe(t, &r, p, 1)]; got.callsign != want || got.model != "Aircraft/a b.xml__" ||
			got.packets != 1 {
			t.Errorf("%q shows as %q in %q", callsign, got.callsign, got.model)
		}
	}
}

func TestImpossiblePacketsTakeNoPlace(t *testing.T) {
	r := roster{limit: 9}
	for _, p := range []wire.Packet{
		{}, {Callsign: "A", Time: 1e18}, {Callsign: "A", Position: geo.Vector{1e300}},
		{Callsign: "A", Spin: geo.Vector{1e30}},
	} {
		if _, err := r.observe(p, 0); err == nil || len(r.peers) > 0 {
			t.Errorf("%+v was admitted", p)
		}
	}
}
