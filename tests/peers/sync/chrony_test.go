//go:build peers && linux

package sync_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func chronyProgram(path string) string {
	if root := os.Getenv("CHRONY_ROOT"); root != "" {
		return filepath.Join(root, path)
	}
	return filepath.Base(path)
}

// chronyd returns its command line. Both -x and the dropped capability keep it from setting the system clock.
func chronyd(args ...string) []string {
	program := chronyProgram("usr/sbin/chronyd")
	return append([]string{"setpriv", "--bounding-set", "-sys_time", program, "-x", "-u", "root"}, args...)
}

type chrony struct {
	*rig.Process
	t      testing.TB
	socket string
}

// startChrony runs chronyd with a clock that is ahead by offset, and fast by ppm.
func startChrony(t testing.TB, on syncrig.Machine, offset time.Duration, ppm float64, config string) *chrony {
	drift := rig.File(t, "drift", fmt.Sprintf("%g 1000\n", -ppm))
	dir := filepath.Dir(drift)
	if err := os.Chmod(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	c := &chrony{t: t, socket: filepath.Join(dir, "s")}
	config += fmt.Sprintf("\ncmdport 0\nbindcmdaddress %s\npidfile %s/pid\ndriftfile %s\n", c.socket, dir, drift)
	c.Process = rig.StartCommand(t, on.Command(chronyd("-d", "-f", rig.File(t, "chrony.conf", config))...))
	c.AwaitLog("read from")
	rig.Eventually(t, "chrony's socket", func() bool {
		_, err := os.Stat(c.socket)
		return err == nil
	})
	c.ask("doffset", fmt.Sprint(-offset.Seconds()))
	return c
}

func (c *chrony) ask(args ...string) string {
	return run(c.t, nil, append([]string{chronyProgram("usr/bin/chronyc"), "-n", "-c", "-h", c.socket}, args...)...)
}

// offset returns chrony's clock minus the truth.
func (c *chrony) offset() time.Duration {
	seconds, err := strconv.ParseFloat(strings.Split(c.ask("tracking"), ",")[4], 64)
	if err != nil {
		c.t.Fatal(err)
	}
	return time.Duration(seconds * 1e9)
}

const chronyServer = "port 123\nallow all\nlocal stratum 1"

// chronyClient starts 250 ms and 100 ppm wrong.
func chronyClient(t testing.TB, on syncrig.Machine, server string) *chrony {
	c := offlineChronyClient(t, on, server)
	c.ask("online")
	return c
}

func offlineChronyClient(t testing.TB, on syncrig.Machine, server string) *chrony {
	c := startChrony(t, on, 250*time.Millisecond, 100, "port 0\nserver "+server+" iburst offline")
	if off := c.offset(); (off - 250*time.Millisecond).Abs() > 10*time.Millisecond {
		t.Fatalf("chrony starts %v wrong", off)
	}
	return c
}

func TestSessionFollowsChrony(t *testing.T) {
	t.Parallel()
	machine, _ := syncrig.NewMachine(t)
	server := startChrony(t, machine, -3*time.Second, -50, chronyServer)
	s := machine.Start(t, syncrig.Wrong("--ntp", "127.0.0.1")...)
	s.AwaitStatus("chrony's frequency", func(s syncrig.Status) bool {
		return s.Sync.State == "locked" && math.Abs(s.Sync.Frequency+150) < 10
	})
	s.Await("chrony's time", func(f frame) bool { return (f.Error() - server.offset()).Abs() < 200*time.Microsecond })
	s.ExpectSmooth()
	out := run(t, machine, rig.Binary(t), "check", "127.0.0.1")
	if !regexp.MustCompile(`is (2999|30\d\d)\.\d+ ms ahead`).MatchString(out) {
		t.Errorf("check says:\n%s", out)
	}
}

func TestUnsynchronisedChronyIsRefused(t *testing.T) {
	t.Parallel()
	machine, _ := syncrig.NewMachine(t)
	startChrony(t, machine, time.Second, 0, "port 123\nallow all")
	s := machine.Start(t, "--ntp", "127.0.0.1", "--sync-wait-sec", "1")
	s.AwaitLog("not synchronised")
	s.AwaitError(0)
}

func TestChronyAcceptsTheServedClock(t *testing.T) {
	t.Parallel()
	machine, _ := syncrig.NewMachine(t)
	machine.Start(t, "--group", "7946", "--serve-ntp", "123", "--clock-error-ms", "-1500").Next()
	machine.Start(t, syncrig.Wrong("--join", "7946", "--serve-ntp", "124")...).Next()
	for _, port := range []string{"123", "124"} {
		c := chronyClient(t, machine, "127.0.0.1 minpoll -2 maxpoll -2 port "+port)
		c.AwaitLog("Selected source")
		rig.Eventually(t, "chrony to take the group's time", func() bool {
			return (c.offset() + 1500*time.Millisecond).Abs() < 200*time.Microsecond
		})
	}
}

func TestEveryAddressOfAMachineServesTime(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 2)
	// Routing prefers each machine's first address, and the newest in IPv6.
	for _, address := range []string{hostOf(50) + "/24", "fd00::50/64 nodad", "fd00::1/64 nodad"} {
		ip(t, l.machines[0], "address add "+address+" dev eth0")
	}
	ip(t, l.machines[1], "address add fd00::2/64 nodad dev eth0")
	l.machines[0].Start(t, "--serve-ntp", "0.0.0.0:123", "--clock-error-ms", "-1500", "--key-file", l.key,
		"--group", "0.0.0.0:7946", "--prop", "/sim/time/group/advertise="+hostOf(50)+":7946").Next()
	for _, server := range []string{hostOf(0), hostOf(50), "[fd00::1]", "[fd00::50]"} {
		l.machines[1].Start(t, "--ntp", server+":123", "--ntp-poll-sec", "0.25").AwaitError(-1500 * time.Millisecond)
	}
	l.machines[1].Start(t, "--join", hostOf(50)+":7946", "--key-file", l.key).AwaitError(-1500 * time.Millisecond)
}

func TestChronyObeysTheRateLimit(t *testing.T) {
	t.Parallel()
	machine, _ := syncrig.NewMachine(t)
	s := machine.Start(t, "--serve-ntp", "123", "--prop", "/sim/time/sync/serve-limit-hz=1")
	s.Next()
	chronyClient(t, machine, "127.0.0.1 minpoll -4 maxpoll -4").AwaitLog("KoD RATE")
	s.AwaitLog("link is losing records")
}

func TestAChronyThatFollowsTheSessionIsNotFollowedBack(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	source := startChrony(t, l.machines[0], 0, 0, chronyServer)
	s := l.machines[1].Start(t, "--serve-ntp", "0.0.0.0:123", "--ntp", hostOf(0), "--ntp", hostOf(2),
		"--ntp-poll-sec", "0.25", "--sync-wait-sec", "1")
	follower := startChrony(t, l.machines[2], 0, 0, "port 123\nallow all\nserver "+hostOf(1)+" minpoll -2 maxpoll -2")
	s.AwaitStatus("the loop", func(s syncrig.Status) bool {
		return len(s.Sync.Server) == 2 && strings.Contains(s.Sync.Server[1].Problem, "from this session")
	})
	if data := follower.ask("ntpdata"); !strings.Contains(data, ",0A4D0001,") {
		t.Errorf("chrony does not see %s as the session's reference ID: %s", hostOf(0), data)
	}
	kill(source.Process)
	s.AwaitStatus("holdover", func(s syncrig.Status) bool { return s.Sync.State == "holdover" })
}
