package geo

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
)

func apart(r, s Rotation) float64 { return r.Inverse().Then(s).Axis().Length() }

// The vectors are from a packet that FlightGear showed at this place and attitude.
func TestAgreesWithFlightGear(t *testing.T) {
	place := Place{20.01 * Degree, -30.02 * Degree, 2000}
	if d := place.Centred().Plus(-1, Vector{5192799.085334551, -3000481.2754734936, 2169421.403685227}).
		Length(); d > 1e-3 {
		t.Errorf("the position is %v m off", d)
	}
	got := place.Horizon().Then(Attitude{135 * Degree, 10 * Degree, -20 * Degree}.Rotation())
	if d := apart(got, About(Vector{-2.5040781497955322, -0.3937664330005646, 1.0134929418563843})); d > 1e-6 {
		t.Errorf("the orientation is %v rad off", d)
	}
}

func TestConversionsUndoEachOther(t *testing.T) {
	angle := func(limit float64) *rapid.Generator[float64] {
		return rapid.OneOf(rapid.Float64Range(-limit, limit), rapid.SampledFrom([]float64{-limit, 0, limit}))
	}
	proptest.Check(t, func(t *rapid.T) {
		p := Place{
			angle(math.Pi/2).Draw(t, "lat"), angle(math.Pi).Draw(t, "lon"),
			rapid.Float64Range(-1e4, 4e7).Draw(t, "height"),
		}
		back := PlaceOf(p.Centred())
		if d := back.Centred().Plus(-1, p.Centred()).Length(); !(d < 1e-3 && math.Abs(back.Height-p.Height) < 1e-3) {
			t.Fatalf("%v came back as %v", p, back)
		}
		r := Attitude{
			angle(math.Pi).Draw(t, "heading"), angle(math.Pi/2).Draw(t, "pitch"), angle(math.Pi).Draw(t, "roll"),
		}.Rotation()
		if a := r.Attitude(); !(apart(a.Rotation(), r) < 1e-5 && a.Heading >= 0 && a.Heading < 2*math.Pi) {
			t.Fatalf("%v came back as %v", r, a)
		}
		if !(apart(About(r.Axis()), r) < 1e-9) {
			t.Fatalf("%v has the axis %v", r, r.Axis())
		}
	})
}

func TestTowardsTakesTheShortWay(t *testing.T) {
	from, to := Attitude{Heading: 350 * Degree}.Rotation(), Attitude{Heading: 30 * Degree}.Rotation()
	if got := from.Towards(to, 0.5).Attitude().Heading / Degree; math.Abs(got-10) > 1e-9 {
		t.Errorf("halfway is %v°", got)
	}
}

func TestSpinIsTheTurnBetweenNearbyAttitudes(t *testing.T) {
	const dt = 1e-7
	a, rates := Attitude{Heading: 2, Pitch: 0.4, Roll: -0.9}, Vector{0.3, -0.2, 0.5}
	later := Attitude{Heading: a.Heading + rates[2]*dt, Pitch: a.Pitch + rates[1]*dt, Roll: a.Roll + rates[0]*dt}
	want := a.Rotation().Inverse().Then(later.Rotation()).Axis().Times(1 / dt)
	if got := a.Spin(rates); got.Plus(-1, want).Length() > 1e-6 {
		t.Errorf("got %v, want %v", got, want)
	}
}
