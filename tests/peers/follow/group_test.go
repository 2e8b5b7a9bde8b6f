//go:build peers && linux

package follow_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// twoViews launches a FlightGear on each of two machines. The rig's clock is 250 ms and 100 ppm from the
// clock that both would have by themselves, and the second member has to find that out.
func twoViews(t *testing.T) (machines [2]syncrig.Machine, members [2]*syncrig.Session, views [2]*view) {
	var pid string
	machines[0], _ = syncrig.NewMachine(t)
	machines[1], pid = syncrig.NewMachine(t)
	machines[0].Run(t, strings.Fields("ip link add eth0 type veth peer name eth0 index 100 netns "+pid)...)
	key := rig.File(t, "rig.key", rig.Run(t, "", "keygen").Stdout())
	for i, flags := range [][]string{syncrig.Wrong(), {"--join", "10.77.0.1:7946"}} {
		machines[i].Run(t, "sh", "-c", "ip address add 10.77.0."+strconv.Itoa(i+1)+"/24 dev eth0; ip link set eth0 up")
		views[i] = newView(t)
		members[i] = views[i].launch(machines[i], append(flags, "--group", "0.0.0.0:7946", "--key-file", key))
		members[i].Next()
	}
	for _, member := range members {
		awaitUp(t, member)
	}
	return machines, members, views
}

func TestTwoFlightGearsDrawTheRigsTicks(t *testing.T) {
	machines, members, views := twoViews(t)
	for i, machine := range machines {
		sockets := 0
		for line := range strings.Lines(machine.Run(t, "ss", "--no-header", "-tuanp")) {
			if strings.Contains(line, "pid="+strconv.Itoa(launchedPID(t, members[i]))+",") {
				sockets++
				if !strings.HasPrefix(strings.Fields(line)[4], "127.0.0.1:") {
					t.Errorf("FlightGear has a socket beyond loopback: %s", line)
				}
			}
		}
		if sockets == 0 {
			t.Error("FlightGear's sockets were not found")
		}
	}

	// The share is the benchmark's to measure. A busy machine takes the core away between a wake-up and its use.
	stall(t, launchedPID(t, members[1]))
	rig.Eventually(t, "both to draw the same ticks", func() bool {
		second := views[1].next(120)
		first := views[0].log()
		shared := 0
		for _, f := range second {
			if slices.ContainsFunc(first, func(g frame) bool { return math.Abs(g.steady-f.steady) < 1e-6 }) {
				shared++
			}
		}
		t.Logf("%d of 120 shared; %.1f %% on the rig's ticks", shared, percentOnTicks(second))
		return shared > 60 && percentOnTicks(second) > 90
	})

	// No frame can be ahead of the clock that FlightGear counts by, so that is not this machine's.
	views[1].await("a frame from this machine's future", func(f frame) bool {
		return math.Remainder(f.steady-float64(time.Now().UnixNano())/1e9, 86400) > 0.2
	})

	anchor := anchorOf(t, members[1], views[1])
	do(members[0], "speed 2; resume; wait; reset; wait; pause; step 7")
	levelAfter(t, members[1], views[1], anchor, "wait")
}
