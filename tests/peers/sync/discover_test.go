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
func (l *lan) discoverer(i int, key string, args ...string) *syncrig.Session {
	return l.machines[i].Start(l.t, append(args, "--discover", "--key-file", key, "--member-name", strconv.Itoa(i),
		"--clock-error-ms", strconv.Itoa(3000*i))...)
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

func TestMachinesFindEachOtherBehindStatefulFirewalls(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 2)
	var m []*syncrig.Session
	for i, machine := range l.machines {
		// These are the openings that docs/sync.md asks for.
		run(t, machine, "nft", `table inet wall { chain in { type filter hook input priority 0; policy drop;
			iifname lo accept; ct state established,related accept; udp dport { 5353, 7946 } accept; tcp dport 7946 accept; }; }`)
		m = append(m, l.discoverer(i, l.key, "--group", "0.0.0.0:7946"))
		m[i].AwaitError(0)
	}
	syncrig.AwaitGroup(2, "0", m...)
	expectNoJump(t, m...)
}

func TestTheRightOneOfAnInterfacesAddressesIsUsed(t *testing.T) {
	t.Parallel()
	for name, bound := range map[string]bool{"on any address": false, "on the second address": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLAN(t, 2)
			var m []*syncrig.Session
			for i, machine := range l.machines {
				// The first address is on a subnet to which the other machine has no route.
				ip(t, machine, "address flush dev eth0")
				ip(t, machine, fmt.Sprintf("address add 192.168.%d.1/24 dev eth0", i))
				ip(t, machine, "address add "+hostOf(i)+"/24 dev eth0")
				run(t, machine, "nft", "table ip strict { chain in { type filter hook prerouting priority 0; "+
					"iifname eth0 fib saddr type != local fib saddr oif missing drop; }; }")
				var args []string
				if bound {
					args = []string{"--group", hostOf(i) + ":0"}
				}
				m = append(m, l.discoverer(i, l.key, args...))
				m[i].AwaitError(0)
			}
			syncrig.AwaitGroup(2, "0", m...)
			expectNoJump(t, m...)
		})
	}
}
