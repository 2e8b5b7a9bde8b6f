package feature

import (
	"sync"

	"github.com/fgtime/fgtime/props"
)

// MaxClientNodes is how many nodes the clients of a session may make, together.
const MaxClientNodes = 10_000

// A Writer changes the tree for clients. A session has one, so that no write by
// any server can fall between another's read and write.
type Writer struct {
	mu    sync.Mutex
	tree  *props.Tree
	quota *props.Quota
	// confirms is empty outside a group.
	confirms []func([]props.Write) error
}

// NewWriter returns a Writer that can make [MaxClientNodes].
func NewWriter(tree *props.Tree) *Writer {
	return &Writer{tree: tree, quota: tree.NewQuota(MaxClientNodes)}
}

// Apply is [props.Tree.Apply] within the quota.
func (w *Writer) Apply(writes ...props.Write) error {
	return w.Update(func(*props.Tree) ([]props.Write, error) { return writes, nil })
}

// Update applies the writes that plan works out from the tree's present values.
func (w *Writer) Update(plan func(*props.Tree) ([]props.Write, error)) error {
	writes, err := w.update(plan)
	w.mu.Lock()
	confirms := w.confirms
	w.mu.Unlock()
	for _, confirm := range confirms {
		if err == nil {
			err = confirm(writes)
		}
	}
	return err
}

func (w *Writer) update(plan func(*props.Tree) ([]props.Write, error)) ([]props.Write, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	writes, err := plan(w.tree)
	if err != nil {
		return nil, err
	}
	return writes, w.quota.Apply(writes...)
}

// Confirm has fn called after each client's writes. It may wait for another member, and its error is the client's answer.
func (w *Writer) Confirm(fn func([]props.Write) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.confirms = append(w.confirms, fn)
}
