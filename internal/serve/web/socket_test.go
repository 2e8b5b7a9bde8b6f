package web

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
)

func TestListenersHearEveryChangeWhilePaused(t *testing.T) {
	s := newSite(t, "/sim/freeze/clock=true")
	c := s.dial("/PropertyListener")
	c.exchange(`{"command":"addListener","nodes":["/demo/unborn","sim/time/grid/frame"]}`)
	s.Frame()
	for i := 1; i <= 60; i++ {
		s.put("/demo/unborn", props.Of(i))
		s.Frame()
		for _, path := range []string{"/demo/unborn", "/sim/time/grid/frame"} {
			if m := parse[message](t, c.next()); m.Path != path || string(m.Value) != strconv.Itoa(i) {
				t.Fatalf("got %s = %s, want %s = %d", m.Path, m.Value, path, i)
			}
		}
	}
}

func TestASlowListenerIsToldWhatItMissed(t *testing.T) {
	const changes = 30_000
	s := newSite(t)
	c := s.dial("/PropertyListener")
	c.exchange(`{"command":"addListener","nodes":["/busy","/quiet"]}`)
	// Long values fill the socket's buffers soon.
	padding := strings.Repeat(" ", 1000)
	for i := 1; i <= changes; i++ {
		s.put("/busy", props.Of(strconv.Itoa(i)+padding))
		if i == changes/2 {
			s.put("/quiet", props.Of(true))
		}
	}
	lastSent, missed, last, quiet := 0, 0, 0, false
	for last < changes || !quiet {
		switch m := parse[message](t, c.next()); m.Path {
		case "":
			missed += m.Missed
		case "/quiet":
			quiet = true
		default:
			n := int(props.Of(parse[string](t, string(m.Value))).Int())
			if n <= last {
				t.Fatalf("%d came after %d", n, last)
			}
			lastSent, last = lastSent+1, n
		}
	}
	// The one change of /quiet was missed, and then made up for.
	s.Poll()
	if lastSent+missed != changes+1 || s.value("/sim/time/links/link/dropped") != strconv.Itoa(missed) {
		t.Errorf("heard %d and missed %d; the link dropped %s",
			lastSent, missed, s.value("/sim/time/links/link/dropped"))
	}
}

func TestListenersEndOnThePresentValuesAndNeverGoBack(t *testing.T) {
	proptest.Check(t, func(r *rapid.T) {
		tree := props.New()
		l := newListeners(tree)
		defer l.close()
		path, count, known := rapid.SampledFrom([]string{"/a", "/b", "/c"}), int64(0), map[string]int64{}
		write := func(path string, times int) {
			n, _ := tree.Make(path)
			for range times {
				count++
				_ = n.Set(props.Of(count))
			}
		}
		tell := func(c props.Change) {
			if last, ok := known[c.Node.Path()]; !ok || c.Value.Int() <= last {
				r.Fatalf("%s = %v after %d; listening: %v", c.Node.Path(), c.Value, last, ok)
			}
			known[c.Node.Path()] = c.Value.Int()
		}
		// As for a peer, a drain comes before each command.
		drain := func() { l.drain(tell, func(int) {}) }
		r.Repeat(map[string]func(*rapid.T){
			"write": func(r *rapid.T) {
				write(path.Draw(r, "path"), rapid.SampledFrom([]int{1, 2, props.QueueLimit}).Draw(r, "times"))
			},
			"add": func(r *rapid.T) {
				drain()
				p := path.Draw(r, "path")
				known[p] += 0
				_ = l.add(p)
			},
			"remove": func(r *rapid.T) {
				drain()
				p := path.Draw(r, "path")
				delete(known, p)
				_ = l.remove(p)
			},
			"drain": func(r *rapid.T) {
				drain()
				for p, v := range known {
					if v != tree.Get(p).Int() {
						r.Fatalf("the client has %s = %d, not %v", p, v, tree.Get(p))
					}
				}
			},
		})
	})
}

func TestBadMessagesGetErrorsAndTheSocketGoesOn(t *testing.T) {
	s := newSite(t)
	c := s.dial("/PropertyListener")
	for send, want := range map[string]string{
		`get /sim`:                                          "not JSON",
		`{"command":"fetch"}`:                               "is not get, set",
		`{"command":"get"}`:                                 "needs",
		`{"command":"get","nodes":"/sim"}`:                  "cannot be a JSON string",
		`{"command":"addListener","node":"/a b"}`:           "not a property path",
		`{"command":"set","node":"/sim/speedup","value":2}`: "no such property",
		`{"command":"set","nodes":["/sim/speed-up","/sim/model-hz"],"value":2}`:      "has 1 for 2",
		`{"command":"set","nodes":["/sim/speed-up","/sim/model-hz"],"values":[2,0]}`: "/sim/model-hz",
		`{"command":"exec","fgcommand":"exit"}`:                                      "no such command",
	} {
		if got := c.exchange(send); len(got) != 1 || !strings.Contains(parse[failure](t, got[0]).Text, want) {
			t.Errorf("%s: got %s, want an error with %q", send, got, want)
		}
	}
	if s.value("/sim/speed-up") != "1" {
		t.Error("half of a refused set was applied")
	}
}

func TestLimitsOfASocket(t *testing.T) {
	c := newSite(t).dial("/PropertyListener")
	var paths []string
	for i := range maxListeners + 1 {
		paths = append(paths, fmt.Sprintf(`"/n[%d]"`, i))
	}
	got := c.exchange(`{"command":"addListener","nodes":[` + strings.Join(paths, ",") + `]}`)
	if len(got) != 1 || !strings.Contains(got[0], "/n[1024]: over the limit of 1024 listeners") {
		t.Errorf("got %.200s", got)
	}
	const remove = `{"command":"removeListener","node":"/n"}`
	got = append(c.exchange(remove+strings.Repeat(" ", maxBody-len(remove))),
		c.exchange(`{"command":"addListener","node":"/n[1024]"}`)...)
	if len(got) != 0 {
		t.Errorf("got %s", got)
	}
	c.send(strings.Repeat(" ", maxBody+1))
	if _, _, err := c.Read(c.ctx); websocket.CloseStatus(err) != websocket.StatusMessageTooBig {
		t.Errorf("got %v", err)
	}
}

func FuzzCommand(f *testing.F) {
	f.Add(`{"command":"addListener","nodes":["/sim/speed-up","a[1]/../b"]}`)
	f.Add(`{"command":"set","nodes":["/sim/speed-up"],"values":["2"]}`)
	f.Add(
		`{"command":"exec","fgcommand":"property-assign","children":[{"name":"property","value":"/a"},` +
			`{"name":"value","value":1}]}`)
	server := new(Service).newServer(newSite(f).Env, &guard{loopback: true}, &outlet.Health{})
	f.Fuzz(func(t *testing.T, text string) {
		p := server.newPeer(nil, func(reply []byte) {
			if !json.Valid(reply) {
				t.Errorf("not JSON: %s", reply)
			}
		})
		defer p.listeners.close()
		p.handle([]byte(text))
	})
}
