package netio

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"testing"
	"time"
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
