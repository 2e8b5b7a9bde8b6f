package share

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/proptree"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/props"
)

// survey brings the peers in line with the group, and the exchange with the peers and the tree.
// It returns who a run must not begin without, or "".
func (s *service) survey() (waiting string, company group.Company) {
	s.surveying.Lock()
	defer s.surveying.Unlock()
	company = s.company()
	peers := s.updatePeers(company)
	s.checkGuests(company)
	s.scanTree(peers)

	// This member's catalog has the signals that it writes for others, so it needs their roots first.
	complete := s.ready && company.Gathered
	var unheard string
	var answered []*peer
	for _, p := range peers {
		c, expected := p.shown.Load(), !p.absent.Load() && !p.left.Load()
		if c != nil {
			answered = append(answered, p)
		}
		complete = complete && (c != nil || !expected)
		if expected && (c == nil || !c.Complete) {
			unheard = p.holder
		}
		p.showHealth()
	}
	var faults []error
	s.steps.Do(func() {
		s.unheard = unheard
		if err := s.update(answered, complete); err != nil {
			faults = append(faults, err)
		}
	})
	s.checkSetUp(company, answered, faults)
	if !company.Gathered {
		return "the other members", company
	}
	return unheard, company
}

// company is the group's, with the members that it has only just lost and whose calls are still open. After a short
// break the group can give a member up for a moment, and a run that went on without its rows would not be exact.
func (s *service) company() group.Company {
	company := s.group.Company()
	for _, p := range *s.peers.Load() {
		if slices.ContainsFunc(company.Others, func(other group.Peer) bool { return other.ID == p.id }) {
			p.listedAt = time.Now()
		} else if p.connected.Load() && time.Since(p.listedAt) < returnWait {
			company.Others = append(company.Others, p.info)
		}
	}
	return company
}

// update gives the exchange its sources. A dismissed one stays until the steps have taken its last row.
func (x *exchange) update(peers []*peer, complete bool) error {
	x.dropSources(func(s *source) bool { return s.dismissed.Load() && len(s.bindings) == 0 })
	for _, p := range peers {
		if !p.absent.Load() && !slices.Contains(x.sources, p.source) {
			x.sources, x.stale = append(x.sources, p.source), true
		}
	}
	if complete && !x.complete {
		x.complete, x.stale = true, true
	}
	if !x.outdated() {
		return nil
	}
	return x.refresh()
}

// updatePeers calls the members that have come, and hangs up on those that the run no longer waits for.
func (s *service) updatePeers(company group.Company) (peers []*peer) {
	for _, p := range *s.peers.Load() {
		present := slices.ContainsFunc(company.Others, func(other group.Peer) bool { return other.ID == p.id })
		p.absent.Store(!present)
		if present || slices.Contains(company.Needed, p.id) {
			peers = append(peers, p)
			continue
		}
		p.dismissed.Store(true)
		p.hangUp()
		s.env.Unlink(p.health.Load())
	}
	for _, other := range company.Others {
		known := slices.ContainsFunc(peers, func(p *peer) bool { return p.id == other.ID })
		// An owner calls everyone, to learn who writes its signals.
		if !known && (other.Offers || len(s.roots) > 0) && !s.ending.Load() {
			peers = append(peers, s.newPeer(other))
		}
	}
	s.peers.Store(&peers)
	return peers
}

func (s *service) newPeer(info group.Peer) *peer {
	p := &peer{source: newSource(info.ID, info.Name), service: s, info: info, listedAt: time.Now()}
	p.outbox.open()
	if info.Offers {
		p.health.Store(s.env.Link("share", info.Name))
	} else {
		p.health.Store(&outlet.Health{})
	}
	var ctx context.Context
	ctx, p.hangUp = context.WithCancel(s.life)
	s.running.Go(func() { p.keepCalling(ctx) })
	s.running.Go(func() { p.keepReading(ctx) })
	return p
}

func (p *peer) showHealth() {
	switch health, c := p.health.Load(), p.shown.Load(); {
	case p.absent.Load(), p.left.Load():
		health.Set(outlet.Waiting, "it has gone")
	case c == nil:
		health.Set(outlet.Waiting, "calling "+p.info.Address.String()+" by TCP")
	case !p.connected.Load():
		health.Set(outlet.Waiting, "calling again")
	default:
		health.Set(outlet.Up, fmt.Sprintf("%d signals", len(c.Entries)))
	}
}

// showOwnHealth names a shared path that has no signal, since that may be misspelt.
func (s *service) showOwnHealth() {
	c := s.history.currentCatalog()
	if !c.Complete {
		return
	}
	detail := fmt.Sprintf("%d signals", len(c.Entries))
	for _, root := range s.roots {
		if !slices.ContainsFunc(c.Entries, func(e entry) bool { return proptree.Within(root, e.Path) }) {
			detail += ", none at " + root
		}
	}
	s.history.health.Set(outlet.Up, detail)
}

// checkGuests hangs up on a reader that the group has lost.
func (s *service) checkGuests(company group.Company) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, g := range s.guests {
		if slices.ContainsFunc(company.Others, func(p group.Peer) bool { return p.ID == id }) {
			continue
		}
		if time.Since(g.called) > strangerStay {
			g.hangUp()
		}
		if time.Since(g.called) > guestMemory && g.calls == 0 {
			delete(s.guests, id)
		}
	}
}

// scanTree finds the properties that a channel or a program has made below a shared path.
func (s *service) scanTree(peers []*peer) {
	var own []*props.Node
	walk(s.env.Tree, s.roots, func(n *props.Node) {
		if n.Value().Type() != props.None || n.Bound() {
			own = append(own, n)
		}
	})
	s.offer(own...)
	s.showOwnHealth()
	for _, p := range peers {
		walk(s.env.Tree, p.roots(), func(n *props.Node) { s.forwardNew(p, n) })
	}
}

// checkSetUp finds the mistakes that only several members' catalogs show.
func (s *service) checkSetUp(company group.Company, peers []*peer, faults []error) {
	peers = slices.DeleteFunc(peers, func(p *peer) bool { return !p.connected.Load() })
	catalogs := []*catalog{s.history.currentCatalog()}
	for i, p := range peers {
		catalogs = append(catalogs, p.shown.Load())
		for _, newer := range peers[i+1:] {
			if path := overlap(p.roots(), newer.roots()); path != "" {
				faults = append(faults, bothOffer(path, p.info.Name, newer.info.Name))
			}
		}
	}
	if err := s.yield(company); err != nil && s.ready {
		s.env.Stop(err)
	}
	if !slices.Equal(catalogs, s.surveyed) {
		s.surveyed = catalogs
		if path := circle(catalogs); path != "" {
			s.env.Stop(feature.BadInput(fmt.Errorf("--connect: the members' connections to %s go round in a circle", path)))
		}
	}
	for _, fault := range faults {
		s.report(fault)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = faults
}

// yield returns an error if an older member offers a path that this one does.
func (s *service) yield(company group.Company) error {
	for _, p := range *s.peers.Load() {
		if path := overlap(s.roots, p.roots()); path != "" && p.connected.Load() && p.info.Before(company.Self) {
			return feature.BadInput(bothOffer(path, p.info.Name, s.name))
		}
	}
	return nil
}
