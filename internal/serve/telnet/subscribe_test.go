package telnet

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
)

func subscriber(u *user, path string) *user {
	u.t.Helper()
	u.send("data\r\nsubscribe " + path + "\r\n")
	u.expect("subscribe " + path + "\r\n")
	return u
}

func TestEveryChangeByOthersIsPushedInOrder(t *testing.T) {
	f := start(t)
	u := subscriber(f.dial(), "/demo")
	var commands, want strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&commands, "seti /demo/x %d\r\n", i)
		fmt.Fprintf(&want, "/demo/x=%d\r\n", i)
	}
	f.dial().send("data\r\n" + commands.String())
	u.expect(want.String())
}

func TestEachFrameIsPushedAlsoWhilePaused(t *testing.T) {
	f := start(t, "/sim/freeze/clock=true")
	f.Frame()
	u := subscriber(f.dial(), "/sim/time/grid/frame")
	for n := 1; n <= 60; n++ {
		f.Frame()
		u.expect(fmt.Sprintf("/sim/time/grid/frame=%d\r\n", n))
	}
}

func TestAStalledSubscriberHoldsUpNobodyAndIsToldWhatItMissed(t *testing.T) {
	const changes = 5 * props.QueueLimit
	f := start(t)
	stalled, healthy := subscriber(f.pipe(), "/x"), subscriber(f.dial(), "/x")
	for i := 1; i <= changes; i++ {
		f.Set("/x", strconv.Itoa(i))
		if i%1024 == 0 {
			healthy.until(fmt.Sprintf("/x=%d\r\n", i))
		}
	}
	next, lost := 1, 0
	for next <= changes {
		path, text, _ := strings.Cut(strings.TrimSpace(stalled.until("\r\n")), "=")
		switch n, _ := strconv.Atoi(text); {
		case path == missedPath:
			next, lost = next+n, lost+n
		case n != next:
			t.Fatalf("got %s=%s, want change %d", path, text, next)
		default:
			next++
		}
	}
	if dropped := f.server.health.Dropped.Load(); lost < changes-2*props.QueueLimit || dropped != int64(lost) {
		t.Errorf("told of %d missed changes, and counted %d", lost, dropped)
	}
}

func TestSubscriptionsAreLimited(t *testing.T) {
	u := start(t).dial()
	for i := range maxSubscriptions {
		u.want(fmt.Sprintf("subscribe /x[%d]", i), fmt.Sprintf("subscribe /x[%d]", i))
	}
	u.want("subscribe /x", "subscribe /x")
	u.want("subscribe /y", "subscribe /y\r\nError:over the limit of 1000 subscriptions")
	u.want("get /y", "/y = '' (unknown)")
	u.want("unsubscribe /x", "")
	u.want("subscribe /y", "subscribe /y")
}

func TestASessionClosesDespiteAStalledSubscriber(t *testing.T) {
	f := start(t)
	subscriber(f.dial(), "/x")
	for i := range 2000 {
		f.Set("/x", fmt.Sprintf("%4000d", i))
	}
	if err := f.Close(); err != nil || f.server.open.Load() != 0 {
		t.Errorf("%v, with %d connections open", err, f.server.open.Load())
	}
}
