//go:build peers && linux

package sync_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// Each benchmark is one experiment in real time: run them with -benchtime 1x.

// percentile returns that share of the errors' sizes, in microseconds.
func percentile(errs []time.Duration, share float64) float64 {
	sizes := make([]float64, len(errs))
	for i, e := range errs {
		sizes[i] = float64(e.Abs()) / 1e3
	}
	slices.Sort(sizes)
	return sizes[int(share*float64(len(sizes)-1))]
}

// errorsSince returns the clock error at each frame from a moment on.
func errorsSince(since time.Time, sessions ...*syncrig.Session) (errs []time.Duration) {
	for _, s := range sessions {
		for _, f := range s.Frames() {
			if f.Host >= since.UnixNano() {
				errs = append(errs, f.Error())
			}
		}
	}
	return errs
}

// A field is sessions and chrony clients that follow the same server in the same way.
type field struct {
	sessions []*syncrig.Session
	args     [][]string // theirs
	chronies []*chrony
	// The errors that have been read from each kind.
	ours, theirs []time.Duration
}

// enter prepares one of each. A poll of 0 leaves both at their defaults, and 1 is once a second.
func (f *field) enter(b *testing.B, port string, poll int) {
	server := "127.0.0.1 port " + port
	if poll == 1 {
		server += " minpoll 0 maxpoll 0"
	}
	f.chronies = append(f.chronies, offlineChronyClient(b, nil, server))
	f.args = append(f.args, syncrig.Wrong("--ntp", port, "--ntp-poll-sec", strconv.Itoa(poll), "--throttle-hz", "4"))
}

// start lets every pair begin to ask.
func (f *field) start(b *testing.B) {
	for i, c := range f.chronies {
		c.ask("online")
		f.sessions = append(f.sessions, syncrig.Start(b, f.args[i]...))
	}
}

// read notes the present error of every clock.
func (f *field) read() {
	for i, s := range f.sessions {
		frames := s.Frames()
		f.ours, f.theirs = append(f.ours, frames[len(frames)-1].Error()), append(f.theirs, f.chronies[i].offset())
	}
}

func (f *field) report(b *testing.B, label string) {
	for _, s := range f.sessions {
		for _, frame := range s.Frames() {
			if frame.Bound > 0 && frame.Error().Abs() > frame.Bound {
				b.Errorf("an error of %v is outside the bound: %+v", frame.Error(), frame)
				break
			}
		}
	}
	ours, theirs := f.ours, f.theirs
	b.ReportMetric(percentile(ours, 0.5), label+"median-µs")
	b.ReportMetric(percentile(ours, 1), label+"worst-µs")
	b.ReportMetric(percentile(theirs, 0.5), label+"chrony-median-µs")
	b.ReportMetric(percentile(theirs, 1), label+"chrony-worst-µs")
	b.ReportMetric(percentile(ours, 0.5)/percentile(theirs, 0.5), label+"x-chrony")
}

func BenchmarkDefaultPollingAfter20s(b *testing.B) {
	startChrony(b, nil, 0, 0, chronyServer)
	var f field
	for range 5 {
		f.enter(b, "123", 0)
	}
	f.start(b)
	time.Sleep(20 * time.Second)
	f.read()
	f.report(b, "")
}

// relay passes questions to the local NTP port and back, each way after 10 ± 5 ms
// unless the packet is lost. It returns its own port.
func relay(b *testing.B, sleep func(time.Duration), loss float64) string {
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { front.Close() })
	survives := func() bool {
		sleep(5*time.Millisecond + rand.N(10*time.Millisecond))
		return rand.Float64() >= loss
	}
	pass := func(packet []byte, from netip.AddrPort) {
		back, err := net.Dial("udp", "127.0.0.1:123")
		if err != nil {
			return
		}
		defer back.Close()
		if !survives() || back.SetDeadline(time.Now().Add(time.Second)) != nil {
			return
		}
		_, _ = back.Write(packet) // Any failure is one more lost packet.
		if n, err := back.Read(packet); err == nil && survives() {
			_, _ = front.WriteToUDPAddrPort(packet[:n], from)
		}
	}
	go func() {
		for {
			packet := make([]byte, 128)
			n, from, err := front.ReadFromUDPAddrPort(packet)
			if err != nil {
				return
			}
			go pass(packet[:n], from)
		}
	}()
	return strconv.Itoa(front.LocalAddr().(*net.UDPAddr).Port)
}

// sleepExactly wakes within about 0.1 ms, where time.Sleep adds up to 1 ms.
func sleepExactly(d time.Duration) {
	left := syscall.NsecToTimespec(int64(d))
	for errors.Is(syscall.Nanosleep(&left, &left), syscall.EINTR) {
		continue
	}
}

// The quickest packets matter most to fgtime, so it is measured both with a sharp least delay and with a blurred one.
func BenchmarkJitterAfter60s(b *testing.B) {
	startChrony(b, nil, 0, 0, chronyServer)
	var sharp, blurred, lossy field
	for i := range 28 {
		sharp.enter(b, relay(b, sleepExactly, 0), 1)
		blurred.enter(b, relay(b, time.Sleep, 0), 1)
		if i%4 == 0 {
			lossy.enter(b, relay(b, time.Sleep, 0.2), 1)
		}
	}
	started := time.Now()
	sharp.start(b)
	blurred.start(b)
	lossy.start(b)
	// The readings are of clocks that are a minute old on average.
	time.Sleep(53*time.Second - time.Since(started)/2)
	for range 10 {
		time.Sleep(time.Second)
		sharp.read()
		blurred.read()
		lossy.read()
	}
	sharp.report(b, "")
	blurred.report(b, "blurred-")
	lossy.report(b, "lossy-")
	locked := 0.0
	for _, s := range lossy.sessions {
		if s.Do("get", "/sim/time/sync/state") == "locked" {
			locked++
		}
	}
	b.ReportMetric(100*locked/float64(len(lossy.sessions)), "lossy-locked-%")
}

// The clocks learn for 20 s, and then their sources are killed.
func BenchmarkHoldoverFor60s(b *testing.B) {
	server, reference := startChrony(b, nil, 0, 0, chronyServer), syncrig.Start(b, "--group", "0")
	member := syncrig.Start(b, syncrig.Wrong("--join", reference.Address("group"))...)
	var f field
	for range 15 {
		f.enter(b, "123", 1)
	}
	f.start(b)
	time.Sleep(20 * time.Second)
	kill(server.Process)
	kill(reference.Process)
	time.Sleep(time.Minute)
	f.read()
	f.report(b, "")
	b.ReportMetric(percentile(errorsSince(time.Now().Add(-time.Second), member), 0.5), "group-µs")
}

func BenchmarkMembers(b *testing.B) {
	for _, n := range []int{2, 8, 32} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			m := crowd(b, n)
			time.Sleep(10 * time.Second)
			since, cpu, packets := time.Now(), cpuTime(b, m[0].Process), received(b, m[0])
			time.Sleep(10 * time.Second)
			passed := time.Since(since).Seconds()
			b.ReportMetric(100*(cpuTime(b, m[0].Process)-cpu).Seconds()/passed, "reference-cpu-%")
			b.ReportMetric((received(b, m[0])-packets)/passed, "reference-packets/s")
			b.ReportMetric(percentile(errorsSince(since, m[1:]...), 0.99), "p99-µs")
		})
	}
}

// received counts a member's incoming packets. The group is a session's first link.
func received(b *testing.B, s *syncrig.Session) float64 {
	n, err := strconv.ParseFloat(s.Do("get", "/sim/time/links/link/received"), 64)
	if err != nil {
		b.Fatal(err)
	}
	return n
}

func cpuTime(b *testing.B, p *rig.Process) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err != nil {
		b.Fatal(err)
	}
	var user, system time.Duration
	if _, err := fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system); err != nil {
		b.Fatal(err)
	}
	return (user + system) * 10 * time.Millisecond
}
