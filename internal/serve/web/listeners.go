package web

import (
	"fmt"

	"github.com/fgtime/fgtime/props"
)

// maxListeners is how many paths one WebSocket may listen to.
const maxListeners = 1024

// listeners makes a subscription behave as in FlightGear: a listener first gets the
// present value, and then only values that differ from the last.
type listeners struct {
	tree *props.Tree
	sub  *props.Subscription
	// lastSent has the last value sent for each path listened to.
	lastSent map[string]props.Value
	// stale holds the paths whose present value the client may not know.
	stale   []string
	changes []props.Change
}

func newListeners(tree *props.Tree) *listeners {
	return &listeners{tree: tree, sub: tree.Subscribe(), lastSent: map[string]props.Value{}}
}

func (l *listeners) ready() <-chan struct{} { return l.sub.Ready() }
func (l *listeners) close()                 { l.sub.Close() }

func (l *listeners) has(path string) bool {
	path, _ = props.Resolve("/", path) // A bad path becomes "", which is not there.
	_, ok := l.lastSent[path]
	return ok
}

func (l *listeners) add(path string) error {
	path, err := props.Resolve("/", path)
	if err != nil || l.has(path) {
		return err
	}
	if len(l.lastSent) == maxListeners {
		return &props.Error{Path: path, Err: fmt.Errorf("%w of %d listeners", props.ErrLimit, maxListeners)}
	}
	l.lastSent[path], l.stale = props.Value{}, append(l.stale, path)
	return l.sub.Watch(path, false)
}

func (l *listeners) remove(path string) error {
	path, err := props.Resolve("/", path)
	if err == nil && l.has(path) {
		delete(l.lastSent, path)
		l.sub.Unwatch(path)
	}
	return err
}

// drain passes on the changes so far. After a gap it also passes on the present
// value of any path whose last change was lost in it.
func (l *listeners) drain(send func(props.Change), gap func(missed int)) {
	l.pass(send, gap)
	if len(l.stale) > 0 {
		l.pass(send, gap)
	}
}

func (l *listeners) pass(send func(props.Change), gap func(missed int)) {
	// Read the stale values before Take. One that Take has no change for is then still current.
	var present []props.Change
	for _, path := range l.stale {
		if n, err := l.tree.Find(path); err == nil {
			present = append(present, props.Change{Node: n, Value: n.Value()})
		}
	}
	var missed int
	l.changes, missed = l.sub.Take(l.changes[:0])
	l.stale = nil
	if missed > 0 {
		gap(missed)
		for path := range l.lastSent {
			l.stale = append(l.stale, path)
		}
	}
	for _, c := range l.changes {
		l.offer(c, send)
	}
	if len(present) == 0 {
		return
	}
	changed := map[string]bool{}
	for _, c := range l.changes {
		changed[c.Node.Path()] = true
	}
	for _, c := range present {
		if !changed[c.Node.Path()] {
			l.offer(c, send)
		}
	}
}

func (l *listeners) offer(c props.Change, send func(props.Change)) {
	if last, listening := l.lastSent[c.Node.Path()]; listening && c.Value != last {
		l.lastSent[c.Node.Path()] = c.Value
		send(c)
	}
}
