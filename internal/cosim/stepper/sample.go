package stepper

import (
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// Sample is a [signals.Sampler], for use once frames run. The models may trail sim time,
// so a value cannot be dated by the newest frame.
func (f *Feature) Sample(n *props.Node) (signals.Sample, bool) {
	st := f.stepper
	if st == nil {
		return signals.Sample{}, false
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	s := st.table.Find(n)
	if s == nil || s.Declared() {
		return signals.Sample{}, false
	}
	sample := signals.Sample{Run: st.run, Step: st.cursor}
	if st.stage >= closing {
		sample.Step = st.stepEnd()
	}
	if st.begun && !st.starting {
		sample.Value = s.Value()
	}
	return sample, true
}
