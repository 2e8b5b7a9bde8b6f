package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/fgtime/fgtime/internal/base/proptree"
	"github.com/fgtime/fgtime/internal/base/sheet"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

const (
	// fmuRoot has a folder for each FMU, which is complete before any path is bound.
	fmuRoot = "/fmu/"
	// frameClock is sim time as the last frame has it, which differs from run to run at any one step.
	frameClock = "/sim/time/elapsed-sec"
	// mostEdits is how far a misspelt path may be from the one that is suggested.
	mostEdits = 4
)

// A use is a place where a file names a property.
type use struct {
	path, place string
	signal      *signals.Signal
	// holds is the type that the signal keeps a written value in. It is known once the use is verified.
	holds props.Type
}

// bind makes the property a signal. A model that starts later may be the one to fill it.
func (u *use) bind(tree *props.Tree, st Stepper) error {
	if u.path == frameClock {
		return fmt.Errorf("%s: %s moves by frames; a condition has the step's own sim time as time", u.place, u.path)
	}
	if below, ok := strings.CutPrefix(u.path, fmuRoot); ok {
		name, _, _ := strings.Cut(below, "/")
		folder, noFMU := tree.Find(fmuRoot + name)
		if _, missing := tree.Find(u.path); missing != nil && noFMU == nil && len(valued(folder)) > 0 {
			return unknownPath{u}
		}
	}
	n, err := tree.Make(u.path)
	if err == nil {
		u.signal, err = st.Signal(n)
	}
	return u.placed(err)
}

func (u *use) placed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", u.place, err)
}

// verify refuses a property that nothing in the rig knows. Call it once the models have named their signals.
func (u *use) verify() error {
	s, rig := u.signal, u.signal.Use()
	// An owner makes a signal of any path that another member sets, so that proves nothing of a misspelt one.
	offered := s.Supplied() && !s.Driven()
	if rig.Read || rig.Written || offered || s.Declared() || s.Node().Bound() || u.sample().Type() != props.None {
		return nil
	}
	return unknownPath{u}
}

// sample returns a value that the signal has or starts with. The tree may not show another member's yet.
func (u *use) sample() props.Value { return cmp.Or(u.signal.Node().Value(), u.signal.Start()) }

// verifyWrite also refuses a property on which an input would have no effect, or none at an exact step.
func (u *use) verifyWrite() error {
	switch rig := u.signal.Use(); {
	case u.signal.Declared():
		return fmt.Errorf("%s: %s belongs to the session and not to a model, so it has no exact step", u.place, u.path)
	case rig.Connected:
		return fmt.Errorf("%s: %s cannot be set, because a connection writes it", u.place, u.path)
	case rig.Written && !rig.ReadBack:
		return fmt.Errorf("%s: %s cannot be set, because a model works it out", u.place, u.path)
	}
	return u.verify()
}

// admit checks that the signal takes a value. The first value decides the type of a signal that has none.
func (u *use) admit(c cell) error {
	if u.holds == props.None {
		u.holds = u.firstType()
	}
	if u.holds != props.String && (c.value.Type() == props.None || sheet.IsMissing(c.text)) {
		if c.value.Type() == props.None {
			return fmt.Errorf("%s: %.80q is %w", u.path, c.text, sheet.ErrAmbiguous)
		}
		return fmt.Errorf("%s: %.80q is no value", u.path, c.text)
	}
	admitted, err := u.signal.Node().Check(u.valueOf(c))
	if err != nil {
		return err
	}
	if u.holds == props.Bool || signals.IsReal(u.holds) || u.signal.OwnersType() != props.None && c.isNumber() {
		if _, err := signals.Fit(admitted, u.holds); err != nil {
			return &props.Error{Path: u.path, Err: err}
		}
	} else if u.holds != props.String && u.signal.OwnersType() == props.None {
		u.holds = admitted.Type()
	}
	return nil
}

// firstType returns the type that the signal has before any value is written.
func (u *use) firstType() props.Type {
	v := u.sample()
	// --prop gives text with no type, but true or false there makes a switch, which a table must not interpolate.
	if v.Type() == props.Unspecified && parseCell(v.String(), '.').value.Type() == props.Bool {
		return cmp.Or(u.signal.OwnersType(), props.Bool)
	}
	return cmp.Or(u.signal.OwnersType(), v.Type())
}

func (u *use) valueOf(c cell) props.Value {
	if u.holds == props.String {
		return props.Of(c.text)
	}
	return c.value
}

// An unknownPath is the error for a property that nothing reads or writes, and that has no value.
type unknownPath struct{ *use }

func (u unknownPath) Error() string { return fmt.Sprintf("%s: %s is unknown", u.place, u.path) }

// advise adds to an error what the user may have meant. It searches the tree, so it is not for a tap.
func advise(err error, tree *props.Tree, st Stepper, inGroup bool) error {
	unknown, ok := errors.AsType[unknownPath](err)
	if !ok {
		return err
	}
	known := valued(tree.Root())
	st.Peek(func(int64, int64, bool) {
		for _, s := range st.Table().All() {
			if rig := s.Use(); rig.Read || rig.Written {
				known = append(known, s.Path())
			}
		}
	})
	if meant := words.Nearest(unknown.path, known, mostEdits); meant != "" {
		return fmt.Errorf("%w; did you mean %s?", err, meant)
	}
	advice := fmt.Sprintf("no model reads or writes it, and it has no start value (--prop %s=0)", unknown.path)
	if st.TakesJoiners() {
		advice += "; --wait-for waits for the participant that has it"
	}
	if inGroup {
		advice += "; another member must give it to --share, and --wait-members waits for that member"
	}
	return fmt.Errorf("%w: %s", err, advice)
}

// valued returns the paths at or below root that have a value.
func valued(root *props.Node) (paths []string) {
	proptree.Walk(root, func(n *props.Node) {
		if n.Value().Type() != props.None {
			paths = append(paths, n.Path())
		}
	})
	return paths
}
