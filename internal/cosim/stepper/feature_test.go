package stepper

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
)

func TestSetUpsThatCannotWorkAreRefusedWithTheReason(t *testing.T) {
	for settings, reason := range map[string]string{
		clockprops.Policy + "=capped":                          "only the grid policy gives: the policy is capped",
		Root + "end-after-steps=1 " + Root + "end-after-sec=1": "not both",
	} {
		if _, err := start(t, strings.Fields(settings)...); !errors.Is(err, feature.ErrInput) ||
			!strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", settings, err, reason)
		}
	}
}

func TestSettingsThatNeedAProgram(t *testing.T) {
	alone := featuretest.Conducted(func(tree *props.Tree,
		sim *conductor.Conductor) feature.Start {
		return Declare(tree, sim).Start
	})
	for setting, reason := range map[string]string{"fast=true": "--fast needs", "wait-for=1": "--wait-for needs"} {
		if _, err := featuretest.Start(t, nil, []string{Root + setting}, alone); !errors.Is(err, feature.ErrInput) ||
			!strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", setting, err, reason)
		}
	}
	s, err := featuretest.Start(t, nil, nil, alone)
	want(t, "the error", err, nil)
	want(t, "fast is refused while running", s.Tree.Set(Root+"fast", props.Of(true)) != nil, true)
	s.Set(clockprops.ModelHz, "100") // A session that steps nothing is free to change.
}

func TestARunningStepperRefusesWhatWouldBreakIt(t *testing.T) {
	b := newBench(t)
	for path, value := range map[string]string{clockprops.ModelHz: "240", clockprops.Policy: "fixed"} {
		if b.Tree.Set(path, props.Untyped(value)) == nil {
			t.Errorf("%s=%s was accepted", path, value)
		}
	}
	b.Set(clockprops.ModelHz, "120") // As when a config file is read again.
	b.join(Role{Name: "a"})
	for reason, role := range map[string]Role{
		"the name a is taken":                {Name: "a"},
		"/sim/time/elapsed-sec is read-only": {Name: "c", Outputs: plainPorts(b.node("/sim/time/elapsed-sec"))},
	} {
		_, err := b.stepper.Add(role)
		want(t, "the error", fmt.Sprint(err), reason)
	}
}

func TestAProgramThatIsMissingOrFarBehindCountsInTheVerdict(t *testing.T) {
	b := newBench(t, Root+"late=go")
	model, _ := b.reserve(Role{Name: "model"}), b.join(Role{Name: "pilot"})
	b.frames(30)
	wantAll(t, "the findings", b.findings(), "model is not there to be stepped")
	model.come()
	for range 61 {
		b.Session.Frame()
		settle(model)
	}
	wantAll(t, "the findings", b.findings(), "pilot is 1.5 s behind sim time")
}
