//go:build unix

package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// split starts a member that shares the tank, and an instructor's that has no model.
func split(t *testing.T, modelFlags []string, deskFlags ...string) (model, desk *bench) {
	t.Helper()
	model = withTank(t, append(strings.Fields("--group 0 --member-name model --wait-members 2 --share /tank"), modelFlags...)...)
	return model, member(t, append([]string{"--member-name", "desk", "--join", model.Address("group")}, deskFlags...)...)
}

func (b *bench) refuses(command, want string) {
	b.t.Helper()
	args := strings.Fields(command)
	if p := b.Try(args[0], args[1:]...); p.Wait() != 2 || !strings.Contains(p.Stderr(), want) {
		b.t.Errorf("%s gave %d: %s", command, p.Wait(), p.Stderr())
	}
}

func TestAScenarioFliesAnotherMembersModel(t *testing.T) {
	for name, flags := range map[string][]string{"real time": nil, "flat out": {"--fast"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model, desk := split(t, flags, "--scenario", rig.File(t, "s.yaml", flight))
			fly(model, desk, 0)
			desk.Do("reset")
			desk.Do("resume")
			fly(model, desk, 1)
			desk.Do("stop")
			model.ends(0)
			desk.ends(0, "no check has failed")
		})
	}
}

func TestSetAtGoesToTheOwnerAndIsRewoundAndReplayed(t *testing.T) {
	t.Parallel()
	log, table := filepath.Join(t.TempDir(), "{member}.cbor"), rig.File(t, "in.csv", "time,/tank/in\n0,1")
	model, desk := split(t, []string{"--log-inputs", log, "--prop", "/sim/freeze/clock=true"}, "--log-inputs", log, "--inputs", table)
	desk.Do("wait", "--ready")
	desk.Do("resume", "--until", "0.1")
	model.stands("run 0 step 10 level 10")
	desk.Do("set", "--at", "0.25", "/tank/extra", "100")
	desk.refuses("set --at 0.05 /tank/extra 1", "its owner, model, says: sim time is at 0.100 s")
	desk.refuses("set --at 1 /tank/level 1", "a model works it out")
	desk.refuses("set --at 1 /tank/in 1", "also a column")
	desk.refuses("set --at 1 /elsewhere 1", "no member shares it")
	desk.Do("resume", "--until", "0.3")
	model.stands("run 0 step 30 level 530")
	desk.Do("rewind", "0.02")
	model.stands("run 1 step 28 level 328")
	desk.Do("set", "/tank/extra", "1000")
	desk.Do("step", "2")
	model.stands("run 1 step 30 level 2330")
	desk.Do("stop")
	model.ends(0)
	desk.ends(0)

	model, desk = split(t, []string{"--replay", log, "--fast"}, "--replay", log, "--inputs", table)
	model.ends(0, "the replay has the same results")
	desk.ends(0)
	if got := model.tank.state(); got != "run 1 step 30 level 2330" {
		t.Error(got)
	}
}

func TestAnotherMembersSignalsAreCheckedAsOnesOwn(t *testing.T) {
	for event, want := range map[string]string{
		`{at: 9, set: {/tank/inn: 1}}`:                      "/tank/inn is unknown",
		`{when: 'getprop("/tank/levell") > 1', do: pause}`:  "/tank/levell is unknown",
		`{at: 9, set: {/tank/level: 1}}`:                    "/tank/level cannot be set, because a model works it out",
		`{at: 9, set: {/tank/copy: 1}}`:                     "/tank/copy cannot be set, because a connection writes it",
		`{always: 'getprop("/not/shared/by/anyone") < 99'}`: "another member must give it to --share",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, desk := split(t, []string{"--connect", "/tank/level=/tank/copy"}, "--scenario", rig.File(t, "s.yaml", "- "+event))
			desk.ends(2, want)
		})
	}
}

// Sim time runs on past a pause by when, and far if it runs flat out.
const pauseAt500 = `
- {at: 0, set: {/tank/in: 1}}
- {when: 'getprop("/tank/level") >= 500', do: pause}
`

func TestARewindCountsFromWhereTheModelsStand(t *testing.T) {
	for _, inGroup := range []bool{false, true} {
		t.Run(map[bool]string{false: "alone", true: "in a group"}[inGroup], func(t *testing.T) {
			t.Parallel()
			var model, desk *bench
			if file := rig.File(t, "s.yaml", pauseAt500); inGroup {
				model, desk = split(t, []string{"--prop", "/sim/speed-up=20"}, "--scenario", file)
			} else {
				model = withTank(t, "--fast", "--scenario", file)
				desk = model
			}
			model.stands("run 0 step 500 level 500")
			desk.refuses("rewind --to 5.01", "this run reaches from 0.000 s to 5.000 s")
			desk.Do("rewind", "0.1")
			model.stands("run 1 step 490 level 490")
			desk.Do("resume")
			model.stands("run 1 step 500 level 500")
			model.Signal(os.Interrupt)
			model.ends(0)
		})
	}
}

func TestAScenarioStopsAnotherMemberOnItsStep(t *testing.T) {
	t.Parallel()
	model, desk := split(t, []string{"--fast"}, "--scenario", rig.File(t, "s.yaml", strings.Replace(pauseAt500, "pause", "stop", 1)))
	model.ends(0)
	desk.ends(0)
	if got := model.tank.state(); got != "run 0 step 500 level 500" {
		t.Error(got)
	}
}
