//go:build peers && linux

package jsbsim_test

import (
	"bytes"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/session"
)

// BenchmarkFast compares --fast with the least that can step JSBSim: blocking
// system calls in a loop. The two take turns, and each figure is a median.
//
//	go test -tags peers -run '^$' -bench Fast -benchtime 1x ./tests/peers/jsbsim
func BenchmarkFast(b *testing.B) {
	const rounds, steps = 5, 40_000
	var ours, bare, ratios []float64
	for b.Loop() {
		for range rounds {
			x, y := steps/throughSession(b, steps).Seconds(), steps/bareLoop(b, steps).Seconds()
			ours, bare, ratios = append(ours, x), append(bare, y), append(ratios, x/y)
		}
	}
	median := func(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "steps/s")
	b.ReportMetric(median(bare), "bare-steps/s")
	b.ReportMetric(median(ratios), "of-bare")
}

// throughSession times a whole run, from frame 0 to its last frame.
func throughSession(b *testing.B, steps int) time.Duration {
	p := prepare(b).launch()
	defer p.Signal(syscall.SIGKILL)
	s := session.New()
	for path, value := range map[string]string{"jsbsim/address": p.address, "stepped/fast": "true",
		"stepped/end-after-steps": strconv.Itoa(steps)} {
		check(b, s.Tree().Set("/sim/time/"+path, props.Untyped(value)))
	}
	check(b, s.Start(b.Context(), session.Options{}))
	var took time.Duration
	for f := range s.Frames(b.Context()) {
		took = time.Duration(f.GUI)
	}
	check(b, s.Close())
	if done := s.Tree().Get("/sim/time/jsbsim/steps").Int(); done != int64(steps) {
		b.Fatalf("JSBSim made %d steps", done)
	}
	return took
}

func bareLoop(b *testing.B, steps int) time.Duration {
	p := prepare(b).launch()
	defer p.Signal(syscall.SIGKILL)
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	check(b, err)
	defer syscall.Close(fd)
	check(b, syscall.Connect(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: p.port}))
	check(b, syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1))
	buf, prompt := make([]byte, 4096), []byte("JSBSim> ")
	exchange := func(command []byte) []byte {
		_, err := syscall.Write(fd, command)
		used := 0
		for err == nil && !bytes.HasSuffix(buf[:used], prompt) {
			n := 0
			if err = syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1); err == nil {
				n, err = syscall.Read(fd, buf[used:])
			}
			if err == nil && n == 0 {
				err = syscall.ECONNRESET
			}
			used += max(n, 0)
		}
		if err != nil {
			b.Fatal(err)
		}
		return buf[:used]
	}
	exchange(nil)
	exchange([]byte("resume\n"))
	var last []byte
	get, start := []byte("get simulation/frame\n"), time.Now()
	for range steps {
		last = exchange(get)
	}
	took := time.Since(start)
	if !bytes.Contains(last, []byte(" "+strconv.Itoa(steps+1))) {
		b.Fatalf("JSBSim ended with %q", last)
	}
	return took
}
