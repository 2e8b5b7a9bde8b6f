package outlet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/steadyclock"
)

// A disk takes bytes until its room is used up.
type disk struct {
	mu   sync.Mutex
	room int
	text bytes.Buffer
}

func (d *disk) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	n, _ := d.text.Write(p[:min(len(p), d.room)])
	d.room -= n
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func (*disk) Close() error { return nil }

func TestStreamGoesOnWhereAFullDiskStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, health := &disk{room: 10}, &Health{}
		out := Stream(d, health)
		out.Send([]byte("first\n"))
		out.Send([]byte("second\n"))
		synctest.Wait()
		if state, detail := health.State(); state != Down || detail != syscall.ENOSPC.Error() ||
			health.Sent.Load() != 1 {
			t.Errorf("full: %s, %s, %d sent", state, detail, health.Sent.Load())
		}
		d.mu.Lock()
		d.room = 100
		d.mu.Unlock()
		out.Send([]byte("third\n"))
		time.Sleep(time.Second)
		if state, _ := health.State(); state != Up {
			t.Errorf("with room again: %s", state)
		}
		if err := out.Close(); err != nil || d.text.String() != "first\nsecond\nthird\n" {
			t.Errorf("%q, %v", d.text.String(), err)
		}
	})
}

func TestStreamCountsWhatAFullDiskLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := Stream(&disk{room: 7}, &Health{})
		for range 5 {
			out.Send([]byte("line\n"))
		}
		if err := out.Close(); !errors.Is(err, syscall.ENOSPC) ||
			!strings.HasPrefix(err.Error(), "4 records were lost") {
			t.Error(err)
		}
	})
}

func TestStalledPipeNeverBlocksAndEveryRecordIsCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		defer reader.Close()
		health, record := &Health{}, make([]byte, 1<<10)
		out := Stream(writer, health)
		out.Send(record)
		synctest.Wait()
		const room = queueLimit >> 10
		for range room + 7 {
			out.Send(record)
		}
		if state, _ := health.State(); health.Dropped.Load() != 7 || state != Down {
			t.Errorf("%d dropped, state %s", health.Dropped.Load(), state)
		}
		if err := out.Close(); err == nil ||
			err.Error() != fmt.Sprint(room+8, " records were lost: the reader has stalled") {
			t.Error(err)
		}
	})
}

func TestCloseWaitsForASlowReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		health := &Health{}
		out := Stream(writer, health)
		go func() {
			for _, err := reader.Read(make([]byte, atomicWrite)); err ==
				nil; _, err = reader.Read(make([]byte, atomicWrite)) {
				time.Sleep(time.Second)
			}
		}()
		for range 100 {
			out.Send(make([]byte, 1000))
		}
		if err := out.Close(); err != nil || health.Sent.Load() != 100 {
			t.Errorf("%d sent, %v", health.Sent.Load(), err)
		}
		time.Sleep(time.Second)
	})
}

func TestTCPStartsEachConnectionWithThePreamble(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	out := TCP(listener.Addr().String(), []byte("hello\n"), &Health{})
	defer out.Close()
	go func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(time.Millisecond) {
			out.Send([]byte("record\n"))
		}
	}()
	for range 2 {
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		got := make([]byte, len("hello\nrecord\n"))
		if _, err := io.ReadFull(conn, got); err != nil || string(got) != "hello\nrecord\n" {
			t.Errorf("%q, %v", got, err)
		}
		conn.Close()
	}
}

func TestUDPArrivesWithItsTimeAndAllocatesNothing(t *testing.T) {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	health := &Health{}
	out, err := UDP(conn.LocalAddr().String(), health)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	// An hour's error in the clock must show in the arrival time too.
	clock := steadyclock.New(steadyclock.Config{ErrorOffset: time.Hour})
	before, stamp := clock.Now(), []byte("stamp")
	if n := testing.AllocsPerRun(20, func() { out.Send(stamp) }); n != 0 {
		t.Errorf("%v allocations a send", n)
	}
	netio.Receive(conn, clock, func(d netio.Datagram) {
		if string(d.Bytes) != "stamp" || !d.From.Addr().IsLoopback() || d.Arrived < before.Add(-time.Second) ||
			d.Arrived > clock.Now() {
			t.Errorf("%+v", d)
		}
		conn.Close()
	})
	if state, _ := health.State(); state != Up || health.Sent.Load() != 21 {
		t.Errorf("%s, %d sent", state, health.Sent.Load())
	}
}
