//go:build peers && linux

package sync_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/fgtime/fgtime/tests/syncrig"
)

// aModel gives a session a model that answers every step.
var aModel = []string{"--participants", "5600", "--wait-for", "1", "--", "python3", "-c", `
import socket
line = socket.create_connection(("127.0.0.1", 5600)).makefile("rw")
print("join 1 name=plant set=/plant/step", file=line, flush=True)
while (words := line.readline().split()) and words[0] != "end":
    if words[0] == "step":
        print("done", words[1], words[1], file=line, flush=True)
`}

func TestAViewThatWasCutOffTakesThePausedRigsTime(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	fdm := l.machines[0].Start(t, slices.Concat([]string{"--group", "0.0.0.0:7946", "--key-file", l.key, "--member-name", "0"}, aModel)...)
	fdm.Next()
	views := []*syncrig.Session{l.member(1), l.member(2)}
	syncrig.AwaitGroup(3, "0", fdm, views[0], views[1])

	// The views are the larger side, and are given the last command.
	l.plug(1, 1, 2)
	syncrig.AwaitGroup(1, "0", fdm)
	fdm.Do("pause")
	held := fdm.Await("the pause", isPaused).Sim
	awaitValue(t, views[0], "/sim/time/control/lost", "0")
	views[0].Do("resume", "--without", "0")
	views[1].Await("the views running on", func(f frame) bool { return f.Sim > held+1 })

	l.plug(0, 1, 2)
	for _, view := range views {
		view.Await("the rig's time", func(f frame) bool { return f.Paused && f.Sim == held })
		view.ExpectSmooth()
	}
	if f := fdm.Next(); !f.Paused || f.Sim != held {
		t.Errorf("the model's member went from %v to %+v", held, f)
	}
	expectNoJump(t, fdm)
}

func TestAPausedSpareThatBootedFirstYieldsToAFlyingRig(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	l.plug(1, 0)
	start := func(i int, args ...string) *syncrig.Session {
		s := l.machines[i].Start(t, append(args, "--group", hostOf(i)+":7946", "--key-file", l.key, "--member-name", strconv.Itoa(i),
			"--join", hostOf(0)+":7946", "--join", hostOf(1)+":7946")...)
		s.Next()
		return s
	}
	spare := start(0, "--prop", "/sim/freeze/clock=true", "--clock-error-ms", "3000")
	flying := []*syncrig.Session{start(1), start(2)}
	syncrig.AwaitGroup(2, "1", flying...)
	flying[0].Do("reset")
	flying[0].Do("date", "1969-07-20T20:17:00Z")

	l.plug(0, 0)
	spare.Await("the rig's run", func(f frame) bool { return f.Run == 1 && !f.Paused })
	spare.AwaitError(0)
	awaitValue(t, spare, "/sim/time/gmt", "1969-07-20")
	syncrig.AwaitConvergence(flying[0], flying[1], spare)
	expectNoJump(t, flying...)
}
