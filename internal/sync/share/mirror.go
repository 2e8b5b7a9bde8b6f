package share

import (
	"errors"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// This file shows other members' signals in the tree, and takes writes to their owners.

// receiptWait is how long a client's write waits for its owner's answer.
const receiptWait = 3 * time.Second

// mirror makes a node for each new entry of a catalog. It has nil for one that is not to be shown.
func (p *peer) mirror(nodes []*props.Node, c *catalog) ([]*props.Node, error) {
	s := p.service
	if len(c.Entries) < len(nodes) {
		return nil, errMalformed
	}
	for _, e := range c.Entries[len(nodes):] {
		var n *props.Node
		if !e.Drive && !covers(s.roots, e.Path) {
			var err error
			if n, err = s.env.Tree.Make(e.Path); err != nil {
				s.report(fmt.Errorf("cannot show a signal of %s: %w", p.info.Name, err))
			} else if _, declared := n.Spec(); declared {
				n = nil
			}
		}
		nodes = append(nodes, n)
	}
	for i, n := range nodes {
		if n != nil {
			s.keep(n, &c.Entries[i])
		}
	}
	if p.shown.Load() == nil {
		// What was here before is a start value, and no write.
		walk(s.env.Tree, c.Roots, func(n *props.Node) { s.keep(n, nil) })
	}
	if err := errors.Join(s.takeDrives(c), p.learn(c)); err != nil {
		return nil, err
	}
	p.connected.Store(true)
	if p.shown.Swap(c) == nil {
		bell.Ring(p.asked) // Views may want its rows.
	}
	bell.Ring(s.bell)
	return nodes, nil
}

// A forwarder keeps a node that another member owns.
type forwarder struct {
	service *service
	node    *props.Node
	// before is what the node held before it showed the owner's value.
	before props.Value
	// typ and checked are those of the owner's entry. The service's lock guards them.
	typ     props.Type
	checked bool
}

// forwarderOf returns a node's forwarder, and whether it has just been made.
func (s *service) forwarderOf(n *props.Node) (f *forwarder, made bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f = s.forwarders[n]; f == nil {
		f, made = &forwarder{service: s, node: n, before: n.Value()}, true
		s.forwarders[n] = f
	}
	return f, made
}

// keep has a node's writes go to its owner. e may be nil.
func (s *service) keep(n *props.Node, e *entry) {
	if covers(s.roots, n.Path()) {
		return
	}
	f, made := s.forwarderOf(n)
	if e != nil {
		s.mu.Lock()
		f.typ, f.checked = e.Type, e.Checked
		s.mu.Unlock()
	}
	if made {
		n.Keep(f)
	}
}

// forwardNew sends its owner the value of a node that was made by a write.
func (s *service) forwardNew(p *peer, n *props.Node) {
	if covers(s.roots, n.Path()) {
		return
	}
	if f, made := s.forwarderOf(n); made {
		n.Keep(f)
		if f.before.Type() != props.None {
			p.outbox.add(n.Path(), n.Value())
		}
	}
}

// Admit refuses at once what the owner is known to refuse.
func (f *forwarder) Admit(v props.Value) (props.Value, error) {
	if p := f.service.ownerOf(f.node.Path()); p != nil && (p.absent.Load() || p.left.Load()) {
		return v, fmt.Errorf("its owner, %s, has gone", p.info.Name)
	}
	f.service.mu.Lock()
	typ, checked := f.typ, f.checked
	f.service.mu.Unlock()
	if checked {
		return v, nil
	}
	return signals.FitAfter(v, typ, f.node.Value())
}

// Write shows a value at once, and queues it for the owner.
func (f *forwarder) Write(v props.Value) {
	f.node.Show(v)
	if p := f.service.ownerOf(f.node.Path()); p != nil && v.Type() != props.None {
		p.outbox.add(f.node.Path(), v)
	}
}

// confirm follows each client's writes. It shares the new properties of this member, and waits for the owners of others.
func (s *service) confirm(writes []props.Write) error {
	for i, w := range writes {
		n, err := s.env.Tree.Find(w.Path)
		if err != nil || w.Value.Type() == props.None {
			continue
		}
		if _, declared := n.Spec(); declared {
			continue
		}
		if covers(s.roots, n.Path()) {
			s.offer(n)
		} else if p := s.ownerOf(n.Path()); p != nil {
			s.forwardNew(p, n)
			if err := p.awaitReceipt(n.Path()); err != nil {
				return &props.Error{Path: n.Path(), Err: err, Write: i}
			}
		}
	}
	return nil
}

// awaitReceipt returns the owner's answer to the newest write to a path.
func (p *peer) awaitReceipt(path string) error {
	refusal, answered := p.outbox.await(path, receiptWait)
	switch {
	case !answered:
		return fmt.Errorf("its owner, %s, has not answered in %v; the write is still on its way", p.info.Name, receiptWait)
	case refusal != "":
		return fmt.Errorf("its owner, %s, says: %s", p.info.Name, refusal)
	}
	return nil
}

// settle takes a receipt. A channel or a program cannot wait for one, so the link and the log have the refusals too.
func (p *peer) settle(r *receipt) {
	for path, reason := range r.Refusals {
		if p.health.Load().Dropped.Add(1) == 1 {
			p.service.env.Log.Warn().Str("path", path).Str("owner", p.info.Name).Str("reason", reason).
				Msg("the owner of a shared signal refused a write; its link counts further ones as dropped")
		}
	}
	p.health.Load().Sent.Add(int64(p.outbox.settle(r)))
}
