package load

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
)

// samples says the same in each format. Left to itself, viper would change the
// case of a key, split it at a dot, take an index for text and truncate 59.94.
func samples() map[string]string {
	return map[string]string{
		"yaml": "sim:\n  model-hz: 59.94\n  time:\n    out: [a, b]\nMine:\n  v1.2: true\n  Name: café\n" +
			"  name: 5000000000\n  seat[2]: 1.5\n  row:\n    - x: 1\n    - x: 2\n",
		"toml": "[sim]\nmodel-hz = 59.94\ntime.out = ['a', 'b']\n[Mine]\n\"v1.2\" = true\nName = 'café'\n" +
			"name = 5_000_000_000\n\"seat[2]\" = 1.5\n[[Mine.row]]\nx = 1\n[[Mine.row]]\nx = 2\n",
		"json": `{"sim": {"model-hz": 59.94, "time": {"out": ["a", "b"]}},` + "\n" +
			`"Mine": {"v1.2": true, "Name": "café", "name": 5000000000, "seat[2]": 1.5, "row": [{"x": 1}, {"x": 2}]}}`,
		"xml": `<?xml version="1.0" encoding="UTF-8"?>` + "\n" +
			`<PropertyList><sim><model-hz>59.94</model-hz><time><out>a</out><out>b</out></time></sim>` + "\n" +
			`<Mine><v1.2 type="bool">true</v1.2><Name type="string">café</Name><name ` +
			`type="long">5000000000</name><seat n="2" type="double">1.5</seat>` +
			`<row><x type="int">1</x></row><row><x type="int">2</x></row></Mine></PropertyList>`,
	}
}

func TestEveryFormatHoweverSavedGivesTheSameTree(t *testing.T) {
	want := dump(gives(t, file("yaml", samples()["yaml"]), "/sim/model-hz=double 59.94",
		outPath+"[1]=string b", "/Mine/v1.2=bool true",
		"/Mine/Name=string café", "/Mine/name=long 5000000000", "/Mine/seat[2]=double 1.5", "/Mine/row[1]/x=int 2"))
	for ext, text := range samples() {
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		quoted := strings.Replace(text, " 59.94", ` "59.94"`, 1)
		shouted := strings.NewReplacer("sim", "SIM", "model-hz", "Model-Hz").Replace(text)
		for _, saved := range []string{
			text, "\ufeff" + text, little, big, strings.ReplaceAll(text, "\n", "\r\n"), "\n\n" + text, quoted, shouted,
		} {
			for _, sources := range []Sources{
				{File: folder(t, "c."+strings.ToUpper(ext), saved)}, {Text: []byte(saved)},
			} {
				if got := dump(gives(t, sources)); got != want {
					t.Errorf("%q gives\n%s", saved, got)
				}
			}
		}
	}
}

func TestSpellings(t *testing.T) {
	gives(t,
		file("yaml",
			"sim: {model-hz: 0120, freeze: {clock: yes}, time: {offset_sec: 1e-3, out: []}}\nmyapp/MAXRATE: 4\n"+
				"n: 010\nhex: 0x10\nday: 2030-01-01"),
		"/sim/model-hz=double 120", "/sim/freeze/clock=bool true",
		"/sim/time/offset-sec=double 0.001", "/myApp/maxRate=int 4",
		"/n=int 10", "/hex=int 16", "/day=string 2030-01-01")
	gives(t, file("yaml", "---\nbase: &b {x: 1, y: 2}\nmine: {<<: *b, y: 3}\nsim:\n---\n"), "/mine/x=int 1",
		"/mine/y=int 3")
	gives(t, file("yaml", "# A rig\n%YAML 1.2\n---\na: 1\n"), "/a=int 1")
	gives(t, file("toml",
		"hex = 0xff\nday = 2030-01-01\nlow = -inf\n[[a]]\n[[a]]\n[a.b]\nc = {d = 1}\n[[a.e]]\n[[a.e]]\nf = 2"),
		"/hex=int 255", "/day=string 2030-01-01", "/low=double -inf", "/a[1]/b/c/d=int 1", "/a[1]/e[1]/f=int 2")
	for _, ext := range []string{"yaml", "toml", "json", "xml"} {
		if c, err := Read(props.New(), file(ext, "\n")); err != nil ||
			!slices.Equal(c.Warnings, []string{"c." + ext + " sets nothing"}) {
			t.Errorf("an empty %s file: %v, %v", ext, c, err)
		}
	}
}

func TestErrorsNameThePlaceAndTheKey(t *testing.T) {
	for _, c := range [][3]string{
		{"yaml", "ok: 1\nsim:\n  model-hz: fast", `c.yaml:3: /sim/model-hz: refused "fast": not a finite number`},
		{"toml", "ok = 1\n[sim]\nmodel-hz = nan", `c.toml:3: /sim/model-hz: refused "nan"`},
		{"json", "{\"sim\":\n{\"time\": {\"max-skips\": 59.94}}}",
			`c.json:2: /sim/time/max-skips: refused "59.94": not a whole number`},
		{"xml", "<sim>\n<model-hz type='int'>0</model-hz></sim>",
			`c.xml:2: /sim/model-hz: refused "0": out of the range`},
		{"yaml", "sim:\n  model-hz: 1\n  Model-Hz: 2",
			"c.yaml:3: /sim/model-hz: duplicate key, first given at c.yaml:2"},
		{"yaml", "sim/time/offset_sec: 1\nsim: {time: {offset-sec: 2}}",
			"c.yaml:2: /sim/time/offset-sec: duplicate key"},
		{"json", "{\"a\": {},\n\"a\": {}}", "c.json:2: /a: duplicate key, first given at c.json:1"},
		{"toml", "a = 1\na = 2", "c.toml:2: /a: duplicate key, first given at c.toml:1"},
		{"toml", "[a]\n[b]\n[a]", "c.toml:3: /a: duplicate key"},
		{"xml", "<sim><model-hz>1</model-hz>\n<model-hz>2</model-hz></sim>",
			"c.xml:2: /sim/model-hz: duplicate key, first given at c.xml:1"},
		{"xml", "<sim/>\n<sim><time><out>a</out></time></sim>",
			"c.xml:2: /sim[1]/time/out: a key above it is repeated"},
		{"yaml", "sim: {frame-rate: 60}", "/sim/frame-rate: read-only"},
		{"yaml", "sim: {model-hz: }", "/sim/model-hz: no value is given"},
		{"yaml", "sim: {time: {wait: }}", "/sim/time/wait: no value is given"},
		{"json", `{"sim": {"model-hz": []}}`, "no value is given"},
		{"toml", "sim.model-hz = {}", "no value is given"},
		{"yaml", "sim: {model-hz: [1, 2]}", "takes one value, not a list"},
		{"yaml", "sim: {model-hz: {a: {b: 1}}}", "/sim/model-hz takes a value, not keys"},
		{"yaml", "a: {../elsewhere: 1}", "names nothing below it"},
		{"yaml", "my key: 1", `c.yaml:1: in /: my key: not a property path`},
		{"yaml", "a: [[1]]", "a list cannot hold a list"},
		{"yaml", "a: 1\n---\nb: 2", "c.yaml:3: a second YAML document"},
		{"yaml", "- 1", "the top must be keys"},
		{"yaml", "a: 1\nb: [", "c.yaml: line 2"},
		{"yaml", "a:\n\tb: 1", "this file has tabs"},
		{"toml", "a = 1\nb =\u00a02", "line 2 has a no-break space"},
		{"toml", "a = 1\nb = fast\n", `c.toml:2: `},
		{"toml", "a = 1\nb = ", `c.toml:2: `},
		{"json", "{\"a\": 1,\n\"b\": 2", "c.json:2: the file ends too early"},
		{"json", "{\"a\": 1\n\n\"b\": 2}", "c.json:3: invalid character"},
		{"json", "{} {}", "text after the closing brace"},
		{"xml", "<a>\n</b>", "c.xml: XML syntax error on line 2"},
		{"xml", `<a type="real">1</a>`, `c.xml:1: /a: type="real"`},
		{"xml", `<a n="-1"/>`, "not an index"},
		{"xml", "<a alias='/b'/>\n<b alias='/a'/>", "c.xml:2: /b: an alias cannot lead back to itself"},
	} {
		refuses(t, file(c[0], c[1]), c[2])
	}
	hidden := file("yaml", "sim: {model-hz: 0}")
	hidden.Flags = flags(t, "/sim/model-hz=60")
	refuses(t, hidden, "c.yaml:1")
	refuses(t, Sources{File: t.TempDir()}, "not a regular file")
}

func anyTable(depth int) *rapid.Generator[map[string]any] {
	values := []*rapid.Generator[any]{
		rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.StringMatching(`[a-z0-9é'"#:= ]{0,6}`).AsAny(),
		rapid.Map(rapid.Int32(), func(n int32) any { return float64(n) + 0.25 }),
		rapid.SliceOfN(rapid.Int32(), 1, 3).AsAny(),
	}
	if depth > 0 {
		values = append(values, anyTable(depth-1).AsAny(), rapid.SliceOfN(anyTable(depth-1), 1, 3).AsAny())
	}
	return rapid.MapOfN(rapid.StringMatching(`[aAbn][ab.-]?`), rapid.OneOf(values...), 1, 4)
}

func TestTheFormatsOwnEncodersAgree(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		table := anyTable(3).Draw(t, "table")
		dumps := map[string]string{}
		for ext, marshal := range map[string]func(any) ([]byte, error){
			"json": json.Marshal, "yaml": yaml.Marshal, "toml": toml.Marshal,
		} {
			text, err := marshal(table)
			tree := props.New()
			if err == nil {
				_, err = Into(tree, file(ext, string(text)))
			}
			if err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			dumps[strings.Join(slices.Sorted(strings.Lines(dump(tree))), "")] += ext
		}
		if len(dumps) != 1 {
			t.Fatal(slices.Collect(maps.Values(dumps)), dumps)
		}
	})
}

func fuzzFormat(f *testing.F, ext string, seeds ...string) {
	const utf16WithoutMark = "a\x00"
	for _, seed := range append(seeds, samples()[ext], utf16WithoutMark) {
		f.Add(seed)
	}
	clean, _ := newTree()
	untouched := dump(clean)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(strings.ReplaceAll(text, "\x00", "")), "include") {
			return // It would read the machine's files.
		}
		tree, _ := newTree()
		_, err := Into(tree, Sources{File: "c." + ext, Text: []byte(text)})
		if err != nil && (!strings.HasPrefix(err.Error(), "c."+ext) || dump(tree) != untouched) {
			t.Fatalf("%v, leaving\n%s", err, dump(tree))
		}
		if hz := tree.Get("/sim/model-hz"); hz.Type() != props.Double || !(hz.Float() >= 1 && hz.Float() <= 1e4) {
			t.Fatalf("a model rate of %v", hz)
		}
	})
}

func FuzzYAML(f *testing.F) {
	fuzzFormat(f, "yaml", "a: &a {b: 1}\nc: {<<: [*a], d: *a}\n? *a\n: !!int x")
}
func FuzzTOML(f *testing.F) {
	fuzzFormat(f, "toml", "[[a.b]]\nc = [{d = 1}, 0x1, 1979-05-27T07:32:00Z]\n")
}
func FuzzJSON(f *testing.F) { fuzzFormat(f, "json", `{"a": [null, {}, 1e999]}`) }
func FuzzXML(f *testing.F) {
	fuzzFormat(f, "xml",
		`<PropertyList><a omit-node="y"><b n="1" write="n">1</b><c alias="../b[1]"/></a></PropertyList>`)
}
