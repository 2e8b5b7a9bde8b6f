//go:build peers

package fmu_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func keyFlag(t *testing.T) string {
	t.Helper()
	key := filepath.Join(t.TempDir(), "rig.key")
	if p := rig.Run(t, "", "keygen", key); p.Wait() != 0 {
		t.Fatal(p.Stderr())
	}
	return "--key-file " + key
}

// This is the example of docs/sharing.md.
func TestFMUsOnTwoMembersEqualFMPyOnEveryMember(t *testing.T) {
	want, common := wantLoop(t, 2, 240, 1), keyFlag(t)+" --steps 240 --record /fmu/plant/y --record /fmu/pid/y"
	plant := start(t, "%s --group 0 --wait-members 3 --fmu plant=%s --share /fmu/plant --connect /fmu/pid/y=/fmu/plant/u",
		common, build(t, "Plant", 2))
	common += " --join " + plant.Address("group")
	pid := start(t, "%s --fmu pid=%s --share /fmu/pid --connect /fmu/plant/y=/fmu/pid/u --view /fmu/plant",
		common, build(t, "Pid", 3))
	for _, s := range []*session{start(t, "%s", common), plant, pid} {
		checkLoop(t, s.ends(0).allRows(240), want)
	}
}

func TestAnFMUThatNoMemberSharesIsNamed(t *testing.T) {
	const want = "/fmu/plnt/y: no member shares it, and it is in no FMU here: --fmu gives pid"
	key := keyFlag(t)
	join := func(ownersFlags, flags string) *session {
		owner := start(t, "%s --group 0 %s --fmu plant=%s --share /fmu/plant", key, ownersFlags, build(t, "Plant", 2))
		return start(t, "%s --join %s --fmu pid=%s %s", key, owner.Address("group"), build(t, "Pid", 3), flags)
	}
	for _, flags := range []string{"--connect /fmu/plnt/y=/fmu/pid/u", "--record /fmu/plnt/y"} {
		join("--wait-members 2", flags).ends(2, want)
	}
	// Without a count of members, its owner may be still to come.
	telnet := join("", "--telnet 0 --record /fmu/plnt/y").Address("telnet")
	rig.Eventually(t, "the verdict", func() bool {
		return strings.Contains(rig.Run(t, "", "status", "--telnet", telnet).Stdout(), want)
	})
}

func TestARewindRepeatsATableOfInputs(t *testing.T) {
	table := rig.File(t, "inputs.csv", "time,u\n0,1\n0.2,3\n0.4,-2\n0.8,5\n")
	flags := fmt.Sprintf("--fmu m=%s --inputs %s --record /fmu/m/u --record /fmu/m/y --fast", build(t, "Plant", 2), table)
	want := start(t, "%s --steps 120", flags).ends(0).allRows(120)
	s := start(t, "%s --telnet 0 --prop /sim/freeze/clock=true", flags)
	s.tell("resume", "--until", "0.9", "--wait")
	s.tell("rewind", "--to", "0.3")
	s.tell("resume", "--until", "1", "--wait")
	for i, r := range s.awaitRun(1, 120) {
		if r["/fmu/m/u"] != want[i]["/fmu/m/u"] || r["/fmu/m/y"] != want[i]["/fmu/m/y"] {
			t.Fatalf("got %v, want %v", r, want[i])
		}
	}
}
