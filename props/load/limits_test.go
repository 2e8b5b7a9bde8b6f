package load

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
)

func TestDepth(t *testing.T) {
	nest := func(levels int, open, leaf, end string) string {
		return strings.Repeat(open, levels) + leaf + strings.Repeat(end, levels)
	}
	for _, nested := range []func(levels int) Sources{
		func(n int) Sources { return file("yaml", nest(n, "{a: ", "1", "}")) },
		func(n int) Sources { return file("json", nest(n, `{"a":`, "1", "}")) },
		func(n int) Sources { return file("xml", nest(n, "<a>", "1", "</a>")) },
		func(n int) Sources { return file("toml", "a="+nest(n-1, "{a=", "1", "}")) },
		func(n int) Sources { return file("toml", nest(n-1, "a.", "a=1", "")) },
	} {
		if gives(t, nested(props.MaxDepth)).Get(strings.Repeat("/a", props.MaxDepth)).Int() != 1 {
			t.Errorf("%q did not load", nested(props.MaxDepth).Text)
		}
		refuses(t, nested(props.MaxDepth+1), "over the limit of 32 levels")
		refuses(t, nested(100_000), nested(1).File)
	}
	for ext, start := range map[string]string{"yaml": "a: ", "json": `{"a":`, "toml": "a="} {
		refuses(t, file(ext, start+strings.Repeat("[", 1_000_000)), "c."+ext)
	}
}

func TestSize(t *testing.T) {
	blank := strings.Repeat(" ", MaxSize)
	gives(t, Sources{File: folder(t, "c.json", `{"a":1}`+blank[7:])})
	refuses(t, Sources{File: folder(t, "c.json", blank+" ")}, "larger than the limit of 4194304 bytes")
	refuses(t, file("json", blank+" "), "larger than the limit")
	// UTF-16 can grow as it is decoded.
	refuses(t, Sources{File: folder(t, "c.json", "\xff\xfe"+strings.Repeat("\x22\x6f", MaxSize/2-1))}, "over the limit")
	refuses(t, Sources{File: folder(t, "a.xml", list(`include="b.xml"`, ""), "b.xml", list("", blank[40:]))},
		"b.xml: it takes the config over the limit")
	gives(t, file("yaml", "a: 1"+blank[:maxYAML-4]))
	refuses(t, file("yaml", blank[:maxYAML+1]), "larger than the limit of 1048576 bytes for YAML")
	gives(t, file("toml", "a='"+blank[:props.MaxText]+"'"))
	refuses(t, file("toml", "a='"+blank[:props.MaxText+1]+"'"), "c.toml:1: /a: the text is over the limit")
	refuses(t, file("json", `{"a":[`+strings.Repeat("1,", props.MaxNodes-1)+"1]}"), "over the limit of 200000 keys")
	refuses(t, file("yaml", "sim/time/out: ["+strings.Repeat("x,", props.MaxListItems+1)+"]"),
		"over the limit of 64 items")
}

func TestYAMLAliasesCannotMultiplyWithoutEnd(t *testing.T) {
	values, merges := "a0: &a0 {x: 1}\n", "a0: &a0 {}\n"
	for i := 1; i < 25; i++ {
		values += fmt.Sprintf("a%d: &a%[1]d {x: *a%d, y: *a%[2]d, z: *a%[2]d}\n", i, i-1)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d, *a%[2]d]}\n", i, i-1)
	}
	for text, want := range map[string]string{
		values:           "over the limit of 200000 keys",
		merges:           "over the limit of 200000 keys",
		"a: &a {b: *a}":  "over the limit of 32 levels",
		"a: &a {<<: *a}": "through at most 32 others",
		"a: &a " + strings.Repeat("x", props.MaxText) + "\nb: [" + strings.Repeat("*a,",
			maxExpanded/props.MaxText) + "]": "written out in full",
	} {
		refuses(t, file("yaml", text), want)
	}
}

func TestIncludeLimits(t *testing.T) {
	refuses(t, Sources{File: folder(t, "a.xml", list(`include="b.xml"`, ""), "b.xml", list(`include="./a.xml"`, ""))},
		"b.xml:1: including ./a.xml makes a cycle")

	chain := func(depth int) (s Sources) {
		var files []string
		for i := range depth {
			files = append(files, fmt.Sprint(i, ".xml"), list(fmt.Sprintf(`include="%d.xml"`, i+1), ""))
		}
		return Sources{File: folder(t, append(files, fmt.Sprint(depth, ".xml"), list("", "<end>1</end>"))...)}
	}
	gives(t, chain(maxIncludeDepth), "/end=unspecified 1")
	refuses(t, chain(maxIncludeDepth+1), "includes nest over the limit of 8")

	wide := func(files int) Sources {
		return Sources{File: folder(t, "a.xml",
			list("", strings.Repeat(`<p include="b.xml"/>`, files-1)), "b.xml", list("", "<x/>"))}
	}
	gives(t, wide(maxFiles))
	refuses(t, wide(maxFiles+1), "over the limit of 1024 files")
}

// BenchmarkLoad loads 2,000 and 20,000 keys, and compares the cost of a key.
func BenchmarkLoad(b *testing.B) {
	for _, format := range [][4]string{
		{"yaml", "", "key%d: 1\n", ""}, {"toml", "", "key%d = 1\n", ""},
		{"json", "{", `"key%d": 1,`, `"end": 1}`}, {"xml", "", "<key%d>1</key%[1]d>", ""},
	} {
		var first float64
		for _, keys := range []int{2000, 20_000} {
			b.Run(fmt.Sprint(format[0], "/", keys), func(b *testing.B) {
				text := []byte(format[1])
				for i := range keys {
					text = fmt.Appendf(text, format[2], i)
				}
				sources := file(format[0], string(text)+format[3])
				for b.Loop() {
					tree, _ := newTree()
					if _, err := Into(tree, sources); err != nil {
						b.Fatal(err)
					}
				}
				each := float64(b.Elapsed()) / float64(b.N*keys)
				if first == 0 {
					first = each
				}
				b.ReportMetric(each, "ns/key")
				b.ReportMetric(each/first, "x-smaller")
			})
		}
	}
}
