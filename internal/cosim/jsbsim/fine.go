package jsbsim

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// finePrefix starts the names of the functions that give the fine parts. A model has them from
// examples/jsbsim/systems/fgtime.xml, or from the file of [writeFineParts].
const finePrefix = "fgtime/fine/"

// fineScales has the properties for which JSBSim's 6 digits are too few. The function for
// each gives the fractional part of its value times this scale, and so 6 digits more.
var fineScales = map[string]float64{
	"position/lat-geod-deg": 100, "position/lat-gc-deg": 100, "position/long-gc-deg": 100,
	"position/lat-geod-rad": 1e4, "position/lat-gc-rad": 1e4, "position/long-gc-rad": 1e4,
	"position/vrp-gc-latitude_deg": 100, "position/vrp-longitude_deg": 100,
	"position/h-sl-ft": 0.01, "position/h-sl-meters": 0.01, "position/geod-alt-ft": 0.01,
	"position/h-agl-ft": 0.01, "position/terrain-elevation-asl-ft": 0.01,
	"position/geod-alt-km": 10, "position/h-agl-km": 10, "position/distance-from-start-mag-mt": 0.001,
	"position/distance-from-start-lat-mt": 0.001, "position/distance-from-start-lon-mt": 0.001,
	"position/ecef-x-ft": 0.001, "position/ecef-y-ft": 0.001, "position/ecef-z-ft": 0.001,
	"position/eci-x-ft": 0.001, "position/eci-y-ft": 0.001, "position/eci-z-ft": 0.001,
	"position/radius-to-vehicle-ft": 0.001, "position/vrp-radius-ft": 0.001,
}

// coarse is the error for mapped properties of the position that have no fine part.
type coarse []string

func (c coarse) Error() string {
	return "JSBSim gives only 6 digits of " + strings.Join(c, ", ") + ", which can be 110 m: let --jsbsim-command " +
		`start it on this machine, or add <system file="fgtime"/> to its model; see docs/jsbsim.md`
}

// writeFineParts writes a temporary file for JSBSim's --logdirectivefile, which adds fine parts to any model.
//
// An output may define functions. At a rate of 0 it sends nothing, and keeps no old value of them.
// Of the types of output, only this one makes no file and no connection.
func writeFineParts(names []string) (path string, err error) {
	text := `<output name="localhost" type="FLIGHTGEAR" protocol="UDP" port="9" rate="0">` + "\n"
	for _, name := range names {
		text += fmt.Sprintf(`<function name="%s"><fraction><product><property>%s</property><value>%v</value>`+
			"</product></fraction></function>\n", finePrefix+name, name, fineScales[name])
	}
	file, err := os.CreateTemp("", "fgtime-jsbsim-*.xml")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text + "</output>\n")
	path, errPath := filepath.Abs(file.Name())
	return path, errors.Join(err, errPath, file.Close())
}

// refine joins a rounded value and its fine part.
func refine(coarse, fine, scale float64) float64 {
	return (math.Round(coarse*scale-fine) + fine) / scale
}

// findFineParts asks a held JSBSim for the fine part of each output that needs one.
func (m *model) findFineParts() error {
	var missing coarse
	for i, spelled := range m.get {
		name := plainName(spelled)
		if fineScales[name] == 0 {
			continue
		}
		// One write each, since an unknown name discards the rest of its write.
		if err := m.send(appendGets(nil, finePrefix+name)); err != nil {
			return err
		}
		_, err := m.value(finePrefix + name)
		_, unknown := errors.AsType[fault](err)
		switch {
		case err == nil:
			m.fine = append(m.fine, finePart{output: i, name: finePrefix + name, scale: fineScales[name]})
			m.reads = appendGets(m.reads, finePrefix+name)
		case !unknown:
			return err
		case !slices.Contains(missing, name):
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return missing
	}
	return nil
}

// A finePart is the function that refines one of the outputs.
type finePart struct {
	output int
	name   string
	scale  float64
}
