package props

import (
	"fmt"
	"testing"
)

// scaled runs a benchmark at size and ten times that, and reports the cost of each
// unit of work against that of the smaller. prepare returns the work and its units.
func scaled(b *testing.B, size int, prepare func(b *testing.B, size int) (work func(i int), units int)) {
	var first float64
	for _, size := range []int{size, 10 * size} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			work, units := prepare(b, size)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				work(i)
			}
			each := float64(b.Elapsed()) / float64(b.N*units)
			if first == 0 {
				first = each
			}
			b.ReportMetric(each, "ns/unit")
			b.ReportMetric(each/first, "x-smaller")
		})
	}
}

func filled(b *testing.B, size int) (*Tree, []string) {
	tree, paths := New(), make([]string, size)
	for i := range paths {
		paths[i] = fmt.Sprintf("/ai/model[%d]/value[%d]", i/10, i%10)
		must(b, tree.Set(paths[i], Of(1.0)))
	}
	return tree, paths
}

func BenchmarkGetByPath(b *testing.B) {
	scaled(b, 10_000, func(b *testing.B, size int) (func(int), int) {
		tree, paths := filled(b, size)
		return func(i int) { tree.Get(paths[i%size]) }, 1
	})
}

func BenchmarkSetByPath(b *testing.B) {
	scaled(b, 10_000, func(b *testing.B, size int) (func(int), int) {
		tree, paths := filled(b, size)
		return func(i int) { _ = tree.Set(paths[i%size], Of(i)) }, 1 // A plain node refuses no number.
	})
}

func BenchmarkSnapshot(b *testing.B) {
	scaled(b, 10_000, func(b *testing.B, size int) (func(int), int) {
		tree, _ := filled(b, size)
		return func(int) { tree.Root().Snapshot(MaxDepth) }, size
	})
}

// BenchmarkPublish is what a frame pays, by the number of subscribers that never read.
func BenchmarkPublish(b *testing.B) {
	scaled(b, 20, func(b *testing.B, size int) (func(int), int) {
		tree := New()
		stream, output, item := declareTwins(tree), Declare[int](tree, Spec{Path: "/output"}), new(twins)
		for range size {
			watch(b, tree, "/", true)
		}
		return func(i int) {
			item.a = i
			stream.Publish(item)
			output.Publish(i)
			stream.Announce()
		}, 1
	})
}

// BenchmarkDeliver is one change handed to one of that many subscribers.
func BenchmarkDeliver(b *testing.B) {
	scaled(b, 20, func(b *testing.B, size int) (func(int), int) {
		tree := New()
		n, subs := made(b, tree, "/a/b"), make([]*Subscription, size)
		for i := range subs {
			subs[i] = watch(b, tree, "/a", true)
		}
		var buf []Change
		return func(i int) {
			n.Publish(Of(i))
			for _, sub := range subs {
				buf, _ = sub.Take(buf[:0])
			}
		}, size
	})
}
