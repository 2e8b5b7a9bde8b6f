package props

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func holds(t *testing.T, tree *Tree, want map[string]Value) {
	t.Helper()
	for path, v := range want {
		if got := tree.Get(path); got != v {
			t.Errorf("%s is the %s %q, want the %s %q", path, got.Type(), got, v.Type(), v)
		}
	}
}

func made(t testing.TB, tree *Tree, path string) *Node {
	t.Helper()
	n, err := tree.Make(path)
	must(t, err)
	return n
}

func TestANodeKeepsItsType(t *testing.T) {
	for name, set := range map[string]func(*Tree, string, Value) error{
		"by path": (*Tree).Set,
		"by node": func(tree *Tree, path string, v Value) error { return made(t, tree, path).Set(v) },
	} {
		t.Run(name, func(t *testing.T) {
			tree := New()
			for path, values := range map[string][]Value{
				"/int": {Of(1), Of("3.9")}, "/int/child": {Of(true)},
				"/untyped": {Untyped("a"), Of(1.5)}, "/kept": {Of(4), {}},
			} {
				for _, v := range values {
					must(t, set(tree, path, v))
				}
			}
			holds(t, tree, map[string]Value{
				"/int": Of(3), "/int/child": Of(true), "/untyped": Of(1.5), "/kept": Of(4), "/Int": {},
			})
			must(t, tree.Apply(Write{Path: "/int", Value: Of("x"), Retype: true}))
			holds(t, tree, map[string]Value{"/int": Of("x")})
		})
	}
}

func TestSnapshotKeepsTheOrderOfMaking(t *testing.T) {
	tree := New()
	must(t, tree.Apply(Write{Path: "/z"}, Write{Path: "/a[2]/deep"}, Write{Path: "/a", Value: Of(1)}))
	var got []string
	for _, s := range tree.Root().Snapshot(1).Children {
		got = append(got, fmt.Sprint(s.Node.Name(), s.Node.Index(), s.Value, s.NumChildren, len(s.Children)))
	}
	if want := []string{"z0  0 0", "a2  1 0", "a0 1 0 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAliases(t *testing.T) {
	tree := New()
	must(t, tree.Apply(Write{Path: "/b", Alias: "/a"}, Write{Path: "/a", Value: Of(1)},
		Write{Path: "/view", Alias: "/b", Lock: true}))
	must(t, tree.Set("/b", Of("8.5")))
	holds(t, tree, map[string]Value{"/a": Of(8), "/b": Of(8), "/view": Of(8)})
	is(t, tree.Set("/view", Of(1)), ErrLocked)
	is(t, made(t, tree, "/view").Set(Of(1)), ErrLocked)

	Declare[int](tree, Spec{Path: "/setting", Access: Live})
	for _, w := range []Write{
		{Path: "/a", Alias: "/b"}, {Path: "/x", Alias: "/x"},
		{Path: "/b", Alias: "/y"}, {Path: "/setting", Alias: "/a"},
	} {
		if tree.Apply(w) == nil {
			t.Errorf("%+v was taken", w)
		}
	}
	must(t, tree.Apply(Write{Path: "/a", Lock: true}))
	is(t, tree.Set("/b", Of(1)), ErrLocked)
	is(t, tree.Apply(Write{Path: "/a", Alias: "/setting"}), ErrLocked)
}

func TestARemovedNodeIsSeenByItsAliasesAlone(t *testing.T) {
	tree := New()
	Declare[int](tree, Spec{Path: "/setting", Access: Live})
	must(t, tree.Apply(Write{Path: "/far", Alias: "/near"},
		Write{Path: "/near", Alias: "/a"}, Write{Path: "/other", Alias: "/setting"}))
	old, other := made(t, tree, "/a"), made(t, tree, "/other")
	must(t, tree.Apply(Write{Path: "/a", Remove: true},
		Write{Path: "/near", Remove: true}, Write{Path: "/other", Remove: true}))
	sub := watch(t, tree, "/", true)
	must(t, old.Set(Of(1)))
	is(t, other.Set(Of(1)), ErrNotFound)
	took(t, sub, "/far=1")
	holds(t, tree, map[string]Value{"/a": {}, "/other": {}})
}

func TestLimits(t *testing.T) {
	tree := New()
	must(t, tree.Set("/text", Of(strings.Repeat("x", MaxText))))
	is(t, tree.Set("/text", Of(strings.Repeat("x", MaxText+1))), ErrLimit)

	link := func(i int) error {
		return tree.Apply(Write{Path: fmt.Sprintf("/c[%d]", i), Alias: fmt.Sprintf("/c[%d]", i+1)})
	}
	for i := range MaxDepth {
		must(t, link(i))
	}
	is(t, link(MaxDepth), ErrLimit)

	writes := make([]Write, MaxNodes)
	for i := range writes {
		writes[i].Path = fmt.Sprintf("/n[%d]", i)
	}
	tree = New()
	must(t, tree.Apply(writes[1:]...)) // The root is a node too.
	is(t, tree.Apply(writes[0]), ErrLimit)
}

func TestQuota(t *testing.T) {
	tree := New()
	quota := tree.NewQuota(2)
	is(t, quota.Apply(Write{Path: "/a/b/c"}), ErrLimit)
	must(t, quota.Apply(Write{Path: "/a/b", Value: Of(strings.Repeat("x", MaxQuotaText))}))
	is(t, quota.Apply(Write{Path: "/a/b", Value: Of(strings.Repeat("x", MaxQuotaText+1))}), ErrLimit)
	is(t, quota.Apply(Write{Path: "/c"}), ErrLimit)
	must(t, tree.Set("/owners", Of(1)))
	must(t, tree.Apply(Write{Path: "/a", Remove: true}))
	must(t, quota.Apply(Write{Path: "/c/d"}, Write{Path: "/owners", Value: Of(2)}))
}

// state describes everything about every node that can be reached from the root.
func state(tree *Tree) map[string]string {
	all := map[string]string{}
	tree.root.walk(func(n *Node) {
		all[n.path] = fmt.Sprint(n.Value().Type(), n.Value(), n.resolve().path,
			n.locked.Load(), len(n.aliases), len(n.children), n.removed.Load())
	})
	return all
}

func TestApplyIsAllOrNothing(t *testing.T) {
	path := rapid.StringMatching(`(/[ab](\[1\])?){1,2}|/setting|/output`)
	value := rapid.SampledFrom([]Value{{}, Of(1), Of(2.5), Of("x"), Untyped("7")})
	write := rapid.Custom(func(t *rapid.T) Write {
		w := Write{Path: path.Draw(t, "path")}
		switch rapid.IntRange(0, 9).Draw(t, "kind") {
		case 0, 1:
			w.Alias = path.Draw(t, "alias")
		case 2, 3:
			w.Remove = true
		case 4:
			w.Lock = true
		default:
			w.Value, w.Retype = value.Draw(t, "value"), rapid.Bool().Draw(t, "retype")
		}
		return w
	})
	proptest.Check(t, func(t *rapid.T) {
		tree := New()
		setting := Declare[int](tree, Spec{Path: "/setting", Access: Live, Max: 5})
		Declare[int](tree, Spec{Path: "/output"})
		quota, sub := tree.NewQuota(10), tree.Subscribe()
		defer sub.Close()
		_ = sub.Watch("/", true) // The path is good.
		for _, writes := range rapid.SliceOfN(rapid.SliceOfN(write, 1, 4), 1, 40).Draw(t, "batches") {
			before := state(tree)
			err := quota.Apply(writes...)
			after := state(tree)
			if changes, _ := sub.Take(nil); err != nil && (!maps.Equal(before, after) || len(changes) > 0) {
				t.Fatalf("after %v, %v became %v", err, before, after)
			}
			if len(after) != len(tree.nodes) || quota.used != len(after)-3 || setting.Get() > 1 ||
				tree.Get("/output") != Of(0) {
				t.Fatalf("%d nodes by path and %d in the quota for %v", len(tree.nodes), quota.used, after)
			}
		}
	})
}

func TestHotPathsAllocateNothing(t *testing.T) {
	tree := New()
	plain, err := Bind[float64](tree, "/plain")
	must(t, errors.Join(err, tree.Set("/text", Untyped("1.5"))))
	text := Handle[float64]{Node: made(t, tree, "/text")}
	output := Declare[int64](tree, Spec{Path: "/output"})
	stream := declareTwins(tree)
	field, item := Handle[int]{Node: made(t, tree, "/twins/a")}, new(twins)
	if allocs := testing.AllocsPerRun(100, func() {
		_ = plain.Set(plain.Get() + text.Get()) // It is checked below.
		output.Publish(tree.Get("/output").Int() + 1)
		item.a = field.Get() + 1
		stream.Publish(item)
		stream.Announce()
	}); allocs != 0 || plain.Get() != 151.5 || field.Get() != 101 {
		t.Errorf("%v allocations, ending at %v and %v", allocs, plain.Get(), field.Get())
	}
}
