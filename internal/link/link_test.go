package link

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestAddress(t *testing.T) {
	for text, want := range map[string]string{
		"5401": "127.0.0.1:5401", ":80": "127.0.0.1:80", "0.0.0.0:1": "0.0.0.0:1", "[::1]:9": "[::1]:9", "rig:0": "rig:0",
		"": "", "rig": "", "65536": "", "rig:http": "", "::1": "", "-1": "",
	} {
		if got, err := Address(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestCreateKeepsWhatExists(t *testing.T) {
	path := rig.File(t, "trace", "precious")
	if _, err := Create(path, false); !errors.Is(err, os.ErrExist) {
		t.Errorf("without overwrite: %v", err)
	}
	if text, _ := os.ReadFile(path); string(text) != "precious" {
		t.Errorf("the file holds %q", text)
	}
	file, err := Create(path, true)
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(path); string(text) != "precious" {
		t.Errorf("before the first write the file holds %q", text)
	}
	fmt.Fprint(file, "new")
	file.Close()
	if text, _ := os.ReadFile(path); string(text) != "new" {
		t.Errorf("with overwrite the file holds %q", text)
	}
	if _, err := Create(filepath.Join(path, "below"), false); err == nil {
		t.Error("a file was made below a file")
	}
}

func TestNoSpellingOfPortZeroIsADestination(t *testing.T) {
	for text, valid := range map[string]bool{"0": false, "00": false, "[::1]:0": false, "10": true, "[::]:5000": true} {
		if _, err := Destination(text); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
}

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
	if d.room -= n; n < len(p) {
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
		if state, detail := health.State(); state != Down || detail != syscall.ENOSPC.Error() || health.Sent.Load() != 1 {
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
		if err := out.Close(); !errors.Is(err, syscall.ENOSPC) || !strings.HasPrefix(err.Error(), "4 records were lost") {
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
		if err := out.Close(); err == nil || err.Error() != fmt.Sprint(room+8, " records were lost: the reader has stalled") {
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
			for _, err := reader.Read(make([]byte, atomicWrite)); err == nil; _, err = reader.Read(make([]byte, atomicWrite)) {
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

func listenTCP(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestTCPStartsEachConnectionWithThePreamble(t *testing.T) {
	listener := listenTCP(t)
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

func TestServeRefusesBeyondItsLimit(t *testing.T) {
	listener := listenTCP(t)
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		Serve(ctx, listener, 2, func(conn net.Conn) {
			fmt.Fprintln(conn, "welcome")
			_, _ = io.Copy(io.Discard, conn)
		}, func(conn net.Conn) {
			_ = conn.SetDeadline(time.Time{})
			fmt.Fprintln(conn, "full")
		})
	})
	for _, want := range []string{"welcome\n", "welcome\n", "full\n"} {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if got, _ := bufio.NewReader(conn).ReadString('\n'); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	cancel()
	serving.Wait()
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
	Receive(conn, clock, func(d Datagram) {
		if string(d.Bytes) != "stamp" || !d.From.Addr().IsLoopback() || d.Arrived < before.Add(-time.Second) || d.Arrived > clock.Now() {
			t.Errorf("%+v", d)
		}
		conn.Close()
	})
	if state, _ := health.State(); state != Up || health.Sent.Load() != 21 {
		t.Errorf("%s, %d sent", state, health.Sent.Load())
	}
}
