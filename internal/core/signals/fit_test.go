package signals

import (
	"math"
	"testing"

	"github.com/fgtime/fgtime/props"
)

func TestAValueIsFittedWholeOrRefused(t *testing.T) {
	refused := props.Value{}
	for _, c := range []struct {
		v    props.Value
		to   props.Type
		want props.Value
	}{
		{props.Of(3.0), props.Int, props.Of(int32(3))},
		{props.Of(0.7), props.Int, refused},
		{props.Of(3e9), props.Int, refused},
		{props.Of(math.NaN()), props.Long, refused},
		{props.Of(0x1p63), props.Long, refused},
		{props.Untyped("9007199254740993"), props.Long, props.Of(int64(9007199254740993))},
		{props.Of(1.0), props.Bool, props.Of(true)},
		{props.Of(2.0), props.Bool, refused},
		{props.Untyped(" TRUE "), props.Bool, props.Of(true)},
		{props.Untyped("full"), props.Double, refused},
		{props.Untyped(""), props.Double, refused},
		{props.Of(0.1), props.Float, props.Of(float32(0.1))},
		{props.Of(1e39), props.Float, refused},
		{props.Of(0.5), props.String, props.Of("0.5")},
	} {
		if got, err := Fit(c.v, c.to); got != c.want || (err != nil) != (c.want == refused) {
			t.Errorf("%q as %v is %q, %v; want %q", c.v, c.to, got, err, c.want)
		}
	}
}
