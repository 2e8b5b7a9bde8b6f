package jsbsim

import (
	"errors"
	"math"
)

// finePrefix starts the names of the functions in examples/jsbsim/systems/fgtime.xml.
const finePrefix = "fgtime/fine/"

// fineScales has the properties for which JSBSim's 6 digits are too few. The function for
// each gives the fractional part of its value times this scale, and so 6 digits more.
var fineScales = map[string]float64{
	"position/lat-geod-deg": 100,
	"position/long-gc-deg":  100,
	"position/h-sl-ft":      0.01,
}

// refine joins a rounded value and its fine part.
func refine(coarse, fine, scale float64) float64 {
	return (math.Round(coarse*scale-fine) + fine) / scale
}

// findFineParts asks a held JSBSim which outputs its model has a fine part for. The rest are noted in m.coarse.
func (m *model) findFineParts() error {
	for i, name := range m.get {
		scale := fineScales[name]
		if scale == 0 {
			continue
		}
		// One write each, since an unknown name discards the rest of its write.
		if err := m.send(appendGets(nil, finePrefix+name)); err != nil {
			return err
		}
		_, err := m.value(finePrefix + name)
		if _, missing := errors.AsType[fault](err); missing {
			m.coarse = append(m.coarse, name)
			continue
		}
		if err != nil {
			return err
		}
		m.fine = append(m.fine, i)
		m.reads = appendGets(m.reads, finePrefix+name)
	}
	return nil
}
