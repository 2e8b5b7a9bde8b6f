//go:build peers && linux

// Package sync_test runs sessions against chrony, and as groups across network
// namespaces. It needs root, ip, nft, and chrony: on the PATH, or unpacked at CHRONY_ROOT.
package sync_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

func run(t testing.TB, on syncrig.Machine, args ...string) string {
	t.Helper()
	out, err := on.Command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

func ip(t testing.TB, on syncrig.Machine, line string) {
	t.Helper()
	run(t, on, strings.Fields("ip "+line)...)
}

// A lan is machines on a switch. The i-th has the address hostOf(i).
type lan struct {
	t        testing.TB
	hub      syncrig.Machine
	machines []syncrig.Machine
	key      string
}

func hostOf(i int) string { return fmt.Sprintf("10.77.0.%d", i+1) }

func newLAN(t testing.TB, n int) *lan {
	l := &lan{t: t, key: rig.File(t, "rig.key", rig.Run(t, "", "keygen").Stdout())}
	l.hub, _ = syncrig.NewMachine(t)
	for side := range 2 {
		ip(t, l.hub, fmt.Sprintf("link add side%d up type bridge", side))
	}
	for i := range n {
		machine, pid := syncrig.NewMachine(t)
		ip(t, l.hub, fmt.Sprintf("link add port%d up master side0 type veth peer name eth0 index 100 netns %s", i, pid))
		ip(t, machine, "address add "+hostOf(i)+"/24 dev eth0")
		ip(t, machine, "link set eth0 up")
		l.machines = append(l.machines, machine)
	}
	return l
}

// plug moves machines to side 0 or side 1, between which nothing passes.
func (l *lan) plug(side int, machines ...int) {
	for _, i := range machines {
		ip(l.t, l.hub, fmt.Sprintf("link set port%d master side%d", i, side))
	}
}

// drop makes a machine lose the incoming packets that match.
func (l *lan) drop(i int, match string) {
	run(l.t, l.machines[i], "nft", "add table inet faults; add chain inet faults in { type filter hook input priority 0; }; add rule inet faults in iifname eth0 "+match+" drop")
}

// member starts a session named after its machine, with a wrong clock if it joins the first.
func (l *lan) member(i int, args ...string) *syncrig.Session {
	args = append([]string{"--group", "0.0.0.0:7946", "--key-file", l.key, "--member-name", strconv.Itoa(i)}, args...)
	if i > 0 {
		args = syncrig.Wrong(append(args, "--join", hostOf(0)+":7946")...)
	}
	return l.machines[i].Start(l.t, args...)
}

// group starts a member on each machine, in order of seniority.
func (l *lan) group() (members []*syncrig.Session) {
	for i := range l.machines {
		members = append(members, l.member(i))
		members[i].AwaitError(0)
	}
	syncrig.AwaitGroup(len(members), "0", members...)
	return members
}

func kill(p *rig.Process) {
	p.Signal(os.Kill)
	p.Wait()
}
