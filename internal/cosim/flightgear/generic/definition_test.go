package generic

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBadDefinitionsNameTheCauseAndThePlace(t *testing.T) {
	const binary = "<binary_mode>true</binary_mode>"
	for body, want := range map[string]string{
		"":        "test.xml: no <generic> with",
		"<chunk>": "test.xml: XML syntax error",
		"<chunk/><chunk/>": "test.xml:2: <output>: several chunks of text need " +
			"a <var_separator>",
		"<chunk><factor>0,3</factor></chunk>":                   `<factor>: "0,3": not a finite number`,
		"<chunk><node>/a b</node></chunk>":                      "not a property path",
		"<chunk><wrap>maybe</wrap></chunk>":                     "not true or false",
		"<chunk><format>%n</format></chunk>":                    "not a conversion",
		"<chunk><format>%d%d</format></chunk>":                  "more than one conversion",
		"<chunk><min>1</min><min>2</min></chunk>":               "<min>: given twice",
		"<chunk><type>string</type><format>%f</format></chunk>": "a string needs %s",
		"<byte_order>little</byte_order><chunk/>":               "not one of network, host",
		"<binary_footer>magic</binary_footer><chunk/>":          "not none, length or magic",
		binary + "<chunk><type>string</type></chunk>":           "a binary input cannot hold a string",
		binary + "<record_length>3</record_length><chunk/>":     "from 4, which the chunks take",
		binary + "<record_length>65508</record_length><chunk/>": "to 65507",
		binary + strings.Repeat("<chunk/>", maxChunks+1):        "over the limit of 1024 chunks",
	} {
		if _, err := parseDefinition("test.xml", []byte(xmlOf(body))); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%.80s gave %v, want %s", body, err, want)
		}
	}
}

func TestAnUnknownTypeIsAnIntWithAWarning(t *testing.T) {
	def, err := parseDefinition("test.xml", []byte(xmlOf("\n<chunk><type>integer</type></chunk>")))
	if err != nil {
		t.Fatal(err)
	}
	if def.output.chunks[0].kind != kindInt || len(def.Warnings) != 2 ||
		!strings.HasPrefix(def.Warnings[0], `test.xml:3: <type> "integer" is not int, long`) {
		t.Errorf("%+v with warnings %q", def.output, def.Warnings)
	}
}

func TestUntidyDefinitionReadsLikeACleanOne(t *testing.T) {
	clean := define(t,
		"<var_separator>tab</var_separator><chunk><node>/a</node><type>float</type><factor>2</factor></chunk>")
	dir := t.TempDir()
	write(t, filepath.Join(dir, "part.xml"), "<PropertyList><Node> a </Node><type>\r\nFLOAT\r\n</type></PropertyList>")
	write(t, filepath.Join(dir, "mine.xml"), "\ufeff"+xmlOf(
		`<Var_Separator> TAB </Var_Separator><chunk include="part.xml"><factor> 2 </factor><ofset>1</ofset></chunk>`))
	def, err := Load("mine", "", filepath.Join(dir, "rig.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(def.output, clean.output) || len(def.Warnings) != 2 ||
		!strings.Contains(def.Warnings[0], "<ofset> means nothing in <chunk>") {
		t.Errorf("%+v with warnings %q", def.output, def.Warnings)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"socket,out,60,5500,udp,x":       "not socket,in|out",
		"serial,out,60,/dev/ttyS0,9,x":   "serial ports are not supported",
		"socket,bi,60,,5500,udp,x":       "give two channels",
		"socket,out,10001,,5500,udp,x":   "at most 10000 Hz",
		"socket,out,fast,,5500,udp,x":    "not a rate",
		"socket,out,60,,5500,file,x":     "not udp or tcp",
		"socket,out,60,,0,udp,x":         "port 0",
		"socket,in,60,,http,tcp,x":       "port up to 65535",
		"socket,in,60,,1,tcp,":           "no definition",
		"file,in,60,,x":                  "no file",
		"file,out,60,a.csv,x,repeat":     "only for an input",
		"file,in,60,a.csv,x,repeat,0":    "from 1 up",
		"file,in,60,a.csv,x,repeat,2,no": "not socket",
	} {
		if _, err := parseOption(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
	if o, err := parseOption("Socket, OUT, 59.94, ::1, 5500, UDP, Name"); err != nil ||
		o.name() != "udp://[::1]:5500" || !o.out || o.definition != "Name" {
		t.Errorf("%+v, %v", o, err)
	}
}

func FuzzOption(f *testing.F) {
	f.Add("socket,out,60,localhost,5500,udp,timestamp")
	f.Add("file,in,60000/1001,a.csv,playback,repeat,3")
	f.Fuzz(func(t *testing.T, text string) {
		if o, err := parseOption(text); err == nil && (o.rate.IsZero() || o.target == "" || o.definition == "") {
			t.Errorf("%+v", o)
		}
	})
}

func FuzzDefinition(f *testing.F) {
	names, _ := filepath.Glob("testdata/Protocol/*.xml")
	for _, name := range names {
		text, _ := os.ReadFile(name)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if strings.Contains(strings.ToLower(string(text)), "include") {
			return // That would read whatever file the fuzzer names.
		}
		def, err := parseDefinition("fuzz.xml", append([]byte{}, text...))
		if err != nil {
			return
		}
		if err := def.Describe(io.Discard); err != nil {
			t.Error(err)
		}
		if l := def.output; l != nil {
			record := l.appendRecord(nil, make([]props.Value, len(l.chunks)))
			if l.binary && l.wrapper == unwrapped && len(record) != l.packedSize() {
				t.Errorf("%d bytes, not %d", len(record), l.packedSize())
			}
		}
	})
}
