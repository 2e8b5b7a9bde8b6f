package wiring

import (
	"context"
	"hash/crc32"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

// Identify names the member and its machine from the settings alone, so that outputs can be checked before it joins.
func Identify(_ context.Context, env *feature.Env) error {
	name := env.Tree.Get(GroupPath + "/name").String()
	_, portText, _ := net.SplitHostPort(env.Tree.Get(GroupAddress).String()) // Without an address there is no port.
	if port, _ := strconv.ParseUint(portText, 10, 16); name == "" && port != 0 {
		name = group.DefaultName(uint16(port))
	}
	env.UpdateStanding(func(s *feature.Standing) { s.Member, s.Machine = name, machineNumber() })
	return nil
}

// machineNumber is a hash of the host's name and, on Linux, of its boot ID, because cloned machines often share a name.
// It has at most nine digits, which a spreadsheet keeps.
func machineNumber() int64 {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return 1 + int64(crc32.ChecksumIEEE(append(boot, host...))%999_999_999)
}

// publishStanding gives frame records and the clock page the clock's state, and whether the session is its group's reference.
func publishStanding(env *feature.Env, clock servo.Status, reference bool) {
	env.UpdateStanding(func(s *feature.Standing) {
		// The bound must hold for every frame until it is renewed.
		s.Sync, s.ErrorBound = clock.State.String(), clock.BoundAfter(feature.PollPeriod)
		s.GrowthPPM, s.Reference = clock.GrowthPPM, reference
		s.Doubt = func() time.Duration { return servo.Doubt(clock.At, env.Clock.Read()) }
	})
}
