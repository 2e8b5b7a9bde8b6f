package telnet

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props/load"
)

// An exchange was recorded from FlightGear 2020.3.16.
type exchange struct{ Send, Recv string }

func readCapture(t testing.TB, file string) (capture []exchange) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var e exchange
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		capture = append(capture, e)
	}
	return capture
}

const dumpHead, dumpTail = "<?xml version=\"1.0\"?>\n\n<PropertyList>\n", "</PropertyList>\n\r\n"

func TestFlightGearsSessionReplaysByteForByte(t *testing.T) {
	// Where fgtime differs on purpose: a full dump, a bare LF that ends a command, and a date that can be watched.
	differs := map[exchange]string{
		{"dump /demo\r\n", dumpHead + dumpTail + "/> "}: dumpHead + `  <name type="string">1.500000</name>
  <count type="int">-2</count>
  <ratio type="double">100</ratio>
  <f type="double">2.5</f>
  <on type="bool">false</on>
  <item n="1">
    <x type="string">7</x>
  </item>
  <item n="0">
    <x type="string">6</x>
  </item>
  <empty type="string"></empty>
` + dumpTail + "/> ",
		{"dump item[1]\r\n", dumpHead + dumpTail}: dumpHead + "  <x type=\"string\">7</x>\n" + dumpTail,
		{"subscribe /sim/time/gmt\r\n", "subscribe /sim/time/gmt\r\nError:Tied properties cannot register listeners\r\n/> "}: "subscribe /sim/time/gmt\r\n/> ",

		{"get /demo/count\n", ""}: "13\r\n",
		{"\r\n", "13\r\n"}:        "",
	}
	// Where only the wording of an error differs: what the reply starts with.
	reworded := map[string]string{
		"get /demo/9lives\r\n": `-ERR "`, "get /demo/a$b\r\n": `-ERR "`, "get /demo/item[1\r\n": `-ERR "`,
	}
	u := start(t).dial()
	for _, e := range readCapture(t, "testdata/telnet.jsonl") {
		u.send(e.Send)
		head := reworded[e.Send]
		if strings.Contains(e.Recv, "past root") {
			head = `-ERR "`
		}
		switch want, ok := differs[e]; {
		case ok:
			u.expect(want)
			delete(differs, e)
		case head != "":
			u.expect(head)
			u.until("\r\n")
			u.expect("/> ")
		case e.Recv == "<HELP>/> ":
			u.expect("Valid commands are")
			if lines := strings.Count(u.until("\r\n/> "), "\r\n"); lines != 21 {
				t.Errorf("the help has %d lines, and FlightGear's 21", lines)
			}
		case e.Recv == "<EOF>":
			if rest := u.rest(); rest != "" {
				t.Errorf("after quit came %q", rest)
			}
		default:
			u.expect(e.Recv)
		}
	}
	if len(differs) > 0 {
		t.Errorf("not in the capture: %q", differs)
	}
}

func TestFlightGearsPropertyListReplaysByteForByte(t *testing.T) {
	f := start(t)
	if _, err := load.Into(f.Tree, load.Sources{File: "testdata/propertylist/main.xml"}); err != nil {
		t.Fatal(err)
	}
	u := f.dial()
	for _, e := range readCapture(t, "testdata/propertylist/telnet.jsonl") {
		u.send(e.Send)
		u.expect(e.Recv)
	}
	u.send("quit\r\n")
	if rest := u.rest(); rest != "" {
		t.Errorf("extra output: %q", rest)
	}
}
