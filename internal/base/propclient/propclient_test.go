package propclient_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/serve/telnet"
	"github.com/fgtime/fgtime/internal/serve/web"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/props"
)

func dial(t *testing.T, target propclient.Target) propclient.Client {
	t.Helper()
	if target.Timeout == 0 {
		target.Timeout = 2 * time.Minute
	}
	c, err := propclient.Dial(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

// overBoth runs test against each of our servers.
func overBoth(t *testing.T, test func(*testing.T, *featuretest.Session, propclient.Client)) {
	for _, service := range []string{"telnet", "http"} {
		t.Run(service, func(t *testing.T) {
			s, err := featuretest.Start(t, nil, []string{"/sim/time/" + service + "/address=0"}, telnet.Declare,
				declareWeb)
			if err != nil {
				t.Fatal(err)
			}
			addr := regexp.MustCompile(`"address":"(.*?)"`).FindStringSubmatch(s.Logged())[1]
			target := propclient.Target{Telnet: addr}
			if service == "http" {
				target = propclient.Target{HTTP: "http://" + addr}
			}
			test(t, s, dial(t, target))
		})
	}
}

func TestWhatIsSetIsReadBack(t *testing.T) {
	overBoth(t, func(t *testing.T, s *featuretest.Session, c propclient.Client) {
		writes := []props.Write{
			{Path: "/a", Value: props.Of(-2.5)}, {Path: "/a/on", Value: props.Of(false)},
			{Path: "/a/item[2]/text", Value: props.Of("it's /> é' (int)")},
			{Path: "/a/item/empty", Value: props.Of("")}, {Path: "/a/zero", Value: props.Of(0.0)},
		}
		if err := c.Set(t.Context(), writes...); err != nil {
			t.Fatal(err)
		}
		ours := []props.Write{{Path: "/a/long", Value: props.Of(int64(math.MaxInt64))}, {Path: "/a/none"}}
		for i := range 150 { // More than one telnet write holds.
			ours = append(ours, props.Write{Path: fmt.Sprintf("/a/many[%d]/n", i), Value: props.Of(i)})
		}
		if err := s.Tree.Apply(ours...); err != nil {
			t.Fatal(err)
		}
		root, err := c.Get(t.Context(), "/", propclient.All)
		if err != nil {
			t.Fatal(err)
		}
		for _, w := range append(writes, ours...) {
			if got := root.Find(w.Path); got.Path == "" || got.Value != w.Value {
				t.Errorf("%s: got %#v, want %#v", w.Path, got, w.Value)
			}
		}
	})
}

func TestDepthAndErrors(t *testing.T) {
	overBoth(t, func(t *testing.T, s *featuretest.Session, c propclient.Client) {
		s.Set("/a/b/c", "1")
		for depth := range 3 {
			n, err := c.Get(t.Context(), "a[0]/", depth)
			if got := len(slices.Collect(n.All())); err != nil || got != depth+1 || !n.Branch {
				t.Errorf("depth %d: %+v, %v", depth, n, err)
			}
		}
		if _, err := c.Get(t.Context(), "/b", 0); !errors.Is(err, props.ErrNotFound) {
			t.Error(err)
		}
		if _, err := c.Get(t.Context(), "/a\r\nrun pause", 0); !errors.Is(err, props.ErrPath) {
			t.Error(err)
		}
		err := c.Set(t.Context(), props.Write{Path: "/sim/speed-up", Value: props.Of(-1.0)})
		if _, refused := errors.AsType[propclient.Refusal](err); !refused {
			t.Error(err)
		}
		for typed, want := range map[string]string{"/Sim/time/elapsd-sec": "/sim/time/elapsed-sec", "/a/x": "",
			"/nothing/like/it": ""} {
			if got := propclient.Nearest(t.Context(), c, typed); got != want {
				t.Errorf("nearest to %s: got %q, want %q", typed, got, want)
			}
		}
	})
}

func TestWatchGivesThePresentAndThenEveryChange(t *testing.T) {
	overBoth(t, func(t *testing.T, s *featuretest.Session, c propclient.Client) {
		const last = 500
		if err := s.Tree.Set("/a/x", props.Of(0)); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		next := 0
		err := c.Watch(ctx, []string{"/a", "/a/x"}, func(got propclient.Change) error {
			if got != (propclient.Change{Path: "/a/x", Value: props.Of(next)}) {
				return fmt.Errorf("got %+v, want %d", got, next)
			}
			for i := 1; next == 0 && i <= last; i++ {
				s.Set("/a/x", strconv.Itoa(i))
			}
			if next++; next > last {
				cancel()
			}
			return nil
		})
		if !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestWatchEndsWithTheSession(t *testing.T) {
	short.Skip(t)
	overBoth(t, func(t *testing.T, s *featuretest.Session, c propclient.Client) {
		err := c.Watch(t.Context(), []string{"/sim/speed-up"}, func(propclient.Change) error { return s.Close() })
		if err == nil || !regexp.MustCompile(`: the server closed the connection$`).MatchString(err.Error()) {
			t.Error(err)
		}
	})
}

func TestPollReportsOnlyWhatDiffers(t *testing.T) {
	overBoth(t, func(t *testing.T, s *featuretest.Session, c propclient.Client) {
		s.Set("/a/still", "1")
		s.Set("/a/moves", "1")
		var got []string
		enough := errors.New("enough")
		err := propclient.Poll(t.Context(), c, []string{"/a"}, time.Millisecond, func(change propclient.Change) error {
			if got = append(got, fmt.Sprint(change.Path, "=", change.Value)); len(got) == 3 {
				return enough
			}
			s.Set("/a/moves", "2")
			return nil
		})
		if !errors.Is(err, enough) || !slices.Equal(got, []string{"/a/still=1", "/a/moves=1", "/a/moves=2"}) {
			t.Error(got, err)
		}
	})
}

// declareWeb declares the server together with the monitor that it shows.
func declareWeb(tree *props.Tree) feature.Start {
	monitor := health.Declare(tree)
	start := web.Declare(tree, monitor).Start
	return func(ctx context.Context, env *feature.Env) error {
		return errors.Join(monitor.Start(ctx, env), start(ctx, env))
	}
}

func TestTelnetAndHTTPTogetherLoseNoAdjustment(t *testing.T) {
	s, err := featuretest.Start(t, nil, []string{"/sim/time/telnet/address=0", "/sim/time/http/address=0"},
		telnet.Declare, declareWeb)
	if err != nil {
		t.Fatal(err)
	}
	addresses := regexp.MustCompile(`"address":"(.*?)"`).FindAllStringSubmatch(s.Logged(), 2)
	conn, err := net.Dial("tcp", addresses[0][1])
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const byHTTP, byTelnet = 500, 20_000
	var clients sync.WaitGroup
	clients.Go(func() {
		fmt.Fprint(conn, "data\r\n", strings.Repeat("run property-adjust property=/x step=1\r\n", byTelnet), "quit\r\n")
	})
	clients.Go(func() { _, _ = io.Copy(io.Discard, conn) })
	for range byHTTP {
		body := `{"children":[{"name":"property","value":"/x"},{"name":"step","value":1}]}`
		reply, err := http.Post("http://"+addresses[1][1]+"/run.cgi?value=property-adjust", "application/json",
			strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		reply.Body.Close()
	}
	clients.Wait()
	if got := s.Tree.Get("/x").Int(); got != byHTTP+byTelnet {
		t.Errorf("%d of %d adjustments counted", got, byHTTP+byTelnet)
	}
}
