//go:build peers && linux

package sync_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// discoverer starts a session with no address, and a clock that is 3 s wrong for each machine before it.
func (l *lan) discoverer(i int, key string) *syncrig.Session {
	return l.machines[i].Start(l.t, "--discover", "--key-file", key, "--member-name", strconv.Itoa(i),
		"--clock-error-ms", strconv.Itoa(3000*i))
}

func awaitSize(size int, sessions ...*syncrig.Session) {
	for _, s := range sessions {
		s.AwaitStatus(fmt.Sprint(size, " members"), func(s syncrig.Status) bool { return s.Group.Size == size })
	}
}

func expectNoJump(t *testing.T, sessions ...*syncrig.Session) {
	t.Helper()
	for i, s := range sessions {
		if n := jumps(s); n != 0 {
			t.Errorf("session %d jumped its clock %d times", i, n)
		}
	}
}

func TestMachinesThatStartTogetherFindTheirOwnRig(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 5)
	// Each machine's first network leads nowhere, and has the same address, as a container bridge does.
	for _, machine := range l.machines {
		ip(t, machine, "link add dock0 index 50 up type veth peer name dock1 index 51")
		ip(t, machine, "link set dock1 up")
		ip(t, machine, "address add 172.17.0.1/16 dev dock0")
	}
	otherKey := rig.File(t, "other.key", rig.Run(t, "", "keygen").Stdout())
	var m []*syncrig.Session
	for i, key := range []string{l.key, l.key, l.key, otherKey, otherKey} {
		m = append(m, l.discoverer(i, key))
	}
	awaitSize(3, m[:3]...)
	awaitSize(2, m[3:]...)
	syncrig.AwaitAgreement(m[0], m[1:3]...)
	syncrig.ExpectAgreement(m[0], m[1:3]...)
	syncrig.ExpectAgreement(m[3], m[4])
	expectNoJump(t, m...)
}

func TestALaterMachineJoinsAndOneWhoseNetworkComesLateMerges(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	ip(t, l.machines[2], "address flush dev eth0")
	first := l.discoverer(0, l.key)
	first.Await("a second", func(f frame) bool { return f.Sim > 1 })
	second, offline := l.discoverer(1, l.key), l.discoverer(2, l.key)
	second.AwaitError(0)
	offline.AwaitError(6 * time.Second)
	ip(t, l.machines[2], "address add "+hostOf(2)+"/24 dev eth0")
	syncrig.AwaitGroup(3, "0", first, second, offline)
	offline.AwaitError(0)
	syncrig.AwaitConvergence(first, second, offline)
	expectNoJump(t, first, second)
}

func TestSessionsOfOneMachineFindEachOtherWithoutANetwork(t *testing.T) {
	t.Parallel()
	machine, _ := syncrig.NewMachine(t)
	key := rig.File(t, "rig.key", rig.Run(t, "", "keygen").Stdout())
	awaitSize(2, machine.Start(t, "--discover", "--key-file", key), machine.Start(t, "--discover", "--key-file", key))
}
