package props

import "testing"

type twins struct{ a, b int }

func declareTwins(tree *Tree) *Stream[twins] {
	return DeclareStream(tree,
		Show("/twins/a", "", "One", func(x *twins) int { return x.a }),
		Show("/twins/b", "", "The other", func(x *twins) int { return x.b }))
}

func TestFieldsShowTheNewestItem(t *testing.T) {
	tree := New()
	stream := declareTwins(tree)
	if _, ok := stream.Newest(); ok || tree.Get("/twins/a") != Of(0) {
		t.Error("an item before the first")
	}
	stream.Publish(&twins{1, 1})
	sub := watch(t, tree, "/twins", true)
	stream.Publish(&twins{2, 1})
	stream.Publish(&twins{3, 4})
	took(t, sub, "/twins/a=2", "/twins/a=3", "/twins/b=4")
	is(t, tree.Set("/twins/a", Of(9)), ErrReadOnly)
	holds(t, tree, map[string]Value{"/twins/a": Of(3), "/twins/b": Of(4)})
}

func TestACursorThatIsBehindCountsWhatItMissed(t *testing.T) {
	stream := declareTwins(New())
	cursor := stream.Follow()
	defer cursor.Close()
	for i := range streamHistory + 1 {
		stream.Publish(&twins{a: i})
	}
	var item twins
	if missed, ok := cursor.Next(&item); !ok || missed != 1 || item.a != 1 {
		t.Errorf("item %d after missing %d", item.a, missed)
	}
}

func TestPublishStepsOverAStuckReader(t *testing.T) {
	stream := declareTwins(New())
	cursor := stream.Follow()
	defer cursor.Close()
	stream.slots[2].mu.RLock()
	defer stream.slots[2].mu.RUnlock()
	var item twins
	for i := 1; i <= 3; i++ {
		stream.Publish(&twins{a: i})
		if missed, ok := cursor.Next(&item); !ok || missed != 0 || item.a != i {
			t.Errorf("item %d after missing %d, want %d", item.a, missed, i)
		}
	}
}

func TestACursorReadsWholeItemsInOrder(t *testing.T) {
	const items = 20 * streamHistory
	stream := declareTwins(New())
	cursor := stream.Follow()
	defer cursor.Close()
	go func() {
		for i := 1; i <= items; i++ {
			stream.Publish(&twins{i, i})
			stream.Announce()
		}
	}()
	var item twins
	for last, missed := 0, 0; last < items; {
		more, ok := cursor.Next(&item)
		missed += more
		if !ok {
			<-cursor.Ready()
			continue
		}
		// A slot that Publish stepped over may be counted too.
		if item.a != item.b || item.a <= last || item.a-last-1 > missed {
			t.Fatalf("%v after %d, with %d missed", item, last, missed)
		}
		last, missed = item.a, 0
	}
}
