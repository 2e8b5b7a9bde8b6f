package jsbsim

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// mirror is where FlightGear shows JSBSim's properties.
const mirror = "/fdm/jsbsim"

var nameSyntax = regexp.MustCompile(`^/?[A-Za-z_][\w.-]*(\[\d+\])?(/[A-Za-z_][\w.-]*(\[\d+\])?)*$`)

// unsettable says what would go wrong if a mapping set these.
var unsettable = map[string]string{
	frameProperty:      "break the count of steps",
	"simulation/pause": "break the count of steps",
	"simulation/reset": "close JSBSim's socket for good; use 'fgtime reset' with --jsbsim-command",
}

// plainName returns the usual one of a property's spellings.
func plainName(name string) string {
	return strings.TrimPrefix(strings.ReplaceAll(name, "[0]", ""), mirror+"/")
}

// suffixUnits has the endings by which JSBSim's names say their units. It leaves out those that may mean
// something else: "lbs" is a force or a mass, and "in" is often a filter's input.
var suffixUnits = map[string]string{
	"ft": "ft", "meters": "m", "mt": "m", "km": "km", "fps": "ft/s", "fpm": "ft/min", "kts": "kts", "ft_sec2": "ft/s2",
	"rad": "rad", "deg": "deg", "rad_sec": "rad/s", "deg_sec": "deg/s", "rad_sec2": "rad/s2", "psf": "psf", "R": "degR",
	"latitude_deg": "deg", "longitude_deg": "deg",
}

// unitOf returns the unit that ends one of JSBSim's names. It is not defined if there is none.
func unitOf(name string) signals.Unit {
	name, _, _ = strings.Cut(name[strings.LastIndex(name, "/")+1:], "[")
	dash := strings.LastIndex(name, "-")
	if dash < 0 {
		return signals.Unit{}
	}
	return signals.UnitNamed(suffixUnits[name[dash+1:]])
}

// A direction is get or set. A mapping is written TO=FROM, or as JSBSim's name alone.
type direction bool

const (
	toJSBSim   direction = true
	fromJSBSim direction = false
)

func (d direction) split(text string) (name, path string, err error) {
	name, path, paired := strings.Cut(text, "=")
	if paired && d == fromJSBSim {
		name, path = path, name
	}
	name, path = strings.TrimSpace(name), strings.TrimSpace(path)
	if !paired {
		path = mirror + "/" + name
	}
	if !nameSyntax.MatchString(name) || len(name) > props.MaxPath || !strings.HasPrefix(path, "/") {
		if d == toJSBSim {
			return "", "", errors.New("not NAME=/PATH or NAME, such as fcs/elevator-cmd-norm=/controls/flight/elevator")
		}
		return "", "", errors.New("not /PATH=NAME or NAME, such as /position/altitude-ft=position/h-sl-ft")
	}
	if why := unsettable[plainName(name)]; d == toJSBSim && why != "" {
		return "", "", fmt.Errorf("setting %s would %s", name, why)
	}
	path, err = props.Resolve("/", path)
	if path == "/" {
		err = errors.New("the path is empty")
	}
	return name, path, err
}

// parse is the [props.Spec.Parse] of a mapping.
func (d direction) parse(v props.Value) (props.Value, error) {
	text := strings.TrimSpace(v.String())
	if text == "" {
		return props.Of(""), nil
	}
	_, _, err := d.split(text)
	return props.Of(text), err
}

// bind returns JSBSim's names, and the port that each is mapped to.
func (d direction) bind(tree *props.Tree, mappings []string) (names []string, ports []signals.Port, err error) {
	var nodes []*props.Node
	for _, text := range mappings {
		name, path, err := d.split(text)
		if err != nil {
			return nil, nil, err
		}
		node, err := tree.Make(path)
		if err != nil {
			return nil, nil, err
		}
		if d == toJSBSim && slices.Contains(names, name) || d == fromJSBSim && slices.Contains(nodes, node) {
			return nil, nil, fmt.Errorf("%s writes a property that another mapping writes too", text)
		}
		names, nodes = append(names, name), append(nodes, node)
		ports = append(ports, signals.Port{Node: node, Unit: unitOf(name)})
	}
	return names, ports, nil
}
