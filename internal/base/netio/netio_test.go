package netio

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestAddress(t *testing.T) {
	for text, want := range map[string]string{
		"5401": "127.0.0.1:5401", ":80": "127.0.0.1:80",
		"0.0.0.0:1": "0.0.0.0:1", "[::1]:9": "[::1]:9", "rig:0": "rig:0",
		"": "", "rig": "", "65536": "", "rig:http": "", "::1": "", "-1": "",
	} {
		if got, err := Address(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestNoSpellingOfPortZeroIsADestination(t *testing.T) {
	for text, valid := range map[string]bool{"0": false, "00": false, "[::1]:0": false, "10": true, "[::]:5000": true} {
		if _, err := Destination(text); (err == nil) != valid {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestServeRefusesBeyondItsLimit(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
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

func TestAServerMayLeaveOutItsUsualPort(t *testing.T) {
	for text, want := range map[string]string{
		"time.example": "time.example:123", "a:5": "a:5",
		"12301": "127.0.0.1:12301", "::1": "[::1]:123", "[::1]": "[::1]:123",
		"": "", "a:0": "", "a:b": "", "udp://a:5": "", "a,b": "",
	} {
		if got, err := Server(text, 123); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestAMissingPortIsCalledThat(t *testing.T) {
	for _, text := range []string{"rig", "rig:", "10.0.0.1", "::1", "[::1]"} {
		if _, err := Destination(text); err == nil || !strings.Contains(err.Error(), "missing a port") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestResolve(t *testing.T) {
	for text, want := range map[string]string{
		"80": "127.0.0.1:80", "localhost:1": "127.0.0.1:1", "[::1]:9": "[::1]:9", "0.0.0.0:0": "0.0.0.0:0",
	} {
		if got, err := ResolveOne(t.Context(), text); got.String() != want {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}
