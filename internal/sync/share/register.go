package share

import (
	"fmt"
	"slices"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// A register is what an exchange knows of who sends which signal. It is worked out again when the table or a catalog changes.
type register struct {
	// offers are the entries of this member's catalog, and listed has their paths.
	offers []offer
	listed map[string]bool
	// relays are the offers that can depend on another member's row for the same point.
	relays []int
	// reads says that some source has a binding.
	reads    bool
	complete bool

	// The register was made from this edition of the table, with that many signals, and from these catalogs of the sources.
	edition  int64
	placed   int
	catalogs []*catalog
	stale    bool
}

// An offer is a signal in this member's rows.
type offer struct {
	path   string
	signal *signals.Signal
	// drive marks another member's signal, which this one's steps write.
	drive bool
	sent  props.Value
}

func (o *offer) awaited() bool {
	if o.drive {
		return o.signal.Connected() && o.signal.From().Awaited()
	}
	return o.signal.Awaited()
}

// take returns the value to send, if there is one. A drive is sent whenever it was written, as the owner may have changed it.
func (o *offer) take() (_ props.Value, changed bool) {
	if o.drive {
		v := o.signal.TakeDriven()
		return v, v.Type() != props.None
	}
	v := o.signal.Value()
	changed, o.sent = v != o.sent, v
	return v, changed
}

func (o *offer) entry() entry {
	port := o.signal.Port()
	e := entry{Path: o.path, Drive: o.drive, Origin: o.signal.Origin()}
	if !o.drive {
		e.Start, e.Type, e.Checked, e.Unit = value{o.signal.Start()}, port.Type, port.Check != nil, port.Unit
		e.Use = o.signal.Use()
	}
	return e
}

func (x *exchange) outdated() bool {
	if x.stale || x.table.Edition() != x.edition {
		return true
	}
	for i, s := range x.sources {
		if s.catalog.Load() != x.catalogs[i] {
			return true
		}
	}
	return false
}

// list adds a signal to the catalog, unless it is there.
func (x *exchange) list(path string, signal *signals.Signal, drive bool) error {
	switch {
	case x.listed[path]:
	case len(x.offers) >= MaxSignals:
		return fmt.Errorf("--share: %s is %w of %d shared signals", path, props.ErrLimit, MaxSignals)
	default:
		x.offers, x.listed[path], x.stale = append(x.offers, offer{path: path, signal: signal, drive: drive}), true, true
	}
	return nil
}

// refresh ties each signal of the table to its owner, and publishes the catalog if that has changed.
func (x *exchange) refresh() (err error) {
	x.catalogs = x.catalogs[:0]
	indexes := make([]map[string]int, len(x.sources))
	for i, s := range x.sources {
		x.catalogs, s.bindings = append(x.catalogs, s.catalog.Load()), s.bindings[:0]
		indexes[i] = map[string]int{}
		for index, e := range x.catalogs[i].Entries {
			indexes[i][e.Path] = index
			if e.Drive && covers(x.roots, e.Path) {
				s.bindings = x.bindDrive(s.bindings, e.Path, index)
			}
		}
	}
	for i, signal := range x.table.All() {
		if misfit := x.place(signal, i >= x.placed, indexes); err == nil {
			err = misfit
		}
	}
	x.placed = len(x.table.All())
	x.reads = slices.ContainsFunc(x.sources, func(s *source) bool { return len(s.bindings) > 0 })
	if x.reads && err == nil {
		err = x.table.CheckConnections() // A unit may have come.
	}
	x.table.ClearAwaited()
	x.findRelays()
	x.publish()
	x.edition, x.stale = x.table.Edition(), false
	return err
}

// bindDrive lets another member write one of this one's signals. The signal is made when the catalog comes.
func (x *exchange) bindDrive(bindings []binding, path string, index int) []binding {
	i := slices.IndexFunc(x.offers, func(o offer) bool { return o.path == path })
	if i < 0 {
		return bindings
	}
	x.offers[i].signal.Supply()
	return append(bindings, binding{x.offers[i].signal, index, true})
}

// place makes a signal this member's offer, another member's, or a local one.
func (x *exchange) place(signal *signals.Signal, isNew bool, indexes []map[string]int) error {
	path := signal.Path()
	if signal.Declared() {
		return nil
	}
	if covers(x.roots, path) {
		return x.list(path, signal, false)
	}
	owner := slices.IndexFunc(x.catalogs, func(c *catalog) bool { return covers(c.Roots, path) })
	if owner < 0 {
		x.table.Release(signal)
		return nil
	}
	var origin signals.Import
	origin.Keeper, origin.OwnStart = x.keeper(signal.Node())
	if !isNew {
		origin.OwnStart = signal.OwnStart()
	}
	index, known := indexes[owner][path]
	if known {
		e := &x.catalogs[owner].Entries[index]
		origin.Supplied, origin.Start, origin.Unit = true, e.Start.Value, e.Unit
		origin.Type, origin.Use = e.Type, e.Use
	} else {
		index = -1
	}
	s := x.sources[owner]
	s.bindings = append(s.bindings, binding{signal: signal, index: index})
	err := x.table.Import(signal, origin)
	if signal.Written() || signal.Driven() {
		err = join(err, x.list(path, signal, true))
	}
	return err
}

// findRelays lists the offers that would wait if every other member's row were missing.
func (x *exchange) findRelays() {
	for _, s := range x.sources {
		for _, b := range s.bindings {
			x.table.Await(b.signal)
		}
	}
	x.relays = x.relays[:0]
	for i := range x.offers {
		// A connection or a tap may drive its target at any opening, so that too rules out a quiet one.
		if o := &x.offers[i]; o.awaited() || o.drive && (o.signal.Connected() || o.signal.Driven()) {
			x.relays = append(x.relays, i)
		}
	}
	x.table.ClearAwaited()
}

func (x *exchange) publish() {
	old := x.history.currentCatalog()
	fresh := &catalog{Edition: old.Edition + 1, Roots: x.roots, Complete: x.complete}
	for i := range x.offers {
		var node *props.Node
		if !x.offers[i].drive {
			node = x.offers[i].signal.Node()
		}
		fresh.Entries, fresh.nodes = append(fresh.Entries, x.offers[i].entry()), append(fresh.nodes, node)
	}
	if fresh.Complete != old.Complete || !slices.Equal(fresh.Entries, old.Entries) {
		x.history.publish(fresh)
	}
}

// circle returns a signal whose chain of connections leads, over several members, back to itself, or "".
func circle(catalogs []*catalog) string {
	origins := map[string]string{}
	for _, c := range catalogs {
		for _, e := range c.Entries {
			if e.Origin != "" {
				origins[e.Path] = e.Origin
			}
		}
	}
	for path := range origins {
		for at, hops := origins[path], 0; at != "" && hops < len(origins); at, hops = origins[at], hops+1 {
			if at == path {
				return path
			}
		}
	}
	return ""
}
