package web

import (
	"fmt"

	"github.com/fgtime/fgtime/props"
)

// maxListeners is how many paths one WebSocket may listen to.
const maxListeners = 1024

// listeners gives a subscription FlightGear's manners: a listener first hears the
// present value, and then only values that differ from the last.
type listeners struct {
	tree *props.Tree
	sub  *props.Subscription
	// heard has the last value sent for each path listened to.
	heard map[string]props.Value
	// unsure holds the paths whose present value the client may not know.
	unsure  []string
	changes []props.Change
}

func newListeners(tree *props.Tree) *listeners {
	return &listeners{tree: tree, sub: tree.Subscribe(), heard: map[string]props.Value{}}
}

func (l *listeners) ready() <-chan struct{} { return l.sub.Ready() }
func (l *listeners) close()                 { l.sub.Close() }

func (l *listeners) has(path string) bool {
	path, _ = props.Resolve("/", path) // A bad path becomes "", which is not there.
	_, ok := l.heard[path]
	return ok
}

func (l *listeners) add(path string) error {
	path, err := props.Resolve("/", path)
	if err != nil || l.has(path) {
		return err
	}
	if len(l.heard) == maxListeners {
		return &props.Error{Path: path, Err: fmt.Errorf("%w of %d listeners", props.ErrLimit, maxListeners)}
	}
	l.heard[path], l.unsure = props.Value{}, append(l.unsure, path)
	return l.sub.Watch(path, false)
}

func (l *listeners) remove(path string) error {
	path, err := props.Resolve("/", path)
	if err == nil && l.has(path) {
		delete(l.heard, path)
		l.sub.Unwatch(path)
	}
	return err
}

// drain passes on the changes so far. After a gap it also passes on the present
// value of any path whose last change was lost in it.
func (l *listeners) drain(tell func(props.Change), gap func(missed int)) {
	if l.pass(tell, gap); len(l.unsure) > 0 {
		l.pass(tell, gap)
	}
}

func (l *listeners) pass(tell func(props.Change), gap func(missed int)) {
	// A value read before Take is still the newest if Take has no change of it.
	var present []props.Change
	for _, path := range l.unsure {
		if n, err := l.tree.Find(path); err == nil {
			present = append(present, props.Change{Node: n, Value: n.Value()})
		}
	}
	var missed int
	l.changes, missed = l.sub.Take(l.changes[:0])
	if l.unsure = nil; missed > 0 {
		gap(missed)
		for path := range l.heard {
			l.unsure = append(l.unsure, path)
		}
	}
	for _, c := range l.changes {
		l.offer(c, tell)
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
			l.offer(c, tell)
		}
	}
}

func (l *listeners) offer(c props.Change, tell func(props.Change)) {
	if last, listening := l.heard[c.Node.Path()]; listening && c.Value != last {
		l.heard[c.Node.Path()] = c.Value
		tell(c)
	}
}
