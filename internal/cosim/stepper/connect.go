package stepper

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// mostEdits is how far a misspelt path may be from the one that is suggested.
const mostEdits = 4

func parseConnection(v props.Value) (props.Value, error) {
	if v.String() == "" {
		return props.Of(""), nil
	}
	from, to, _ := strings.Cut(v.String(), "=")
	from, errFrom := props.Resolve("/", strings.TrimSpace(from))
	to, errTo := props.Resolve("/", strings.TrimSpace(to))
	if err := errors.Join(errFrom, errTo); err != nil {
		return v, err
	}
	if from == "/" || to == "/" {
		return v, errors.New("not /FROM=/TO")
	}
	return props.Of(from + "=" + to), nil
}

// connect makes the connections, before any model has a seat.
func (st *Stepper) connect(texts []string) error {
	for _, text := range texts {
		fromPath, toPath, _ := strings.Cut(text, "=")
		from, errFrom := st.tree.Make(fromPath)
		to, errTo := st.tree.Make(toPath)
		if err := errors.Join(errFrom, errTo); err != nil {
			return fmt.Errorf("--connect %s: %w", text, err)
		}
		if err := st.table.Connect(from, to); err != nil {
			return err
		}
	}
	return nil
}

// gather lets the first run begin once everyone is there, or ends the session if the set-up proves wrong.
func (st *Stepper) gather() {
	if err := st.tryGather(); err != nil {
		st.Abort(feature.BadInput(err))
	}
}

// tryGather searches the tree, which it must not do under the stepper's lock.
func (st *Stepper) tryGather() error {
	st.gathering.Lock()
	defer st.gathering.Unlock()
	st.mu.Lock()
	wanted, complete := st.setUp && !st.begun, st.joined() >= st.waitFor
	st.mu.Unlock()
	if !wanted {
		return nil
	}
	var sure bool
	if complete {
		complete, sure = st.gatherMembers()
	}
	if err := st.bindRows(); err != nil || !complete {
		return err
	}
	if err := st.checkShared(); err != nil {
		return err
	}
	// Without --wait-for or --wait-members there is no telling whether a source's writer is still to come.
	if sure && (!st.hasJoiners || st.waitFor > 0) {
		if err := st.checkSources(); err != nil {
			return err
		}
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	st.gathered = true
	st.advance()
	return nil
}

func (st *Stepper) hasBegun() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.begun
}

// checkSources refuses a connection from a property that nothing gives a value.
func (st *Stepper) checkSources() error {
	st.mu.Lock()
	unwritten := st.table.Unwritten()
	var known []string
	for _, s := range st.seats {
		for _, signal := range s.outputs {
			known = append(known, signal.Path())
		}
	}
	st.mu.Unlock()
	if len(unwritten) == 0 {
		return nil
	}
	path := unwritten[0].Path()
	advice := fmt.Sprintf("if it is set by hand, give it one: --prop %s=0", path)
	if meant := words.Nearest(path, appendWritten(known, st.tree.Root()), mostEdits); meant != "" {
		advice = "did you mean " + meant + "?"
	}
	return fmt.Errorf("--connect: nothing writes %s, and it has no start value; %s", path, advice)
}

// appendWritten appends the paths at or below n that have a value or a writer.
func appendWritten(paths []string, n *props.Node) []string {
	if n.Value().Type() != props.None || n.Bound() {
		paths = append(paths, n.Path())
	}
	for _, child := range n.Children() {
		paths = appendWritten(paths, child)
	}
	return paths
}
