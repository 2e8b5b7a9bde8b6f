//go:build peers && linux

package sync_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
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
	chronies []*chrony
}

// enter adds one of each. A poll of 0 leaves both at their defaults, and 1 is once a second.
func (f *field) enter(b *testing.B, port string, poll int) {
	server := "127.0.0.1 port " + port
	if poll == 1 {
		server += " minpoll 0 maxpoll 0"
	}
	f.chronies = append(f.chronies, chronyClient(b, nil, server))
	f.sessions = append(f.sessions, syncrig.Start(b, syncrig.Wrong("--ntp", port, "--ntp-poll-sec", strconv.Itoa(poll), "--throttle-hz", "10")...))
}

// report compares the errors of the two, read once a second for that many.
func (f *field) report(b *testing.B, label string, seconds int) {
	var ours, theirs []time.Duration
	for i := range seconds {
		if i > 0 {
			time.Sleep(time.Second)
		}
		for i, s := range f.sessions {
			frames := s.Frames()
			ours, theirs = append(ours, frames[len(frames)-1].Error()), append(theirs, f.chronies[i].offset())
		}
	}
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
	time.Sleep(20 * time.Second)
	f.report(b, "", 1)
}

// relay passes questions to the local NTP port and back, each way after 10 ± 5 ms
// unless the packet is lost. It returns its own port.
func relay(b *testing.B, loss float64) string {
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { front.Close() })
	survives := func() bool {
		time.Sleep(5*time.Millisecond + rand.N(10*time.Millisecond))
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

func BenchmarkJitterAfter60s(b *testing.B) {
	startChrony(b, nil, 0, 0, chronyServer)
	var clean, lossy field
	for range 21 {
		clean.enter(b, relay(b, 0), 1)
	}
	for range 5 {
		lossy.enter(b, relay(b, 0.2), 1)
	}
	time.Sleep(57 * time.Second)
	clean.report(b, "", 5)
	lossy.report(b, "lossy-", 1)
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
	for range 5 {
		f.enter(b, "123", 1)
	}
	time.Sleep(20 * time.Second)
	kill(server.Process)
	kill(reference.Process)
	time.Sleep(time.Minute)
	f.report(b, "", 1)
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
