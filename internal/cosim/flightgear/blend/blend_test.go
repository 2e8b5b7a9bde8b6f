package blend

import (
	"math"
	"testing"

	"github.com/fgtime/fgtime/props"
)

func TestOneValue(t *testing.T) {
	double := props.Of[float64]
	for _, c := range []struct {
		name     string
		from, to props.Value
		share    float64
		want     props.Value
	}{
		{"altitude-ft", double(100), double(500), 0.25, double(200)},
		{"altitude-ft", double(100), double(500), 1.5, double(700)},
		{"altitude-ft", props.Of(0), double(0.5), 0.5, double(0.25)},
		{"altitude-ft", double(1), double(math.Inf(1)), 0.5, double(1)},
		{"altitude-ft", props.Value{}, double(2), 0.5, props.Value{}},
		{"heading-deg", double(359), double(3), 0.5, double(1)},
		{"heading-deg", double(1), double(357), 0.5, double(359)},
		{"heading-deg", double(3), double(1), 2, double(359)},
		{"heading-deg", double(179), double(-177), 0.5, double(-179)},
		{"heading-deg", double(720), double(1000), 0.5, double(860)},
		{"longitude-deg", double(179.5), double(-179.5), 0.25, double(179.75)},
		{"longitude-deg", double(179.5), double(-179.5), 0.75, double(-179.75)},
		{"longitude-deg", double(179), double(179.5), 3, double(-179.5)},
		{"longitude-deg", double(-0.5), double(0.5), 0.25, double(-0.25)},
		{"latitude-deg", double(89), double(89.5), 4, double(90)},
		{"roll_deg[2]", double(-170), double(170), 0.25, double(-175)},
		{"psi-rad", double(2*math.Pi - 0.25), double(0.75), 0.5, double(0.25)},
		{"egt-degf", double(10), double(350), 0.5, double(180)},
		{"gear", props.Of(1), props.Of(3), 0.9, props.Of(1)},
		{"gear", props.Of(1), props.Of(3), 2, props.Of(3)},
		{"wow", props.Of(false), props.Of(true), 0.9, props.Of(false)},
		{"mode", props.Of("1.5"), props.Of("2.5"), 0.5, props.Of("1.5")},
	} {
		b, got := New([]string{"/a/" + c.name}), make([]props.Value, 1)
		b.Blend(got, []props.Value{c.from}, []props.Value{c.to}, c.share)
		if got[0] != c.want {
			t.Errorf("%s from %v to %v at %v is %v, not %v", c.name, c.from, c.to, c.share, got[0], c.want)
		}
	}
}

func TestALoopPassesThroughTheVertical(t *testing.T) {
	row := func(heading, pitch, roll float64) []props.Value {
		return []props.Value{props.Of(roll), props.Of(pitch), props.Of(heading)}
	}
	b, got := New([]string{"/o/roll-deg", "/o/pitch-deg", "/o/heading-deg"}), make([]props.Value, 3)
	for share, want := range map[float64][]props.Value{0.25: row(30, 89, 0), 0.75: row(210, 89, 180)} {
		b.Blend(got, row(30, 88, 0), row(210, 88, 180), share)
		for i := range got {
			if math.Abs(math.Remainder(got[i].Float()-want[i].Float(), 360)) > 1e-9 {
				t.Errorf("at %v the roll, pitch and heading are %v, not %v", share, got, want)
			}
		}
	}
}
