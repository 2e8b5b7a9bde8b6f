package session

import (
	"slices"

	"github.com/fgtime/fgtime/internal/core/autosave"
	"github.com/fgtime/fgtime/internal/core/clockpage"
	"github.com/fgtime/fgtime/internal/core/reload"
	"github.com/fgtime/fgtime/internal/core/scenario"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/follow"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/generic"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/nativefdm"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/view"
	"github.com/fgtime/fgtime/internal/cosim/fmu"
	"github.com/fgtime/fgtime/internal/cosim/jsbsim"
	"github.com/fgtime/fgtime/internal/cosim/launch"
	"github.com/fgtime/fgtime/internal/cosim/participants"
	"github.com/fgtime/fgtime/internal/cosim/phaselock"
	"github.com/fgtime/fgtime/internal/cosim/replay"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/serve/telnet"
	"github.com/fgtime/fgtime/internal/serve/web"
	"github.com/fgtime/fgtime/internal/sync/share"
	"github.com/fgtime/fgtime/internal/sync/wiring"
)

// declareFeatures declares what a session has, and sorts it into phases.
func (s *Session) declareFeatures() feature.Phases {
	tree := s.tree
	s.reloader = reload.Declare(tree)
	lock := phaselock.Declare(tree)
	stepped := stepper.Declare(tree, s.conductor)
	stepped.Record(s.records)
	shared := share.Declare(tree)
	startSharing := shared.Start(func(env *feature.Env) (share.Steps, error) { return stepped.Shared(env) })
	genericCheck, genericIn, genericOut := generic.Declare(tree, lock.Share, stepped)
	multiplayRule, multiplayIn, multiplayOut := multiplayer.Declare(tree)
	loadFMUs, startFMUs, variables := fmu.Declare(tree, stepped, func() bool { return !s.company().Group })
	script := scenario.Declare(tree, s.conductor, shared)
	loadScript, bindScript := joinScenario(script, stepped, variables)
	s.web = web.Declare(tree, s.monitor, stepped.Sample, shared.Sample)
	s.programs = launch.Declare(tree, stepped)
	state := autosave.Declare(tree, s.conductor, func() bool { return s.company().Programs })
	jsbsimRule, jsbsimStart := jsbsim.Declare(tree, stepped)
	syncRule, syncStart := wiring.Declare(tree, s.conductor, s.monitor, shared)
	nativeRule, nativeIn, nativeOut := nativefdm.Declare(tree)
	viewed := view.Declare(tree, s.conductor, stepped, shared)
	replays := replay.Declare(tree, stepped, s.conductor)
	return feature.Phases{
		Rules: []feature.Rule{
			syncRule, shared.Rule, multiplayRule, jsbsimRule, s.programs.Rule, nativeRule, viewed.Rule, script.Rule,
			func() error { return stepped.Rule(tree, s.company()) },
		},
		Check: []feature.Start{
			lock.Reset, stepped.Reset, s.programs.Prepare, wiring.Identify, genericCheck, s.records.Check, loadFMUs,
			loadScript, replays,
		},
		Clock: []feature.Start{syncStart},
		Input: []feature.Start{
			s.conductor.Start, s.monitor.Start, telnet.Declare(tree), s.reloader.Start, s.web.Start,
			genericIn, nativeIn, multiplayIn, state,
		},
		Output: []feature.Start{
			viewed.Start, genericOut, nativeOut, multiplayOut, lock.Start, s.records.Start,
			clockpage.Declare(tree, s.conductor), follow.Declare(tree, s.programs.All, viewed.View),
		},
		Govern: []feature.Start{
			startSharing,
			bindScript, startFMUs, participants.Declare(tree, stepped), jsbsimStart, s.programs.Start, stepped.Start,
		},

		Scripted: []feature.Start{
			stepped.Reset, s.records.Check, s.conductor.Start, s.monitor.Start, s.reloader.Start, s.web.Mount, state,
			s.records.Start, loadScript, bindScript, stepped.Start,
		},
	}
}

// company says, before any feature has started, what the stepper will have to do with.
func (s *Session) company() stepper.Company {
	given := func(paths ...string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return s.tree.Get(path).String() != "" })
	}
	joiners := given(stepper.Root + "address")
	return stepper.Company{
		Programs: joiners || s.programs.Stepped() || given("/sim/time/jsbsim/address", "/sim/time/fmu/file"),
		Joiners:  joiners,
		Group:    given(wiring.GroupAddress, wiring.GroupJoin) || s.tree.Get(wiring.GroupPath+"/discover").Bool(),
	}
}
