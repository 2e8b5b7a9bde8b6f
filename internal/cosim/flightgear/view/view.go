// Package view gives every view of a rig the same values for the same tick.
//
// A view keeps a short history of rows: its own session's, and those that other members share. For a tick it
// takes the sim time of one delay earlier, and interpolates between the rows around that. All members agree on
// sim time at each tick, so all views with one delay agree on the values. A view never holds the rig.
package view

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fgtime/fgtime/internal/base/proptree"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	root = "/sim/time/view/"
	// SimPath holds the sim time that is shown, in the session and in a launched FlightGear.
	SimPath = root + "sim-sec"
)

// A Feature is the settings of a session's view.
type Feature struct {
	tree    *props.Tree
	sim     *conductor.Conductor
	stepped *stepper.Feature
	remote  signals.Remote

	paths          props.List
	delay, showing props.Handle[float64]
	table          *props.Table[figures]
	view           *View
}

// Declare declares the settings.
func Declare(tree *props.Tree, sim *conductor.Conductor, stepped *stepper.Feature, remote signals.Remote) *Feature {
	return &Feature{
		tree: tree, sim: sim, stepped: stepped, remote: remote, table: declareFigures(tree),
		paths: props.DeclareList(tree, props.Spec{
			Path: root + "path[N]", Parse: parsePath, Flag: "view", Metavar: "PATH",
			Meaning: "Show this property or folder in a launched FlightGear, smoothly and as every other view does",
		}),
		delay: props.Declare[float64](tree, props.Spec{
			Path: root + "delay-ms", Access: props.Live, Default: "50", Unit: "ms", Max: units.Millis(maxDelay),
			Flag: "view-delay-ms", Metavar: "MS",
			Meaning: "How far views are behind sim time, rounded up to ticks; give every view the same",
		}),
		showing: props.Declare[float64](tree, props.Spec{
			Path: SimPath, Unit: "s", Meaning: "The sim time that the view shows on this frame's tick",
		}),
	}
}

func parsePath(v props.Value) (props.Value, error) {
	text := strings.TrimSpace(v.String())
	if text == "" {
		return props.Of(""), nil
	}
	path, err := props.Resolve("/", text)
	if err == nil && (proptree.Within(path, "/sim/time") || proptree.Within("/sim/time", path)) {
		err = errors.New("that would overwrite FlightGear's own clocks; name a folder such as /position")
	}
	return props.Of(path), err
}

// Rule is a [feature.Rule].
func (f *Feature) Rule() error { return f.checkPolicy(f.tree.Get(clockprops.Policy)) }

func (f *Feature) checkPolicy(policy props.Value) error {
	if len(f.paths.Get()) > 0 && policy.String() != "grid" {
		return fmt.Errorf("--view needs the grid policy, and the policy is %s", policy)
	}
	return nil
}

// View returns the session's view once Start has run, or nil if there is none.
func (f *Feature) View() *View { return f.view }

// Start comes after the inputs and before the outputs.
func (f *Feature) Start(_ context.Context, env *feature.Env) error {
	f.view = nil
	if len(f.paths.Get()) == 0 {
		return nil
	}
	policy := clockprops.Node(env.Tree, clockprops.Policy)
	env.Tree.Guard(func(p props.Pending) error { return f.checkPolicy(p.Value(policy)) }, policy)

	v := &View{feature: f, paths: f.paths.Get(), plan: make([]simtime.Segment, 0, 8)}
	v.owners = map[string]*owner{}
	v.sampler.histories = []*history{&v.stepped.history, &v.plain.history}
	v.startLink(env)
	f.stepped.OnSetUp(func(st *stepper.Stepper) error {
		v.stepper = st
		v.findOwn()
		env.OnPoll(v.findOwn)
		return nil
	})
	if f.remote != nil {
		f.remote.Follow(v.paths, v.takeShared)
	}
	env.TM.Every(steadyclock.Rate{}, v.frame)
	f.view, env.View = v, v
	return nil
}

// A View is safe for concurrent use.
type View struct {
	feature *Feature
	paths   []string
	// stepper is nil if the session steps nothing. tapped says that it gives the view its rows.
	stepper *stepper.Stepper
	tapped  bool
	// plan belongs to the frame goroutine.
	plan []simtime.Segment

	// Frames and steps take this lock, so nothing that can wait is done under it.
	mu      sync.Mutex
	sampler sampler
	sources
	tally tally
	// outgoing is the sample for the newest tick of a frame or an output, which was at outgoingAt.
	outgoing   Sample
	outgoingAt steadyclock.Instant
	// columns finds a path in outgoing.
	columns map[string]int
}

// Shows reports whether a path is one that the view was asked to show.
func (v *View) Shows(path string) bool {
	return slices.ContainsFunc(v.paths, func(folder string) bool { return proptree.Within(folder, path) })
}

// Sample gives the values for a frame at an instant, and counts that frame.
func (v *View) Sample(at steadyclock.Instant, into *Sample) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sampler.sample(at, into)
	v.count(at, into.Quality)
}

// Peek is Sample for a frame that will be sampled again, and so is not counted.
func (v *View) Peek(at steadyclock.Instant, into *Sample) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sampler.sample(at, into)
}

func (v *View) frame(f *timemanager.Frame) {
	plan := v.feature.sim.Plan(v.plan)
	if len(plan) == 0 {
		return
	}
	grid := steadyclock.Grid{Rate: f.ModelRate}
	grid.Offset = f.Instant.Sub(grid.Instant(f.Tick))

	v.mu.Lock()
	if f.Resync || grid != v.sampler.grid {
		v.tally.counted = 0
	}
	v.tally.stride = steadyclock.Tick(max(1, f.Stride))
	v.sampler.delay = units.FromMillis(v.feature.delay.Get())
	v.sampler.follow(grid, plan, f.Resync, v.feature.sim.Rewinding())
	v.takePlain(v.sampler.course.at(plan[0].From))
	v.sampleOutgoing(f.Instant)
	v.count(f.Instant, v.outgoing.Quality)
	shown := v.outgoing.Sim
	v.mu.Unlock()
	v.feature.showing.Publish(shown)
}

func (v *View) sampleOutgoing(at steadyclock.Instant) {
	v.sampler.sample(at, &v.outgoing)
	v.outgoingAt = at
}

// Value returns what the view shows of a property on a tick, or the zero Value.
// All values of one tick come from one sample.
func (v *View) Value(n *props.Node, tick steadyclock.Instant) props.Value {
	v.mu.Lock()
	defer v.mu.Unlock()
	if tick > v.outgoingAt {
		v.sampleOutgoing(tick)
	}
	if n == v.feature.showing.Node {
		return props.Of(v.outgoing.Sim)
	}
	if i, shown := v.columns[n.Path()]; shown && i < len(v.outgoing.Values) {
		return v.outgoing.Values[i]
	}
	return props.Value{}
}
