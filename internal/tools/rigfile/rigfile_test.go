package rigfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

const sample = `version: 1
model-hz: 240
key-file: rig.key
record: [/a]
throttle-hz: 60
members:
  model:
    participants: 5600
    record: [/b, /c]
    prop: {/sim/freeze/clock: true}
    programs:
      pilot: {command: [python3, "{member}.py", 007], clock: machine}
  left:
    throttle-hz: 30
    duration: 5s
`

func mustParse(t *testing.T, text string) *Rig {
	t.Helper()
	r, err := parse("rig.yaml", []byte(text), session.New().Tree())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// expect loads a plan, and compares properties with PATH=VALUE.
func expect(t *testing.T, plan Plan, want ...string) {
	t.Helper()
	s := session.New()
	if err := s.Load(plan.Sources); err != nil {
		t.Fatal(err)
	}
	for _, pair := range want {
		path, value, _ := strings.Cut(pair, "=")
		full, _ := props.Resolve("/sim/time", path)
		if got := s.Tree().Get(full).String(); got != value {
			t.Errorf("%s of %s is %q, not %q", path, plan.Name, got, value)
		}
	}
}

func planOf(t *testing.T, r *Rig, index int, flags ...load.Flag) Plan {
	t.Helper()
	plan, err := r.Member(index, load.Sources{Flags: flags})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestAMemberGetsTheTopAndItsOwn(t *testing.T) {
	r := mustParse(t, sample)
	expect(t, planOf(t, r, 0), "/sim/model-hz=240", "group/name=model", "group/discover=true", "group/roster[1]=left",
		"record/property=/a", "record/property[2]=/c", "/sim/freeze/clock=true", "/sim/frame-rate-throttle-hz=60",
		"programs/pilot/command[1]=model.py", "programs/pilot/command[2]=007", "programs/pilot/clock=machine")
	left := planOf(t, r, 1, load.Flag{Name: "--out", Path: "/sim/time/record/out", Values: []string{"t.jsonl"}})
	here, _ := filepath.Abs("t.jsonl")
	expect(t, left, "/sim/frame-rate-throttle-hz=30", "record/property[1]=", "programs/pilot/command=", "record/out="+here)
	if option := left.Options["duration"]; option.Name != "rig.yaml:15" || option.Values[0] != "5s" {
		t.Errorf("the duration is %v", option)
	}
}

func TestANewFlagIsAKeyAndAScriptGoesToTheModels(t *testing.T) {
	tree := props.New()
	props.Declare[string](tree, props.Spec{Path: "/script", Access: props.Startup, Flag: "scenario"})
	props.Declare[string](tree, props.Spec{Path: "/model", Access: props.Startup, Flag: "fmu"})
	r, err := parse("rig.yaml", []byte("scenario: s.yaml\nmembers: {left: , plant: {fmu: p.fmu}}"), tree)
	if err != nil {
		t.Fatal(err)
	}
	if has(r.entriesOf(0), "scenario") || !has(r.entriesOf(1), "scenario") {
		t.Errorf("left has %v, and plant %v", r.entriesOf(0), r.entriesOf(1))
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	bomb := "members:\n  a: &a {record: [" + strings.Repeat("/x,", 500) + "]}\n"
	for i := range 60 {
		bomb += fmt.Sprintf("  m%d: *a\n", i)
	}
	for text, want := range map[string]string{
		"":                                            "rig.yaml is empty",
		"model-hz: 1":                                 "lists no members",
		"\nmodell-hz: 1":                              `rig.yaml:2: unknown key "modell-hz"; did you mean model-hz?`,
		"member: {a: }":                               "did you mean members?",
		"members:\n  a:\n    throttle: 1":             `rig.yaml:3: unknown key "throttle"; did you mean throttle-hz?`,
		"new-key: 1\nversion: 2":                      "rig.yaml:2: this fgtime reads rig files of version 1",
		"http: 1\nHTTP: 2":                            "rig.yaml:2: HTTP is given twice, first on line 1",
		"members:\n  a:\n  A:":                        "rig.yaml:3: A is given twice",
		"members:\n  a:\n  http: 8080":                "rig.yaml:3: http stands where a member's name should",
		"members: [a, b]":                             "rig.yaml:1: expected keys with values",
		"members: {a/b: }":                            "no name for a member",
		"members: {a: {sim-sec: 5}}":                  "sim-sec is the whole rig's",
		"members: {a: {member-name: b}}":              "follows from the list of members",
		"http: [1, 2]":                                "takes one value",
		"http:":                                       "http has no value",
		"out: {member}.csv":                           "needs quotes",
		"programs: {a: {comand: x}}":                  "did you mean command?",
		"programs: {a: }":                             "needs a command",
		"members: &m {<<: *m}":                        "goes through more than",
		"members: {a: , b: }":                         "run 'fgtime keygen rig.key'",
		"members: {a: }\nmodel-hz: fast":              "rig.yaml:2: /sim/model-hz: refused",
		"members: {a: }\nconnect:\n- /a=/b\n- /c":     "rig.yaml:4: ",
		"members: {a: }\nprograms: {p: {clock: sun}}": "rig.yaml:2: /sim/time/programs/p/clock: refused",
		bomb: "over the limit",
	} {
		r, err := parse("rig.yaml", []byte(text), session.New().Tree())
		var plan Plan
		if err == nil {
			plan, err = r.Member(0, load.Sources{})
		}
		if err == nil {
			err = session.New().Load(plan.Sources)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, not %q", text, err, want)
		}
	}
}

func TestTheChecksumFollowsTheMeaning(t *testing.T) {
	sum := mustParse(t, sample).Checksum()
	for _, edit := range [][2]string{
		{"\n", " # a note\n\n"}, {"model-hz: 240", "Model_Hz: 240.0"}, {"version: 1\n", ""}, {"clock: true", "clock: yes"},
		{"[/a]", "/a"}, {"throttle-hz: 60\nmembers:\n  model:\n", "members:\n  model:\n    throttle-hz: 60\n"},
		{"{/sim/freeze/clock: true}", "[sim/freeze/clock=1]"}, {"duration: 5s", "<<: {duration: 5s, throttle-hz: 1}"},
	} {
		if mustParse(t, strings.ReplaceAll(sample, edit[0], edit[1])).Checksum() != sum {
			t.Errorf("%q in place of %q counts as a difference", edit[1], edit[0])
		}
	}
	for _, edit := range [][2]string{{"240", "120"}, {"left", "right"}, {"007", "7"}, {"/b, /c", "/c, /b"}, {"5s", "6s"}} {
		if mustParse(t, strings.ReplaceAll(sample, edit[0], edit[1])).Checksum() == sum {
			t.Errorf("%q in place of %q goes unnoticed", edit[1], edit[0])
		}
	}
}

func TestARehearsalStaysOnLoopbackAndMovesServersApart(t *testing.T) {
	r := mustParse(t, `{key-file: k, http: "0.0.0.0:8080", join: ["10.0.0.1:7946", "10.0.0.2:7946"], out: "{member}.csv",
		members: {a: {group: "10.0.0.1:7946"}, b: {telnet: "10.0.0.2:5401"}}}`)
	plans, err := r.Rehearsal(load.Sources{}, "127.0.0.1:9").Plans()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, plans[0], "http/address=127.0.0.1:8080", "group/address=127.0.0.1:0", "group/key-file=", "group/discover=false")
	expect(t, plans[1], "http/address=127.0.0.1:0", "group/join=127.0.0.1:9", "group/join[1]=",
		"telnet/address=127.0.0.1:5401", "record/out=b.csv")
}

func TestARehearsalNamesWhatTwoMembersWouldShare(t *testing.T) {
	for line, want := range map[string]string{
		"out: t-{time}.csv":  "rig.yaml:1: on one machine, a and b cannot both use the file t-{time}.csv: put {member}",
		"out-steps: '-'":     "cannot both use stdout",
		"state: s.json":      "the file s.json",
		"participants: 5600": "the participants address 127.0.0.1:5600",
		"config: jsbsim":     "the jsbsim address",
	} {
		_, err := mustParse(t, line+"\nmembers: {a: , b: }").Rehearsal(load.Sources{}, "").Plans()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", line, err)
		}
	}
}

func TestTheHostsNameChoosesTheMember(t *testing.T) {
	host, _ := os.Hostname()
	starter := mustParse(t, string(Starter(host))+"  another-machine:\n")
	if i, err := starter.Find(""); i != 0 || err != nil {
		t.Errorf("it finds %d, %v", i, err)
	}
	if _, err := mustParse(t, "members: {not-here: , nor-here: }").Find(""); err == nil || !strings.Contains(err.Error(), "--all") {
		t.Errorf("without a match it says %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(string(Starter("desk")))
	f.Add("a: &a {<<: [*a]}\nmembers: *a")
	tree := session.New().Tree()
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parse("rig.yaml", []byte(text), tree)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "rig.yaml") {
				t.Errorf("the error has no place: %v", err)
			}
			return
		}
		for i := range r.members {
			if plan, err := r.Member(i, load.Sources{}); err == nil {
				plan.Sources.Files = nil // They would be this machine's.
				_, _ = load.Read(tree, plan.Sources)
			}
		}
		if commented, err := parse("other.yaml", []byte("# a note\n"+text), tree); err == nil && commented.Checksum() != r.Checksum() {
			t.Error("a comment changes the checksum")
		}
	})
}
