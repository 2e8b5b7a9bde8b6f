package session_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

func TestARefusalNamesTheConfigsLine(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("taken", []byte("x"), 0o600))
	for _, c := range []struct {
		keys, want string
		checked    bool // whether Check finds it too
	}{
		{"stepped/wait-for: 1", "test.yaml:2: /sim/time/stepped/wait-for needs --participants", true},
		{"stepped/fast: true", "test.yaml:2: /sim/time/stepped/fast needs", true},
		{"stepped/end-after-steps: 1\n stepped/end-after-sec: 1", "test.yaml:2 and test.yaml:3: give /sim/time/", true},
		{"fmu/file: a.fmu\n policy/name: fixed", "test.yaml:2 and test.yaml:3: /sim/time/fmu/file, ", true},
		{"jsbsim/set: a=/b", "test.yaml:2: /sim/time/jsbsim/set, ", true},
		{"multiplay/follow: LEAD", "test.yaml:2: /sim/time/multiplay/follow needs --multiplay", true},
		{"group/address: 0\n game/timescale: 2", "test.yaml:3: /sim/time/game/timescale must be 1", true},
		{"group/wait-members: 2", "test.yaml:2: /sim/time/group/wait-members needs a group", true},
		{"sync/poll-sec: 0.001", "test.yaml:2: /sim/time/sync/poll-sec: a poll interval", true},
		{"record/out:\n - free\n - taken", "test.yaml:4: taken: file already exists", false},
		{"group/address: 0\n group/key-file: lost.key", "test.yaml:3: key file lost.key", false},
		{"generic/channel: file,out,60,-,lost", "test.yaml:2: /sim/time/generic/channel file,out,60,-,lost: no def",
			false},
	} {
		s := loaded(t, "sim/time:\n "+c.keys)
		_, found := s.Check()
		err := s.Start(t.Context(), session.Options{})
		if !errors.Is(err, session.ErrInput) || !strings.HasPrefix(err.Error(), c.want) || (found != nil) != c.checked {
			t.Errorf("%s: Start gives %v, and Check %v", c.keys, err, found)
		}
	}
}

func TestALateDeclarationWarnsOfTheValueThatItRefuses(t *testing.T) {
	s := loaded(t, "span: 3\nmass: heavy\nsim/speed-up: 2")
	span := props.Declare[float64](s.Tree(), props.Spec{Path: "/span", Access: props.Live})
	mass := props.Declare[float64](s.Tree(), props.Spec{Path: "/mass", Access: props.Live, Default: "9"})
	must(t, s.Tree().Set("/sim/speed-up", props.Of(3)))
	warnings, err := s.Check()
	const want = `[test.yaml:2: /mass: refused "heavy": not a finite number; it is "9"]`
	if err != nil || fmt.Sprint(warnings) != want || span.Get() != 3 || mass.Get() != 9 {
		t.Errorf("%q, %v, with a span of %v and a mass of %v", warnings, err, span.Get(), mass.Get())
	}
}

func TestCheckKnowsWhatAGroupNeeds(t *testing.T) {
	for keys, want := range map[string]string{
		"group/join: 192.0.2.1:7946": "test.yaml:1: a group beyond loopback, at 192.0.2.1:7946, needs a shared key",
		"group/discover: true":       "test.yaml:1: /sim/time/group/discover needs a shared key",
		"group/discover: true, group/key-file: elsewhere.key, stepped/fast: true": "<nil>",
	} {
		if _, err := loaded(t, "sim/time: {"+keys+"}").Check(); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", keys, err)
		}
	}
}

func TestARefusalKeepsTheFlagThatWasGiven(t *testing.T) {
	s := session.New()
	must(t, s.Load(load.Sources{
		File: "rig.yaml", Text: []byte("sim/time/stepped/wait-for: 2"),
		Flags: []load.Flag{{Name: "--wait-for", Path: "/sim/time/stepped/wait-for", Values: []string{"1"}}},
	}))
	if _, err := s.Check(); err == nil || !strings.HasPrefix(err.Error(), "--wait-for needs") {
		t.Error(err)
	}
}

// BenchmarkLargeConfig loads 190,000 keys that lie among the settings, beside
// json.Unmarshal of the same text in the same run.
func BenchmarkLargeConfig(b *testing.B) {
	keys := map[string]int{}
	for i := range 190_000 {
		keys[fmt.Sprint("key", i)] = i
	}
	text, _ := json.Marshal(map[string]any{"sim": keys})
	var baseline time.Duration
	b.ReportAllocs()
	for b.Loop() {
		if err := session.New().Load(load.Sources{File: "large.json", Text: text}); err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		start := time.Now()
		if err := json.Unmarshal(text, new(any)); err != nil {
			b.Fatal(err)
		}
		baseline += time.Since(start)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(baseline), "x-Unmarshal")
}
