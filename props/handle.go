package props

// A Handle is a node seen as one Go type, for hot paths.
type Handle[T Scalar] struct {
	*Node
	bound bool // made by Bind, so its holder need not own the node
}

// Bind returns a handle on the node at path, which it makes if need be.
func Bind[T Scalar](t *Tree, path string) (Handle[T], error) {
	n, err := t.Make(path)
	return Handle[T]{Node: n, bound: true}, err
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

// Publish is [Node.Publish] for the owner of a node. A handle from [Bind] does not
// own a setting, so there Publish is [Handle.Set] without the error: the setting's
// checks and hooks run, and a refused value changes nothing.
func (h Handle[T]) Publish(x T) {
	if !h.bound || !h.isSetting() {
		h.Node.Publish(Of(x))
	} else if h.Get() != x {
		_ = h.Set(x) // Publish has no way to report a refusal.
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
