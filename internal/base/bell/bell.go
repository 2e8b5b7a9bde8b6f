// Package bell wakes a goroutine that waits on a channel.
package bell

// Ring never blocks. Give the channel room for one item: then a ring is kept until it is heard,
// and several rings count as one.
func Ring(bell chan<- struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}
