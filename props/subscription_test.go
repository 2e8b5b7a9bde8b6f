package props

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func watch(t testing.TB, tree *Tree, path string, deep bool) *Subscription {
	t.Helper()
	sub := tree.Subscribe()
	t.Cleanup(sub.Close)
	must(t, sub.Watch(path, deep))
	return sub
}

func took(t *testing.T, sub *Subscription, want ...string) {
	t.Helper()
	changes, missed := sub.Take(nil)
	var got []string
	for _, c := range changes {
		got = append(got, c.Node.Path()+"="+c.Value.String())
	}
	if !slices.Equal(got, want) || missed != 0 {
		t.Errorf("took %q and missed %d, want %q", got, missed, want)
	}
}

func TestWhatASubscriptionSees(t *testing.T) {
	tree := New()
	set := func(path string, n int) { must(t, tree.Set(path, Of(n))) }
	set("/a", 0)
	must(t, tree.Apply(Write{Path: "/link", Alias: "/a"}))
	shallow, deep, linked := watch(t, tree, "/a", false), watch(t, tree, "a[0]", true), watch(t, tree, "/link", false)
	must(t, deep.Watch("/a/b", false))
	is(t, deep.Watch("/1", false), ErrPath)
	set("/a", 1)
	set("/link", 1)
	set("/a/b", 2)
	set("/ab", 3)
	set("/a[1]", 4)
	deep.Unwatch("/a")
	set("/a/c", 5)
	took(t, shallow, "/a=1", "/a=1")
	took(t, linked, "/link=1", "/link=1")
	took(t, deep, "/a=1", "/a=1", "/a/b=2")
	deep.Close()
	if len(deep.paths) != 0 {
		t.Errorf("%d paths after Close", len(deep.paths))
	}
	set("/a/b", 6)
	took(t, deep)
}

func TestAnIsolatedChangeWakesTheReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree := New()
		stream := declareTwins(tree)
		for i := 1; i <= 3; i++ { // The hub stops and starts between rounds.
			sub := watch(t, tree, "/", true)
			must(t, tree.Set("/x", Of(i)))
			<-sub.Ready()
			took(t, sub, fmt.Sprint("/x=", i))
			stream.Publish(&twins{a: i})
			stream.Announce()
			<-sub.Ready()
			took(t, sub, fmt.Sprint("/twins/a=", i))
			sub.Close()
		}
	})
}

func TestAReaderThatIsBehindGetsTheNewestAndACount(t *testing.T) {
	tree := New()
	sub, n := watch(t, tree, "/x", false), made(t, tree, "/x")
	for i := range QueueLimit + 1 {
		must(t, n.Set(Of(i)))
	}
	if got, missed := sub.Take(nil); missed != 1 || len(got) != QueueLimit || got[0].Value != Of(1) ||
		got[QueueLimit-1].Value != Of(QueueLimit) {
		t.Errorf("%d changes from %v, and %d missed", len(got), got[0].Value, missed)
	}
	took(t, sub)
}

func TestStuckReadersHoldUpNoWriter(t *testing.T) {
	tree := New()
	stream, output, plain := declareTwins(tree), Declare[int](tree, Spec{Path: "/output"}), made(t, tree, "/plain")
	sub := watch(t, tree, "/", true)
	tree.hub.mu.Lock()
	tree.mu.Lock()
	for i := 1; i <= journalLimit; i++ {
		output.Publish(i)
		must(t, plain.Set(Of(i)))
	}
	stream.Publish(&twins{a: 1})
	stream.Announce()
	tree.mu.Unlock()
	tree.hub.mu.Unlock()
	if got, missed := sub.Take(nil); len(got)+missed != 2*journalLimit+1 {
		t.Errorf("%d changes and %d missed", len(got), missed)
	}
}

func TestEveryChangeArrivesInOrderOrIsCounted(t *testing.T) {
	const writers, each = 3, 5000
	tree := New()
	var running sync.WaitGroup
	for range 3 {
		sub := watch(t, tree, "/w", true)
		running.Go(func() {
			var last [writers]int64
			for total := 0; total < writers*each; {
				<-sub.Ready()
				changes, missed := sub.Take(nil)
				for _, c := range changes {
					if c.Value.Int() <= last[c.Node.Index()] {
						t.Errorf("%s went from %d to %v", c.Node.Path(), last[c.Node.Index()], c.Value)
					}
					last[c.Node.Index()] = c.Value.Int()
				}
				total += len(changes) + missed
				if total > writers*each {
					t.Errorf("%d changes", total)
				}
			}
		})
	}
	for w := range writers {
		n := made(t, tree, fmt.Sprintf("/w/n[%d]", w))
		running.Go(func() {
			for i := 1; i <= each; i++ {
				n.Publish(Of(i))
			}
		})
	}
	running.Wait()
}

// With -race, this also runs every kind of call against every other.
func TestReadersNeverSeeHalfAWrite(t *testing.T) {
	tree := New()
	stream := declareTwins(tree)
	table := DeclareTable(tree, "/row", Show("a", "", "", func(x *twins) int { return x.a }))
	nodes := []*Node{
		made(t, tree, "/pair/a"), made(t, tree, "/pair/b"), made(t, tree, "/twins/a"), made(t, tree, "/twins/b"),
	}
	var running sync.WaitGroup
	for _, step := range []func(i int) error{
		func(i int) error {
			return tree.Apply(Write{Path: "/pair/a", Value: Of(i)}, Write{Path: "/pair/b", Value: Of(i)})
		},
		func(i int) error {
			for j := range 20 {
				stream.Publish(&twins{20*i + j, 20*i + j})
			}
			stream.Announce()
			return nil
		},
		func(i int) error {
			table.Row(i%3, &twins{a: i}).Remove()
			return tree.Apply(Write{Path: "/tmp/link", Alias: "/pair/a"}, Write{Path: "/tmp", Remove: true})
		},
		func(int) error {
			sub, cursor := tree.Subscribe(), stream.Follow()
			defer sub.Close()
			defer cursor.Close()
			defer sub.Take(nil)
			<-cursor.Ready()
			return sub.Watch("/", true)
		},
		func(int) error {
			if v := tree.Values(nodes...); v[0] != v[1] || v[2] != v[3] {
				return fmt.Errorf("torn values %v", v)
			}
			for _, s := range tree.Root().Snapshot(MaxDepth).Children {
				if c := s.Children; len(c) == 2 && c[0].Value != c[1].Value {
					return fmt.Errorf("a torn snapshot of %s", s.Node.Path())
				}
			}
			return nil
		},
	} {
		running.Go(func() {
			for i := range 2000 {
				if err := step(i); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	running.Wait()
}
