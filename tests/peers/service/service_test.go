//go:build peers && linux

// Package service_test starts fgtime as a service manager would on a machine whose
// network is not up yet: in a network namespace that has only loopback.
package service_test

import (
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

// The unit restarts fgtime after status 1, and never after status 2.
func TestAMissingNetworkIsNotBadUsage(t *testing.T) {
	commands := []string{
		"run --out udp://HOST:5500",
		"run --generic socket,out,10,HOST,5500,udp,timestamp",
		"run --multiplay out,10,HOST,5500",
		"run --multiplay in,10,HOST,5500",
		"run --telnet HOST:5500",
		"run --http HOST:5500",
		"run --participants HOST:5500",
		"run --serve-ntp HOST:5500",
		"get --telnet HOST:5500 /sim",
		"get --http HOST:5500 /sim",
	}
	for _, host := range []string{"192.0.2.1", "rig.invalid", "[fe80::1%eth7]"} {
		for _, command := range commands {
			command = strings.ReplaceAll(command, "HOST", host)
			p := rig.Run(t, "", strings.Fields(command)...)
			if status := p.Wait(); status != 1 || !strings.Contains(p.Stderr(), strings.Trim(host, "[]")) {
				t.Errorf("%s: status %d: %s", command, status, p.Stderr())
			}
		}
	}
}

func TestASessionRunsOnWhileItRetries(t *testing.T) {
	for _, flags := range []string{
		"--ntp HOST --sync-wait-sec 0.1",
		"--generic socket,out,10,HOST,5500,tcp,timestamp",
	} {
		for _, host := range []string{"192.0.2.1", "rig.invalid"} {
			command := "run --frames 5 " + strings.ReplaceAll(flags, "HOST", host)
			if p := rig.Run(t, "", strings.Fields(command)...); p.Wait() != 0 {
				t.Errorf("%s: status %d: %s", command, p.Wait(), p.Stderr())
			}
		}
	}
}

func TestAMalformedAddressIsBadUsage(t *testing.T) {
	for _, command := range []string{"run --out udp://192.0.2.1", "run --telnet 192.0.2.1:99999"} {
		if status := rig.Run(t, "", strings.Fields(command)...).Wait(); status != 2 {
			t.Errorf("%s: status %d", command, status)
		}
	}
}
