//go:build peers && linux

package view_test

import (
	"math/rand/v2"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/tests/syncrig"
)

// A wire joins two machines, 10.77.0.1 and 10.77.0.2. It carries their packets itself, because many kernels lack netem.
type wire struct {
	machines [2]syncrig.Machine
	faults   atomic.Pointer[faults]
}

// faults act on each packet, in both directions. A packet is delayed by up to jitter, and may overtake another.
type faults struct {
	loss   float64
	jitter time.Duration
}

func newWire(t testing.TB) *wire {
	w := &wire{}
	w.faults.Store(&faults{})
	var ends [2]*os.File
	for i := range ends {
		var pid string
		w.machines[i], pid = syncrig.NewMachine(t)
		ends[i] = openTunnel(t, "wire0")
		syncrig.Machine(nil).Run(t, "ip", "link", "set", "wire0", "netns", pid)
		w.machines[i].Run(t, "sh", "-c", "ip address add 10.77.0."+strconv.Itoa(i+1)+"/24 dev wire0; ip link set wire0 up")
	}
	go w.carry(ends[0], ends[1], rand.New(rand.NewPCG(1, 0)))
	go w.carry(ends[1], ends[0], rand.New(rand.NewPCG(2, 0)))
	return w
}

func openTunnel(t testing.TB, name string) *os.File {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	check(t, err)
	request, err := unix.NewIfreq(name)
	check(t, err)
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	check(t, unix.IoctlIfreq(fd, unix.TUNSETIFF, request))
	tunnel := os.NewFile(uintptr(fd), name)
	t.Cleanup(func() { tunnel.Close() })
	return tunnel
}

func (w *wire) carry(from, to *os.File, random *rand.Rand) {
	for {
		packet := make([]byte, 2048)
		n, err := from.Read(packet)
		if err != nil {
			return
		}
		deliver := func() { _, _ = to.Write(packet[:n]) } // A failure is one more loss.
		switch f := w.faults.Load(); {
		case random.Float64() < f.loss:
		case f.jitter > 0:
			time.AfterFunc(time.Duration(random.Int64N(int64(f.jitter))), deliver)
		default:
			deliver()
		}
	}
}
