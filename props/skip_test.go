package props

import "testing"

func TestASlotThatPublishSteppedOverIsNotAMissedItem(t *testing.T) {
	stream := DeclareStream[int](New())
	cursor := stream.Follow()
	stream.slots[5].mu.RLock() // A reader is stuck there.
	const items = 3 * streamHistory
	for i := range items {
		stream.Publish(&i)
	}
	stream.slots[5].mu.RUnlock()
	var item int
	next := 0
	for missed, ok := cursor.Next(&item); ok; missed, ok = cursor.Next(&item) {
		next += missed
		if item != next {
			t.Fatalf("got item %d in place of %d", item, next)
		}
		next++
	}
	if next != items {
		t.Errorf("accounted for %d of %d items", next, items)
	}
}
