package scenario

import (
	"fmt"
	"strings"
	"testing"
)

func describe(events []*event) string {
	var lines []string
	for _, e := range events {
		lines = append(lines, e.String())
	}
	return strings.Join(lines, "\n")
}

var spellings = map[string]string{
	"list.yaml": `- {at: 12.5, set: {/controls/mixture: 0, '/gear[1]/down': true}}
- {when: 'getprop("/h") > 5', do: pause}`,
	"windows.yaml": "\ufeff# A title\r\nVersion: 1\r\nEvents:\r\n  - At: '12.5'\r\n    Set:\r\n      controls: {mixture: 0}\r\n" +
		"      gear[1]/down: true\r\n\r\n  - when: >\r\n      getprop(\"/h\")\r\n      > 5\r\n    do: Pause\r\n",
	"list.json": `[{"at": 12.5, "set": {"/controls/mixture": 0, "/gear[1]/down": true}},
{"when": "getprop(\"/h\") > 5", "do": "pause"}]`,
	"tables.toml": `version = 1
[[event]]
at = 12.5
set = {"/controls/mixture" = 0, "/gear[1]/down" = true}
[[event]]
when = 'getprop("/h") > 5'
do = "pause"`,
	"list.xml": `<PropertyList><version>1</version>
<event><at>12.5</at><set><controls><mixture>0</mixture></controls><gear n="1"><down>true</down></gear></set></event>
<event><when>getprop("/h") &gt; 5</when><do>pause</do></event></PropertyList>`,
}

func TestEveryFormatGivesTheSameEvents(t *testing.T) {
	const want = "at 12.5 s, set /controls/mixture = 0, set /gear[1]/down = true\nwhen getprop(\"/h\") > 5, pause"
	for name, text := range spellings {
		events, err := parseScenario(name, []byte(text))
		if got := describe(events); err != nil || got != want {
			t.Errorf("%s gave %v:\n%s", name, err, got)
		}
	}
}

func TestAMistakeInAScenarioIsNamedWithItsLine(t *testing.T) {
	for second, want := range map[string]string{
		`{at: 1, sett: {/a: 1}}`:              `no key "sett"`,
		`{at: -1, do: pause}`:                 "out of the range",
		`{at: 1 min, do: pause}`:              "sim time in seconds",
		`{at: [1, 2], do: pause}`:             "at takes one value",
		`{at: 1, AT: 2, do: pause}`:           "at takes one value",
		`{at: 1}`:                             "needs set, expect or do",
		`{do: pause}`:                         "needs at, when or always",
		`{at: 1, when: "true", do: pause}`:    "not both",
		`{at: 1, always: "true"}`:             "always stands alone",
		`{at: 1, do: reset}`:                  "do takes pause or stop",
		`{at: 1, set: 5}`:                     "set takes paths",
		`{at: 1, set: {/a: }}`:                "set/a has no value",
		`{at: 1, set: {/gear[1]/down: 1}}`:    "quotes around a path with an index: '/gear[1]/down'",
		`pause`:                               "an event is keys with values",
		`{}`:                                  "an event is keys with values",
		`{always: 'getprop("/a") <'}`:         "unexpected token",
		`{always: 'getprop("/a") + 1'}`:       "expected bool",
		`{always: '/a < 1'}`:                  `getprop("/PATH")`,
		`{always: 'getprop(“/a”) < 1'}`:       "curly quotes",
		`{always: 'getprop("/a" + "b") < 1'}`: "one path, in quotes",
		`{always: 'getprop("/a b") < 1'}`:     "a b",
		`{always: 'altitude < 1'}`:            "unknown name altitude",
		`{always: 'now().Year() > 1'}`:        "now",
		`{always: 'time in 1..9999999'}`:      "range",
	} {
		_, err := parseScenario("s.yaml", []byte("- {at: 1, do: pause}\n- "+second))
		if err == nil || !strings.HasPrefix(err.Error(), "s.yaml:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, and not %q", second, err, want)
		}
	}
}

func TestAFileThatIsNoScenarioOfThisVersionIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "has no events",
		"sim: {model-hz: 120}":                `s.yaml:1: "sim" is unknown`,
		"event: [{every: 1}]\nversion: 2":     `s.yaml:2: the scenario has version "2"`,
		"- {always: 1}":                       "expected bool",
		strings.Repeat("- {at: 1}\n", 1000+1): fmt.Sprint("s.yaml:1001: over the limit of ", MaxEvents),
	} {
		if _, err := parseScenario("s.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, and not %q", text, err, want)
		}
	}
}

func FuzzScenario(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		events, err := parseScenario("s", []byte(text))
		if err == nil && describe(events) == "" {
			t.Error("a scenario without events was taken")
		}
	})
}
