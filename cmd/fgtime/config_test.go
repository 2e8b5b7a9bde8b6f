package main

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"
)

func TestConfigFilesLayerAndAreCheckedWithoutARun(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"rig.yaml":       "sim: {model-hz: 240, frame-rate-throttle-hz: 120}",
		"view.yaml":      "sim: {frame-rate-throttle-hz: 80}",
		"game.yaml":      "sim/time: {lockstep/players: 2, record/out: trace.jsonl}",
		"misplaced.yaml": "sim:\n  group: {address: 7946}",
		"alone.yaml":     "sim/time/stepped/wait-for: 1",
		"server.yaml":    "sim/time/stepped/address: 0",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"run --frames 1 --config rig.yaml --config view.yaml", "frame_hz=80 model_hz=240", 0},
		{"config --check doom rig.yaml game.yaml", "doom, rig.yaml, game.yaml: no errors or warnings", 0},
		{"config --check misplaced.yaml",
			"misplaced.yaml:2: /sim/group/address is not a setting; did you mean /sim/time/group/", 0},
		{"config --check alone.yaml", "alone.yaml:1: /sim/time/stepped/wait-for needs", exitUsage},
		{"config --check alone.yaml server.yaml", "no errors or warnings", 0},
		{"config --check rig.yaml lost.yaml", "lost.yaml: ", exitUsage},
		{"config --check", "at least 1", exitUsage},
		{"run --model-hz -3", "out of the range 1 to 10000 Hz", exitUsage},
		{"run --model-hz 0", "out of the range 1 to 10000 Hz", exitUsage},
		{"run --model-hz 1e9", "out of the range 1 to 10000 Hz", exitUsage},
	} {
		o := fgtime(t, "", strings.Fields(c.args)...)
		if o.status != c.status || !strings.Contains(o.stdout+o.stderr, c.want) {
			t.Errorf("%s: %+v", c.args, o)
		}
	}
	if _, err := os.Stat("trace.jsonl"); err == nil {
		t.Error("the check made an output")
	}
}

func TestASignalEndsTheWaitForAConfig(t *testing.T) {
	signalled, signal := context.WithCancel(t.Context())
	stuck := make(chan struct{})
	defer close(stuck)
	err := untilSignal(signalled, func() error {
		signal()
		<-stuck
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "interrupted") {
		t.Error(err)
	}
}

func TestSimulateLeavesTheStateFileAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	var out bytes.Buffer
	args := strings.Fields("simulate - --out trace --prop /sim/time/state/file=rig.state")
	status := execute(t.Context(), args, strings.NewReader("5\n5\n"), &out, &out)
	if _, err := os.Stat("rig.state"); status != 0 || err == nil ||
		!strings.Contains(out.String(), "neither restores") {
		t.Errorf("status %d, %v: %s", status, err, &out)
	}
}
