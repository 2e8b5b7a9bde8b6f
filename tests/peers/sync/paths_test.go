//go:build peers && linux

package sync_test

import (
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// A path has a group's reference and a chrony server at one end, and their followers at the other.
type path struct {
	name, host string
	near, far  syncrig.Machine

	joiners  []*syncrig.Session
	started  []time.Time
	chronies map[string][]*chrony       // by mode
	errors   map[string][]time.Duration // theirs
}

// chronyModes gives the option of each of chrony's modes.
var chronyModes = map[string]string{"basic": "", "interleaved": "xleave"}

func newPaths(b *testing.B) []*path {
	alone, _ := syncrig.NewMachine(b)
	near, _ := syncrig.NewMachine(b)
	far, pid := syncrig.NewMachine(b)
	ip(b, near, "link add eth0 type veth peer name eth0 netns "+pid)
	for i, machine := range []syncrig.Machine{near, far} {
		ip(b, machine, "address add "+hostOf(i)+"/24 dev eth0")
		ip(b, machine, "link set eth0 up")
	}
	bridged := newLAN(b, 2).machines
	return []*path{
		{name: "loopback", host: "127.0.0.1", near: alone, far: alone},
		{name: "veth", host: hostOf(0), near: near, far: far},
		{name: "bridge", host: hostOf(0), near: bridged[0], far: bridged[1]},
	}
}

// start runs three followers of each kind, which all ask 4 times a second.
func (p *path) start(b *testing.B, key string) {
	p.near.Start(b, "--group", p.host+":7946", "--key-file", key, "--throttle-hz", "20").Next()
	startChrony(b, p.near, 0, 0, chronyServer)
	p.chronies, p.errors = map[string][]*chrony{}, map[string][]time.Duration{}
	for range 3 {
		for mode, option := range chronyModes {
			p.chronies[mode] = append(p.chronies[mode], chronyClient(b, p.far, p.host+" minpoll -2 maxpoll -2 "+option))
		}
		p.started = append(p.started, time.Now())
		joiner := p.far.Start(b, syncrig.Wrong("--join", p.host+":7946", "--key-file", key, "--throttle-hz", "20")...)
		joiner.Next()
		p.joiners = append(p.joiners, joiner)
	}
}

func (p *path) readChronies() {
	for mode, clients := range p.chronies {
		for _, c := range clients {
			p.errors[mode] = append(p.errors[mode], c.offset())
		}
	}
}

// slowestJoin returns the longest time from the start of a joiner's process until it stayed within a millisecond.
func (p *path) slowestJoin() (slowest time.Duration) {
	for i, s := range p.joiners {
		frames := s.Frames()
		within := frames[0].Host
		for _, f := range frames {
			if f.Error().Abs() > time.Millisecond {
				within = f.Host
			}
		}
		slowest = max(slowest, time.Unix(0, within).Sub(p.started[i]))
	}
	return slowest
}

func (p *path) report(b *testing.B, since time.Time) {
	ours := errorsSince(since, p.joiners...)
	b.ReportMetric(float64(p.slowestJoin())/1e6, p.name+"-ms-to-1ms")
	b.ReportMetric(percentile(ours, 0.5), p.name+"-median-µs")
	b.ReportMetric(percentile(ours, 0.99), p.name+"-p99-µs")
	var theirs []float64
	for mode, errs := range p.errors {
		theirs = append(theirs, percentile(errs, 0.99))
		b.ReportMetric(percentile(errs, 0.5), p.name+"-chrony-"+mode+"-median-µs")
		b.ReportMetric(percentile(errs, 0.99), p.name+"-chrony-"+mode+"-p99-µs")
	}
	b.ReportMetric(percentile(ours, 0.99)/slices.Min(theirs), p.name+"-x-chrony")
}

// BenchmarkGroup takes the errors from 10 s to 30 s, and compares the p99 with that of chrony's better mode.
func BenchmarkGroup(b *testing.B) {
	key, paths := rig.File(b, "rig.key", rig.Run(b, "", "keygen").Stdout()), newPaths(b)
	for _, p := range paths {
		p.start(b, key)
	}
	time.Sleep(10 * time.Second)
	since := time.Now()
	for time.Since(since) < 20*time.Second {
		time.Sleep(300 * time.Millisecond)
		for _, p := range paths {
			p.readChronies()
		}
	}
	for _, p := range paths {
		p.report(b, since)
	}
}
