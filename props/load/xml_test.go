package load

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
)

// The capture is FlightGear's own listing of main.xml, and what writes did to it.
func TestPropertyListLoadsAsInFlightGear(t *testing.T) {
	tree := gives(t, Sources{File: "testdata/propertylist/main.xml"})
	capture, err := os.ReadFile("testdata/propertylist/telnet.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(capture)) {
		var exchange struct{ Send, Recv string }
		if err := json.Unmarshal([]byte(line), &exchange); err != nil {
			t.Fatal(err)
		}
		words := strings.Fields(exchange.Send)
		n, err := tree.Find(words[1])
		if err != nil {
			t.Fatal(err)
		}
		if words[0] == "set" {
			_ = n.Set(props.Of(words[2])) // FlightGear refuses in silence.
		}
		got := fmt.Sprintf("%s = '%s' (%s)\r\n", n.Path(), n.Value().Text(), n.Value().Type())
		if words[0] == "ls" {
			got = listing(n)
		}
		if got+"/> " != exchange.Recv {
			t.Errorf("%q:\n got %q\nwant %q", exchange.Send, got, exchange.Recv)
		}
	}
}

func listing(n *props.Node) (text string) {
	for _, child := range n.Children() {
		text += child.Path()[len(n.Path())+1:]
		if len(child.Children()) > 0 {
			text += "/\r\n"
		} else {
			text += fmt.Sprintf(" =\t'%s'\t(%s)\r\n", child.Value().Text(), child.Value().Type())
		}
	}
	return text
}

func list(attributes, body string) string {
	return "<PropertyList " + attributes + ">" + body + "</PropertyList>"
}

func TestIncludes(t *testing.T) {
	main := folder(t,
		"mine/main.xml", list(`include="sub/base.xml"`,
			`<sim><model-hz>60</model-hz></sim><n>2.5</n><p include="/Aircraft/part.xml" omit-node="y"/>`),
		"mine/sub/base.xml", list(`include="more.xml"`, `<sim><model-hz>30</model-hz></sim>`),
		"mine/sub/more.xml", list("", `<n type="int">1</n>`),
		"data/Aircraft/part.xml", list("", `<n type="int">7</n><link alias="../n"/>`))
	t.Setenv("FG_ROOT", "")
	refuses(t, Sources{File: main},
		`main.xml:1: the include "/Aircraft/part.xml" is neither beside this file nor under $FG_ROOT`)
	t.Setenv("FG_ROOT", filepath.Join(main, "../../data"))
	gives(t, Sources{File: main}, "/sim/model-hz=double 60", "/n=int 2", "/n[1]=int 7", "/link=int 7")
	if c, err := Read(props.New(), Sources{File: main}); err != nil || len(c.Files) != 4 || c.Files[0] != main {
		t.Errorf("%v, %v", c, err)
	}
}

func TestWhatFlightGearsOwnFilesDo(t *testing.T) {
	old := "<?xml version=\"1.01\" encoding=\"ISO-8859-1\"?>\n" + list("", "<a>caf\xe9</a><v type='vec3d'>1 0 0</v>")
	gives(t, Sources{Text: []byte(old)}, "/a=unspecified café", "/v=string 1 0 0")

	tree := props.New()
	c, err := Into(tree, file("xml", "<a n='1'>x</a>\n<a n='1'>y</a>"))
	if err != nil || tree.Get("/a[1]").String() != "y" ||
		fmt.Sprint(c.Warnings) != "[c.xml:2: /a[1]: duplicate key, first given at c.xml:1]" {
		t.Errorf("%v, %v", c, err)
	}
}
