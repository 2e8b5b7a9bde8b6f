// Package follow makes an unmodified FlightGear follow the rig's pause, speed-up, single steps, date and MP clock.
//
// FlightGear's sim time cannot be written: it grows by speed-up times each frame's length. So a link reads
// samples of FlightGear's clocks, and sends orders that set its freeze and its speed-up. Where the two sim times
// differ, one frame at another speed-up makes good the difference. A launched FlightGear is reached through
// generic channels on loopback, and any other through its telnet server. A launched one is also
// fed the values of the session's view.
package follow

import (
	"context"
	"fmt"
	"slices"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/view"
	"github.com/fgtime/fgtime/internal/cosim/launch"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const root = "/sim/time/flightgear/"

type service struct {
	addresses props.List
	programs  func() []*launch.Program
	view      func() *view.View
	options   props.Handle[string]
	table     *props.Table[figures]
}

// Declare declares the links to FlightGear. programs gives those that the session will launch,
// and shown the view that they are fed, or nil.
func Declare(tree *props.Tree, programs func() []*launch.Program, shown func() *view.View) feature.Start {
	s := &service{
		programs: programs, view: shown,
		addresses: props.DeclareList(tree, props.Spec{
			Path: root + "telnet[N]", Parse: feature.ParseDestination, Flag: "flightgear", Metavar: "HOST:PORT",
			Meaning: "Make the FlightGear with that telnet port follow this session",
		}),
		options: props.Declare[string](tree, props.Spec{
			Path: optionsPath, Meaning: "What is added to a launched FlightGear's command line, an option to a line",
		}),
		table: declareFigures(tree),
	}
	return s.start
}

func (s *service) start(_ context.Context, env *feature.Env) error {
	addresses := s.addresses.Get()
	for i, address := range addresses {
		if slices.Contains(addresses[:i], address) {
			return feature.BadInput(fmt.Errorf("--flightgear %s is given twice", address))
		}
		s.startTelnet(env, address)
	}
	for _, p := range s.programs() {
		if isFlightGear(p.Args) {
			if err := s.startLaunched(env, p); err != nil {
				return err
			}
		}
	}
	return nil
}
