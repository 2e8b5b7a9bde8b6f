package jsbsim

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
)

func printed(x float64) float64 {
	x, _ = strconv.ParseFloat(fmt.Sprintf("%.6g", x), 64)
	return x
}

func TestARefinedPositionIsGoodToAMillimetre(t *testing.T) {
	for name, c := range map[string]struct{ limit, metres float64 }{
		"position/lat-geod-deg": {90, 111_700}, "position/long-gc-deg": {180, 111_320},
		"position/h-sl-ft": {9e6, 0.3048}, "position/h-sl-meters": {3e6, 1}, "position/long-gc-rad": {math.Pi, 6.4e6},
		"position/ecef-x-ft": {9e7, 0.3048}, "position/geod-alt-km": {9e3, 1000},
		"position/distance-from-start-mag-mt": {2e7, 1},
	} {
		proptest.Check(t, func(t *rapid.T) {
			scale := fineScales[name]
			x := rapid.Float64Range(-c.limit, c.limit).Draw(t, name)
			if rapid.Bool().Draw(t, "where the fine part wraps") {
				x = (math.Trunc(x*scale) + rapid.Float64Range(-1e-6, 1e-6).Draw(t, "beside")) / scale
			}
			_, fine := math.Modf(x * scale)
			if miss := (refine(printed(x), printed(fine), scale) - x) * c.metres; math.Abs(miss) > 0.001 {
				t.Fatalf("%v is %v m off", x, miss)
			}
		})
	}
}

func TestAPositionIsMappedWholeOrNotAtAll(t *testing.T) {
	launch := func() *fake {
		f := newFake(t).launch(usual)
		f.put("position/long-gc-deg", -122.375123456)
		f.put(finePrefix+"position/long-gc-deg", -0.5123456)
		f.put("position/h-sl-ft", 12345.678)
		return f
	}
	s := start(t, launch(), root+"get=/lon=position/long-gc-deg")
	s.await(linkRow+"state", "up")
	s.close()
	if lon := s.Tree.Get("/lon").Float(); math.Abs(lon+122.375123456) > 1e-8 {
		t.Errorf("the longitude is %v", lon)
	}
	err := refusal(t, launch(), root+"get=position/long-gc-deg", root+"get[1]=/alt=/fdm/jsbsim/position[0]/h-sl-ft")
	if !errors.Is(err, feature.ErrInput) || !strings.Contains(err.Error(), "only 6 digits of position/h-sl-ft, which") {
		t.Errorf("got %v", err)
	}
}
