package props

// A Handle is a node seen as one Go type, for hot paths.
type Handle[T Scalar] struct{ *Node }

// Bind returns a handle on the node at path, which it makes if need be.
func Bind[T Scalar](t *Tree, path string) (Handle[T], error) {
	n, err := t.Make(path)
	return Handle[T]{n}, err
}

// Get converts the node's value to T.
func (h Handle[T]) Get() T { return to[T](h.Value()) }

// Set is [Node.Set].
func (h Handle[T]) Set(x T) error { return h.Node.Set(Of(x)) }

// Publish is [Node.Publish].
func (h Handle[T]) Publish(x T) { h.Node.Publish(Of(x)) }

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
