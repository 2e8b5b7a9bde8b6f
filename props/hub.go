package props

import (
	"slices"
	"sync"
)

// The hub hands changes from the journal and from streams to subscriptions. Its
// goroutine runs only while something is watched.
type hub struct {
	tree     *Tree
	mu       sync.Mutex // taken before tree.mu
	watchers map[string][]watcher
	feeds    []feed
	spare    []entry
	delivery uint64
	stop     chan struct{}
}

type watcher struct {
	sub  *Subscription
	deep bool
}

// A feed turns a stream's items into changes, for the hub.
type feed interface {
	fieldNodes() []*Node
	// follow starts or stops following the stream. While on, each item signals wakeup.
	follow(on bool, wakeup chan struct{})
	// drain returns the number of items that were overwritten unseen.
	drain(deliver func(Change)) (lost int)
}

// edit changes what is watched. It first delivers earlier writes to those who were watching then.
func (h *hub) edit(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dispatch()
	change()

	h.tree.mu.RLock()
	defer h.tree.mu.RUnlock()
	for _, f := range h.feeds {
		watched := false
		for _, n := range f.fieldNodes() {
			h.each(n, false, func(*Subscription, *Node) { watched = true })
		}
		f.follow(watched, h.tree.journal.wakeup)
	}
	if wanted := len(h.watchers) > 0; wanted != (h.stop != nil) {
		h.tree.journal.setOpen(wanted)
		if wanted {
			h.stop = make(chan struct{})
			go h.pump(h.stop)
		} else {
			close(h.stop)
			h.stop = nil
		}
	}
}

func (h *hub) add(s *Subscription, path string, deep bool) {
	h.drop(s, path)
	if h.watchers == nil {
		h.watchers = map[string][]watcher{}
	}
	s.paths[path] = true
	h.watchers[path] = append(h.watchers[path], watcher{s, deep})
}

func (h *hub) drop(s *Subscription, path string) {
	if !s.paths[path] {
		return
	}
	delete(s.paths, path)
	h.watchers[path] = slices.DeleteFunc(h.watchers[path], func(w watcher) bool { return w.sub == s })
	if len(h.watchers[path]) == 0 {
		delete(h.watchers, path)
	}
}

func (h *hub) pump(stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case <-h.tree.journal.wakeup:
			h.mu.Lock()
			h.dispatch()
			h.mu.Unlock()
		}
	}
}

func (h *hub) dispatch() {
	if h.stop == nil {
		return
	}
	h.tree.mu.RLock()
	defer h.tree.mu.RUnlock()
	changes, lost := h.tree.journal.swap(h.spare)
	for _, c := range changes {
		h.deliver(c.Change, c.gone)
	}
	clear(changes)
	h.spare = changes
	for _, f := range h.feeds {
		lost += f.drain(func(c Change) { h.deliver(c, false) })
	}
	if lost == 0 {
		return
	}
	// The paths of the lost changes are unknown, so every subscription counts them as missed.
	h.delivery++
	for _, watchers := range h.watchers {
		for _, w := range watchers {
			if w.sub.seen != h.delivery {
				w.sub.seen = h.delivery
				w.sub.missed += lost
				notify(w.sub.ready)
			}
		}
	}
}

func (h *hub) deliver(c Change, gone bool) {
	h.each(c.Node, gone, func(s *Subscription, n *Node) { s.push(Change{n, c.Value}) })
}

// each visits the subscriptions that watch n, unless it is gone from the tree,
// and then those of its aliases.
func (h *hub) each(n *Node, gone bool, visit func(*Subscription, *Node)) {
	h.delivery++
	for up := n; up != nil && !gone; up = up.parent {
		for _, w := range h.watchers[up.path] {
			if (w.deep || up == n) && w.sub.seen != h.delivery {
				w.sub.seen = h.delivery
				visit(w.sub, n)
			}
		}
	}
	for _, alias := range n.aliases {
		h.each(alias, alias.removed.Load(), visit)
	}
}
