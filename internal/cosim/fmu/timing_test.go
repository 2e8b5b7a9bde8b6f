package fmu

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
	"github.com/fgtime/fgtime/steadyclock"
)

func withSteps(steps ...float64) (models []*model) {
	for _, step := range steps {
		models = append(models, &model{Description: &archive.Description{StepSize: step}})
	}
	return models
}

func TestTheRateThatIsChosenFitsEveryFixedStep(t *testing.T) {
	for _, c := range []struct {
		steps []float64
		want  string
	}{
		{[]float64{0.01}, "100"}, {[]float64{0.02, 0}, "100"}, {[]float64{0.04}, "125"}, {[]float64{0.001}, "1000"},
		{[]float64{0.01, 0.004}, "500"}, {[]float64{0.033333, 0.01}, "300"}, {[]float64{0.003}, "1000"},
		{[]float64{0.0001}, "10000"}, {[]float64{0.00001}, "125"}, {[]float64{0.00001, 0.01}, "100"},
		{[]float64{0.01, 0.0123457}, "8100"}, {[]float64{0.00011, 0.00013, 0.0007}, "10000/1001"},
		{[]float64{1e-300}, "none"}, {[]float64{1e300}, "none"},
	} {
		got := "none"
		if rate, found := fittingRate(withSteps(c.steps...)); found {
			got = rate.String()
		}
		if got != c.want {
			t.Errorf("steps of %v s give the rate %s, not %s", c.steps, got, c.want)
		}
	}
}

func TestAPeriodIsAWholeNumberOfFixedSteps(t *testing.T) {
	for _, c := range []struct {
		step       float64
		hz, period int64
		want       string
	}{
		{0, 120, 0, "1 step in 1 call"},
		{0.01, 200, 0, "2 step in 1 call"},
		{0.01, 50, 0, "1 step in 2 call"},
		{0.01, 120, 6, "6 step in 5 call"},
		{0.0333333, 120, 0, "4 step in 1 call"},
		{0.01, 120, 0, "does not fit the model rate of 120 Hz: give --model-hz 100"},
		{0.01, 200, 3, "is 2 model steps, so --fmu-period must be a multiple of that, not 3"},
	} {
		models := withSteps(c.step)
		m := models[0]
		m.period = c.period
		err := m.fit(steadyclock.Hz(c.hz), models)
		got := fmt.Sprintf("%d step in %d call", m.period, m.calls)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
