package stepper

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/fgtime/fgtime/internal/feature"
)

// connections turns each word that is not TYPE:PATH=VALUE into a connection.
func connections(words string) []string {
	settings := strings.Fields(words)
	for i, word := range settings {
		if !strings.Contains(word, ":") {
			settings[i] = fmt.Sprintf("%sconnect[%d]=%s", Root, i, word)
		}
	}
	return settings
}

func TestAValuePassesAlongAChainBetweenTwoSteps(t *testing.T) {
	b := newBench(t, connections("/middle=/in /a=/middle double:/in=-1")...)
	a, reader := b.join(Role{Name: "a"}), b.join(Role{Name: "b"}, "in")
	for range 3 {
		b.Frame()
		settle(a, reader)
	}
	wantAll(t, "the inputs", reader.inputs, -1, 1, 2, 3)
	want(t, "the copy after the last step", b.Tree.Get("/in").Float(), 4)
}

func TestAWriteBetweenFramesReachesTheNextStep(t *testing.T) {
	b := newBench(t, connections("/stick=/in")...)
	reader := b.join(Role{Name: "b"}, "in")
	b.Frame()
	b.Set("/stick", "0.5")
	b.Frame()
	settle(reader)
	wantAll(t, "the inputs", reader.inputs, 0.5, 0.5)
}

func TestAConnectionWritesEachChangeToASetting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, connections("/lever=/sim/speed-up")...)
		after := func(path, value string) float64 {
			b.Set(path, value)
			b.frames(2)
			synctest.Wait()
			return b.Tree.Get("/sim/speed-up").Float()
		}
		want(t, "the speed", after("/lever", "3"), 3)
		want(t, "the speed after a write by hand", after("/sim/speed-up", "2"), 2)
		want(t, "the speed after junk", after("/lever", "fast"), 2)
		want(t, "a warning", strings.Contains(b.Logged(), "refuses a step's value"), true)
		want(t, "the end names the junk", strings.Contains(fmt.Sprint(b.close()), `"fast"`), true)
	})
}

func TestBadConnectionsAreRefused(t *testing.T) {
	for words, reason := range map[string]string{
		"/a=/c /b=/c":                      "--connect /b=/c: another connection writes /c",
		"/a=/b /b=/a":                      "go round in a circle",
		"/a=/a":                            "go round in a circle",
		"/a=/sim/time/elapsed-sec":         "/sim/time/elapsed-sec is read-only",
		"/a=/b double:/a=1.5 bool:/b=0":    "type double cannot be copied to a property of type bool",
		"/a=/b string:/a=x double:/b=0":    "type string cannot be copied",
		"/a=/b unspecified:/a=x bool:/b=0": "type string cannot be copied",
	} {
		_, err := start(t, connections(words)...)
		if !errors.Is(err, feature.ErrInput) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", words, err, reason)
		}
	}
	for _, text := range []string{"/a", "=/b", "/a=/b=/c"} {
		if _, err := start(t, Root+"connect="+text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}
