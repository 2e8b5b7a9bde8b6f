package generic

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
)

// A capture is what FlightGear 2020.3.16 sent and read with the definitions in testdata.
type capture struct {
	Properties map[string]struct{ Type, Value string }
	Output     map[string]struct{ Text, Hex []string }
	Input      map[string][]struct {
		Text, Hex string
		After     map[string]string
	}
}

func readCapture(t *testing.T) (c capture) {
	t.Helper()
	text, err := os.ReadFile("testdata/generic.json")
	if err == nil {
		err = json.Unmarshal(text, &c)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func xmlOf(body string) string {
	return "<PropertyList><generic>\n<output>" + body + "</output>\n<input>" + body +
		"</input></generic></PropertyList>"
}

type fataler interface{ Fatal(...any) }

func define(t fataler, body string) *Definition {
	def, err := parseDefinition("test.xml", []byte(xmlOf(body)))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func TestOutputIsFlightGearsButForIntegerPrecision(t *testing.T) {
	c := readCapture(t)
	// FlightGear rounds 16777217 to a float32.
	exact := strings.NewReplacer("16777216", "16777217", "c0a0000001000000",
		"c0a0000001000001", "0000a0c000000001", "0000a0c001000001")
	for name, sent := range c.Output {
		def, err := Load(name, "testdata", "")
		if err != nil {
			t.Fatal(err)
		}
		l := def.output
		var values []props.Value
		for _, chunk := range l.chunks {
			v := props.Untyped(chunk.constant)
			if p, ok := c.Properties[chunk.path]; ok {
				typ, _ := props.ParseType(p.Type)
				v = props.Untyped(p.Value).As(typ)
			}
			values = append(values, v)
		}
		got := l.preamble + string(l.appendRecord(nil, values)) + l.postamble
		if l.binary {
			got = hex.EncodeToString([]byte(got))
		}
		if want := exact.Replace(strings.Join(append(sent.Text, sent.Hex...), "")); got != want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestTextOfOneValue(t *testing.T) {
	for _, c := range []struct {
		chunk string
		value props.Value
		want  string
	}{
		{"", props.Of[int64](1798186221766666667), "1798186221766666667"},
		{"", props.Untyped("1798186221766666667"), "1798186221766666667"},
		{"", props.Untyped("2.5e3"), "2500"},
		{"", props.Untyped("true"), "1"},
		{"<factor>10</factor>", props.Of(-2.75), "-27"},
		{"<type>double</type>", props.Of(21259.383333333), "21259.383333333"},
		{"<type>float</type>", props.Of(0.1), "0.1"},
		{"<type>float</type><format>%d</format>", props.Of(16777217), "16777217"},
		{"<type>string</type>", props.Of("a\r\nb"), "a  b"},
		{"<type>int</type><format>%.1f</format>", props.Of(2.75), "2.0"},
		{"<format>%.2f</format>", props.Of(2.75), "2.75"},
		{"<format>%s</format>", props.Of("abc"), "abc"},
		{`<format>\x41\101\t%d\q</format>`, props.Value{}, "AA\t0\\q"},
	} {
		if got := define(t, "<chunk><node>/a</node>"+c.chunk+"</chunk>").output.appendRecord(nil,
			[]props.Value{c.value}); string(got) != c.want {
			t.Errorf("%v in %s is %q, want %q", c.value, c.chunk, got, c.want)
		}
	}
}

func drawValue(t *rapid.T, k kind) props.Value {
	switch k {
	case kindLong:
		return props.Of(rapid.Int64().Draw(t, "long"))
	case kindInt:
		return props.Of(rapid.Int32().Draw(t, "int"))
	case kindWord:
		return props.Of(int32(rapid.Int16().Draw(t, "word")))
	case kindByte:
		return props.Of(int32(rapid.Int8().Draw(t, "byte")))
	case kindBool:
		return props.Of(rapid.Bool().Draw(t, "bool"))
	case kindDouble:
		return props.Of(rapid.Float64Range(-1e300, 1e300).Draw(t, "double"))
	}
	return props.Of(float64(rapid.Int16().Draw(t, "quarters")) / 4)
}

func TestRecordsSurviveAnyLayoutAndAnyCutsInTheStream(t *testing.T) {
	const binary = "<binary_mode>true</binary_mode><byte_order>host</byte_order>"
	proptest.Check(t, func(t *rapid.T) {
		body := rapid.SampledFrom([]string{
			binary, binary + "<wrapper>kiss</wrapper><binary_footer>length</binary_footer>",
			binary + "<wrapper>stxetx</wrapper><binary_footer>magic,0x030200c0</binary_footer>",
			"<var_separator>tab</var_separator><line_separator>\\r\\n</line_separator>",
			"<var_separator>newline</var_separator><line_separator>newline</line_separator>",
			"<var_separator>::</var_separator><line_separator>;;</line_separator>",
		}).Draw(t, "head")
		for _, k := range rapid.SliceOfN(rapid.IntRange(0, int(kindString)-1), 1, 6).Draw(t, "kinds") {
			body += fmt.Sprintf("<chunk><node>/a</node><type>%v</type></chunk>", kind(k))
		}
		def := define(t, body)
		var stream []byte
		var sent, got []props.Value
		for range 3 {
			for _, c := range def.output.chunks {
				sent = append(sent, drawValue(t, c.kind))
			}
			stream = def.output.appendRecord(stream, sent[len(sent)-len(def.output.chunks):])
		}
		c := newSplitter(def.input, func(record []byte, err error) {
			var values []props.Value
			if err == nil {
				values, err = def.input.decode(record)
			}
			for i := 0; i < len(values) && err == nil; i++ {
				values[i], err = def.input.chunks[i].toStore(values[i], props.Value{})
			}
			got = append(got, values...)
			if err != nil {
				t.Fatal(err)
			}
		})
		for piece := range slices.Chunk(stream, rapid.IntRange(1, 40).Draw(t, "piece")) {
			_, _ = c.Write(piece)
		}
		if !slices.EqualFunc(got, sent,
			func(a, b props.Value) bool { return a.Int() == b.Int() && a.Float() == b.Float() }) {
			t.Fatalf("sent %v, got %v", sent, got)
		}
	})
}

func TestAStreamMayLeaveOutItsFooters(t *testing.T) {
	const head = "<binary_mode>true</binary_mode><binary_footer>magic,0x41424344</binary_footer>"
	const chunk = "<chunk><node>/a</node><type>byte</type></chunk>"
	for stream, want := range map[string]string{
		"\x01":                     "[1]",
		"\x01\x02\x03\x04\x05\x06": "[1][2][3][4][5][6]",
		"\x01ABCD\x02ABCD":         "[1][2]",
		"\x01ABCD\x02ABCE\x03ABCD": "[1][][3]",
	} {
		for _, length := range []string{"", "<record_length>1</record_length>", "<record_length>5</record_length>"} {
			for _, piece := range []int{1, 3, 100} {
				l, got := define(t, head+length+chunk).input, ""
				c := newSplitter(l, func(record []byte, _ error) {
					values, _ := l.decode(record)
					got += fmt.Sprint(values)
				})
				for p := range slices.Chunk([]byte(stream), piece) {
					_, _ = c.Write(p)
				}
				if got != want {
					t.Errorf("%q in pieces of %d with %q: got %s, want %s", stream, piece, length, got, want)
				}
			}
		}
	}
}

func TestALineOverTheLimitIsOneFaultAndTheNextIsRead(t *testing.T) {
	for _, piece := range []int{1000, 1 << 20} {
		var got []string
		c := newSplitter(define(t, "<chunk/>").input,
			func(record []byte, err error) { got = append(got, fmt.Sprint(len(record), err)) })
		lines := strings.Repeat("1", maxRecord-1) + "\n" + strings.Repeat("2", maxRecord) + "\n" + strings.Repeat("3",
			3*maxRecord) + "\n45\n"
		for p := range slices.Chunk([]byte(lines), piece) {
			_, _ = c.Write(p)
			if len(c.pending) > maxRecord {
				t.Fatalf("it holds %d bytes", len(c.pending))
			}
		}
		if want := []string{
			"65506 <nil>", "0 " + errTooLong.Error(), "0 " + errTooLong.Error(), "2 <nil>",
		}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func FuzzRecords(f *testing.F) {
	const chunks = `<var_separator>,</var_separator>
		<chunk><node>/a</node><type>float</type><factor>1e30</factor></chunk>
		<chunk><node>/b</node><min>-5</min><max>5</max><wrap>1</wrap><relative>1</relative></chunk>`
	var layouts []*layout
	for _, wrapper := range []string{"none", "kiss", "stxetx"} {
		layouts = append(layouts,
			define(f, chunks+"<binary_mode>true</binary_mode><wrapper>"+wrapper+"</wrapper>").input)
		f.Add(layouts[len(layouts)-1].appendRecord(nil, []props.Value{props.Of(-5.0), props.Of(3)}))
	}
	layouts = append(layouts, define(f, chunks).input)
	f.Add([]byte("1.5,7\n1e9,nan\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		for _, l := range layouts {
			check := func(record []byte, _ error) {
				values, _ := l.decode(record)
				for i, sent := range values {
					if v, err := l.chunks[i].toStore(sent, props.Of(1)); err == nil &&
						!(math.Abs(v.Float()) <= math.MaxFloat32*1.001) {
						t.Errorf("%q would store %v", record, v)
					}
				}
			}
			check(stream, nil)
			c := newSplitter(l, check)
			_, _ = c.Write(stream)
			c.finish()
		}
	})
}
