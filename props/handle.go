package props

// A Handle is a node seen as one Go type, for hot paths.
type Handle[T Scalar] struct{ *Node }

// Bind returns a handle on the node at path, which it makes if need be.
func Bind[T Scalar](t *Tree, path string) (Handle[T], error) {
	n, err := t.Make(path)
	if err == nil {
		n.resolve().bound.Store(true)
	}
	return Handle[T]{n}, err
}

// Get converts the node's value to T.
func (h Handle[T]) Get() T { return to[T](h.Value()) }

// Set is [Node.Set], except that a plain int or long node that cannot hold the
// number takes the number's type. After "mass: 2" in a file, Set(2.75) stores 2.75.
func (h Handle[T]) Set(x T) error {
	v := Of(x)
	return h.set(v, !h.Value().typ.fits(v))
}

// fits is false if t is a type of whole numbers, and v is a number that it would change.
func (t Type) fits(v Value) bool {
	if t != Int && t != Long || v.typ.textual() {
		return true
	}
	return v.As(t).As(v.typ) == v
}

// Publish is [Node.Publish], except on a setting that the caller may not own. On one under
// [Tree.Protect], as a session's are, it is [Handle.Set] without the error. On another that was
// given to [Bind], it drops a value that the declaration refuses.
func (h Handle[T]) Publish(x T) {
	n, v := h.resolve(), Of(x)
	switch r := n.rules.Load(); {
	case r == nil || r.spec.Access == Output:
		n.Publish(v)
	case n.protected.Load():
		if h.Get() != x {
			_ = h.Set(x) // Publish has no way to report a refusal.
		}
	case n.bound.Load():
		if checked, err := r.spec.convert(v); err == nil {
			n.Publish(checked)
		}
	default:
		n.Publish(v)
	}
}

// Protect is for a library that hands its tree to a program. [Handle.Publish] can no longer skip the
// guards and hooks of the settings declared so far. The library itself uses [Node.Publish] on them.
func (t *Tree) Protect() {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, n := range t.nodes {
		if n.rules.Load() != nil {
			n.protected.Store(true)
		}
	}
}

// to converts a value to a Go type. A string has full precision.
func to[T Scalar](v Value) (x T) {
	switch p := any(&x).(type) {
	case *bool:
		*p = v.Bool()
	case *int:
		*p = int(v.Int())
	case *int32:
		*p = int32(v.As(Int).Int())
	case *int64:
		*p = v.Int()
	case *float32:
		*p = float32(v.Float())
	case *float64:
		*p = v.Float()
	case *string:
		*p = v.String()
	}
	return x
}
