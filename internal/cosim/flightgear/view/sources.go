package view

import (
	"slices"

	"github.com/fgtime/fgtime/internal/base/proptree"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
)

// MaxPaths is how many values a view takes from its own session, and from each other member.
const MaxPaths = 1024

// sources are where a view's rows come from. Each has a history of its own.
type sources struct {
	// stepped has the session's own signals, with a row for each step.
	stepped struct {
		history
		signals []*signals.Signal
	}
	// plain has its other properties, with a row for each frame in which sim time moves.
	plain struct {
		history
		nodes []*props.Node
	}
	owners map[string]*owner
	// tooManyOwn says that the session has more than MaxPaths to show.
	tooManyOwn bool
	scratch    []props.Value
}

// An owner is another member that shares signals.
type owner struct {
	history
	// offered is all that it shares, and wanted has the indexes of those that the view shows.
	offered []string
	wanted  []int
	tooMany bool
}

// findOwn looks for the session's own properties, which may appear at any time. It makes no signal of any,
// since a signal that another member shares would then hold the rig.
func (v *View) findOwn() {
	var stepped, plain []*props.Node
	var found []*signals.Signal
	own := v.ownNodes()
	for _, n := range own[:min(len(own), MaxPaths)] {
		if s := v.signal(n); s != nil {
			stepped, found = append(stepped, n), append(found, s)
		} else {
			plain = append(plain, n)
		}
	}
	if len(stepped) > 0 && !v.tapped {
		v.tapped = true
		v.stepper.Tap(stepper.Tap{Name: "the view", Row: v.takeStep})
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	v.stepped.signals, v.plain.nodes, v.tooManyOwn = found, plain, len(own) > MaxPaths
	v.bind(&v.stepped.history, stepped)
	v.bind(&v.plain.history, plain)
}

func (v *View) signal(n *props.Node) *signals.Signal {
	if v.stepper == nil {
		return nil
	}
	return v.stepper.Find(n)
}

// ownNodes returns the properties to show that have a value or are signals, and are no other member's.
func (v *View) ownNodes() (nodes []*props.Node) {
	seen := map[*props.Node]bool{}
	visit := func(n *props.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		_, declared := n.Spec()
		inUse := n.Value().Type() != props.None || v.signal(n) != nil
		if inUse && !declared && (v.feature.remote == nil || v.feature.remote.Owner(n.Path()) == "") {
			nodes = append(nodes, n)
		}
	}
	for _, path := range v.paths {
		if n, err := v.feature.tree.Find(path); err == nil {
			proptree.Walk(n, visit)
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	// The tree still shows the last values of a member that has gone.
	return slices.DeleteFunc(nodes, func(n *props.Node) bool {
		i, shown := v.columns[n.Path()]
		return shown && i >= len(v.stepped.paths)+len(v.plain.paths)
	})
}

// bind gives a history its columns. One that has no row yet begins with the present values, since the next
// step may be a long pause away.
func (v *View) bind(h *history, nodes []*props.Node) {
	paths, values := make([]string, len(nodes)), make([]props.Value, len(nodes))
	for i, n := range nodes {
		paths[i], values[i] = n.Path(), n.Value()
	}
	if slices.Equal(paths, h.paths) {
		return
	}
	h.setPaths(paths, values)
	if h.count == 0 && v.sampler.started() {
		now := v.sampler.course.at(v.sampler.course.newest)
		h.add(now.run, now.step, values)
	}
	v.renumber()
}

// renumber follows a change of any history's columns.
func (v *View) renumber() {
	v.columns = map[string]int{}
	i := 0
	for _, h := range v.sampler.histories {
		for _, path := range h.paths {
			v.columns[path] = i
			i++
		}
	}
	v.sampleOutgoing(v.outgoingAt)
}

func (v *View) takeStep(m stepper.Moment) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.scratch = v.scratch[:0]
	for _, s := range v.stepped.signals {
		v.scratch = append(v.scratch, s.Value())
	}
	v.stepped.add(m.Run, float64(m.Step), v.scratch)
	return true
}

func (v *View) takePlain(now point) {
	if last, ok := v.plain.newest(); len(v.plain.nodes) == 0 || ok && last.run == now.run && last.step == now.step {
		return
	}
	v.scratch = v.scratch[:0]
	for _, n := range v.plain.nodes {
		v.scratch = append(v.scratch, n.Value())
	}
	v.plain.add(now.run, now.step, v.scratch)
}

func (v *View) takeShared(r *signals.Row) {
	v.mu.Lock()
	defer v.mu.Unlock()
	o := v.owners[r.Owner]
	if o == nil {
		o = &owner{}
		v.owners[r.Owner], v.sampler.histories = o, append(v.sampler.histories, &o.history)
	}
	if !slices.Equal(o.offered, r.Paths) {
		v.choose(o, r)
	}
	v.scratch = v.scratch[:0]
	for _, i := range o.wanted {
		v.scratch = append(v.scratch, r.Values[i])
	}
	o.add(r.Run, float64(r.Step), v.scratch)
}

// choose picks an owner's columns. An earlier owner of any of them has been replaced, and is forgotten.
func (v *View) choose(o *owner, r *signals.Row) {
	var paths []string
	var values []props.Value
	o.offered, o.wanted, o.tooMany = slices.Clone(r.Paths), nil, false
	for i, path := range r.Paths {
		if !v.Shows(path) {
			continue
		}
		if o.tooMany = len(paths) == MaxPaths; o.tooMany {
			break
		}
		o.wanted, paths, values = append(o.wanted, i), append(paths, path), append(values, r.Values[i])
	}
	o.setPaths(paths, values)
	for name, other := range v.owners {
		if other != o && slices.ContainsFunc(other.paths, func(path string) bool { return slices.Contains(paths, path) }) {
			delete(v.owners, name)
			v.sampler.histories = slices.DeleteFunc(v.sampler.histories, func(h *history) bool { return h == &other.history })
		}
	}
	v.renumber()
}
