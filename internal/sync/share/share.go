// Package share offers a member's signals to the rest of its group.
//
// Each path has one owner: the member with a --share at or above it. The owner sends a row of
// changed values wherever a step copies its connections, and a member whose steps use one of
// them waits for that row. So the members together compute what one session would: see exchange.go.
//
// The other members' trees are fed apart from that, by glances at the owner's tree, and hold nobody.
// A write to such a tree goes to the owner, and is an input there.
//
// Members talk over TCP on the group's port, inside TLS if the rig has a key.
package share

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/props"
)

// A Group is the members, and the way to them. A [group.Member] is one.
type Group interface {
	Company() group.Company
	Key() sharedkey.Key
	Call(context.Context, netip.AddrPort) (net.Conn, error)
	Answer(func(net.Conn))
}

// Steps is a session's stepper.
type Steps interface {
	// Table may be used inside Do, and in the partner's calls.
	Table() *signals.Table
	// Do runs fn under the stepper's lock. It then lets a waiting step go on, as Wake does.
	Do(fn func())
	Wake()
	// Hurry is Wake, and takes the steps that follow. Races reports whether it pays to poll for their rows.
	Hurry()
	Races() bool
	// Partner puts a partner in the steps. Gather asks it again whether the first run may begin.
	Partner(signals.Partner)
	Gather()
}

// A Feature is a session's sharing. It is a [signals.Remote].
type Feature struct {
	tree    *props.Tree
	roots   props.List
	shown   props.Handle[int64]
	group   Group
	service atomic.Pointer[service]

	mu    sync.Mutex
	views []view
}

type view struct {
	paths []string
	tell  func(*signals.Row)
}

// ShownStepPath says how old the other members' values in the tree may be.
const ShownStepPath = "/sim/time/group/shown-step"

// Declare declares the properties.
func Declare(tree *props.Tree) *Feature {
	return &Feature{
		tree: tree,
		roots: props.DeclareList(tree, props.Spec{
			Path: "/sim/time/group/share[N]", Flag: "share", Metavar: "PATH", Parse: parseRoot,
			Meaning: "A property or a folder that this member offers to the others, at the same path",
		}),
		shown: props.Declare[int64](tree, props.Spec{
			Path: ShownStepPath, Default: "-1",
			Meaning: "The oldest step whose values the tree shows for another member; -1 if no other shares any",
		}),
	}
}

// Rule is a [feature.Rule]. It refuses a path at which nothing could ever be shared.
func (f *Feature) Rule() error {
	for _, root := range f.roots.Get() {
		n, err := f.tree.Find(root)
		if err != nil {
			continue
		}
		if _, declared := n.Spec(); declared {
			return fmt.Errorf("--share: every member has its own %s: %s", root, shareACopy)
		}
	}
	return nil
}

// Offers reports whether the session shares anything.
func (f *Feature) Offers() bool { return len(f.roots.Get()) > 0 }

// Join gives the session's group, or nil for none. It comes first in each start of the session.
func (f *Feature) Join(g Group) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.group, f.views = g, nil
	f.service.Store(nil)
}

// Start returns the feature's Start, which opens the stepper. It comes first among the Govern features.
// Without a group it does nothing, so one config serves a lone run too.
func (f *Feature) Start(open func(*feature.Env) (Steps, error)) feature.Start {
	return func(ctx context.Context, env *feature.Env) (err error) {
		if f.group == nil {
			return nil
		}
		s, err := newService(f, env)
		if err != nil {
			return err
		}
		// This runs after the stepper's end, so the last rows are sent.
		env.Defer(s.close)
		if s.steps, err = open(env); err != nil {
			return err
		}
		f.service.Store(s)
		return s.start(ctx)
	}
}

// Follow has fn called with the rows of the members that share something at, above or below the paths.
func (f *Feature) Follow(paths []string, fn func(*signals.Row)) {
	f.mu.Lock()
	f.views = append(f.views, view{paths, fn})
	f.mu.Unlock()
	if s := f.service.Load(); s != nil {
		for _, p := range *s.peers.Load() {
			bell.Ring(p.asked)
		}
	}
}

func (f *Feature) viewsOf(roots []string) (tells []func(*signals.Row)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, v := range f.views {
		if overlap(v.paths, roots) != "" {
			tells = append(tells, v.tell)
		}
	}
	return tells
}

func (f *Feature) ownerOf(path string) *peer {
	if s := f.service.Load(); s != nil {
		return s.ownerOf(path)
	}
	return nil
}

// Owner returns the name of the other member that shares a path, or "".
func (f *Feature) Owner(path string) string {
	if p := f.ownerOf(path); p != nil {
		return p.info.Name
	}
	return ""
}

// SetAt has the other member that shares a path schedule an input for a sim time, and returns its answer.
func (f *Feature) SetAt(sec, path, text string) error {
	p := f.ownerOf(path)
	if p == nil {
		return nil
	}
	w := write{Path: path, Value: value{props.Of(text)}, At: sec}
	p.outbox.put(w)
	return p.awaitReceipt(w.key())
}

// Sample is a [signals.Sampler] for other members' signals. It dates a value by its owner's steps.
func (f *Feature) Sample(n *props.Node) (signals.Sample, bool) {
	p := f.ownerOf(n.Path())
	if _, declared := n.Spec(); p == nil || declared {
		return signals.Sample{}, false
	}
	return p.sample(n), true
}
