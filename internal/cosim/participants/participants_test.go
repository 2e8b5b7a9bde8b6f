package participants

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T, settings ...string) *featuretest.Session {
	t.Helper()
	settings = append([]string{stepper.Root + "address=0", stepper.Root + "end-wait-sec=60"}, settings...)
	s, err := featuretest.Start(t, scripted.New(time.Unix(1_800_000_000, 0)), settings,
		featuretest.Conducted(func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
			shared := stepper.Declare(tree, sim)
			listen := Declare(tree, shared)
			return func(ctx context.Context, env *feature.Env) error {
				if err := listen(ctx, env); err != nil {
					return err
				}
				return shared.Start(ctx, env)
			}
		}))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

type client struct {
	net.Conn
	t     *testing.T
	lines *bufio.Reader
}

func dial(t *testing.T, s *featuretest.Session, first string) *client {
	t.Helper()
	conn, err := net.Dial("tcp", s.Tree.Get("/sim/time/links/link/name").String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(rig.Patience)); err != nil {
		t.Fatal(err)
	}
	c := &client{conn, t, bufio.NewReader(conn)}
	fmt.Fprint(c, first)
	return c
}

// expect reads a line that starts with want.
func (c *client) expect(want string) {
	c.t.Helper()
	if line, err := c.lines.ReadString('\n'); !strings.HasPrefix(line, want) {
		c.t.Fatalf("read %.200q (%v), want %q", line, err, want)
	}
}

func (c *client) refused(reason string) {
	c.t.Helper()
	if line, _ := c.lines.ReadString('\n'); !strings.HasPrefix(line, "error ") || !strings.Contains(line, reason) {
		c.t.Errorf("read %.200q, want an error with %q", line, reason)
	}
	if rest, err := c.lines.ReadString('\n'); err == nil {
		c.t.Errorf("read %q after the error", rest)
	}
	c.Close()
}

func await(t *testing.T, s *featuretest.Session, path, want string) {
	t.Helper()
	rig.Eventually(t, path+" = "+want, func() bool {
		s.Poll()
		return s.Tree.Get(path).String() == want
	})
}

func TestAWholeConversation(t *testing.T) {
	s := start(t, "/in/x=0.1", "/in/name=two words", "/in/on=true")
	c := dial(t, s, "\ufeffjoin 1 name=a period=2 get=/in/x,in/name,/in/on,/out/y set=/out/y,/out/text\r\n")
	c.expect("welcome 1 model-hz=120 period=2 dt=0.016666666666666666 late=hold unset=/out/y\n")
	s.Frame()
	s.Frame()
	c.expect(`step 0 0 0.016666666666666666 216000000002 1800000000016666667 0.1 "two%20words" 1 0` + "\n")
	fmt.Fprint(c, "\r\ndone 0 2.5 \"a%20b\"\r\n")
	await(t, s, "/out/text", "a b")
	s.Frame()

	closed := make(chan error)
	go func() { closed <- s.Close() }()
	c.expect(`step 2 0.016666666666666666 0.016666666666666666 216000000004 1800000000033333334 ` +
		`0.1 "two%20words" 1 2.5` + "\n")
	fmt.Fprint(c, "done 2 -1e-9 -\n")
	c.expect("end 4\n")
	if err := <-closed; err != nil {
		t.Fatal(err)
	}
	if y, text := s.Tree.Get("/out/y").Float(), s.Tree.Get("/out/text").String(); y != -1e-9 || text != "a b" {
		t.Errorf("the last outputs are %v and %q", y, text)
	}
}

func paths(n int, prefix string) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf("/%s/p%d", prefix, i)
	}
	return strings.Join(list, ",")
}

func TestBadJoinsAreToldWhy(t *testing.T) {
	s := start(t)
	dial(t, s, "join 1 name=first period=1000000 get="+paths(maxProperties, "a")+"\n").expect("welcome")
	cases := map[string]string{
		"GET / HTTP/1.1":                                   "the first line must be like",
		"join 2 name=a":                                    `speaks version 1 of the protocol, not "2"`,
		"join 1":                                           "name= must have",
		"join 1 name=" + strings.Repeat("n", 65):           "name= must have",
		"join 1 name=first":                                "the name first is taken",
		"join 1 name=a name=b":                             "name is given twice",
		"join 1 name=a colour=red":                         `"colour=red": not name=`,
		"join 1 name=a late=never":                         "not go or hold",
		"join 1 name=a period=0":                           "from 1 to 1000000",
		"join 1 name=a period=1000001":                     "from 1 to 1000000",
		"join 1 name=a period=0.1":                         "or a time such as 100ms",
		"join 1 name=a period=20ms":                        "at 120 Hz; the nearest period is 2, or 0.0166667s",
		"join 1 name=a get=/a,,/b":                         "path 2 is empty",
		"join 1 name=a get=/1a":                            "not a property path",
		"join 1 name=a set=/sim/time/elapsed-sec":          "is read-only",
		"join 1 name=a set=" + stepper.Root + "address":    "is read-only",
		"join 1 name=a set=" + paths(maxProperties+1, "b"): "limit of 256 properties",
		strings.Repeat("x", maxLine):                       "limit of 65536 bytes",
	}
	for line, reason := range cases {
		dial(t, s, line+"\n").refused(reason)
	}
	await(t, s, "/sim/time/links/link/malformed", fmt.Sprint(len(cases)))
}

func TestABadAnswerChangesNothingAndCountsAsALoss(t *testing.T) {
	for line, reason := range map[string]string{
		"done 0 1":       "done takes the step and 2 values",
		"done 1 1 1":     "step 1 was answered, but step 0 is granted",
		"done x 1 1":     `"x" is not a step number`,
		"done 0 1 1,5":   `value 2 of step 0: "1,5" is not a number`,
		"done 0 1 1e999": "is not a number",
		"done 0 1 -4":    "/sim/speed-up: refused",
		`done 0 "%z" 1`:  "invalid URL escape",
		"finished":       "is not done or leave",
		`done 0 "` + strings.Repeat("x", props.MaxQuotaText+1) + `" 1`: "limit of 4096 bytes",
	} {
		s := start(t)
		c := dial(t, s, "join 1 name=a late=hold set=/x,/sim/speed-up\n")
		c.expect("welcome")
		s.Frame()
		s.Frame()
		c.expect("step 0")
		fmt.Fprintln(c, line)
		c.refused(reason)
		await(t, s, stepper.Root+"participant/state", "lost")
		s.Frame()
		if f, x := s.Frame(), s.Tree.Get("/x"); f.SimSteps != 0 || x.Type() != props.None {
			t.Errorf("after %.30q: %d steps, /x = %v", line, f.SimSteps, x)
		}
	}
}

func TestAnAnswerNeedsAGrant(t *testing.T) {
	c := dial(t, start(t), "join 1 name=a\ndone 0\n")
	c.expect("welcome")
	c.refused("no step is granted")
}

func TestACrashedParticipantStaysListedAndMayJoinAgain(t *testing.T) {
	s := start(t, stepper.Root+"late=go")
	c := dial(t, s, "join 1 name=a set=/x\n")
	c.expect("welcome")
	s.Frame()
	s.Frame()
	c.expect("step 0")
	fmt.Fprint(c, "done 0 12") // of 123.4
	c.Close()
	await(t, s, "/sim/time/links/link[1]/state", "down")
	await(t, s, stepper.Root+"participant/state", "lost")
	if x := s.Tree.Get("/x"); x.Type() != props.None {
		t.Errorf("half a line wrote %v", x)
	}
	c = dial(t, s, "join 1 name=a period=25ms\n")
	c.expect("welcome 1 model-hz=120 period=3 dt=0.025 late=go\n")
	await(t, s, stepper.Root+"participant/state", "in-step")
	s.Frame()
	c.expect("step 3 0.025 0.025 ")
}

func TestARunOfSetLengthFailsOnlyIfAParticipantIsLost(t *testing.T) {
	for last, want := range map[string]string{
		"leave\n":              "<nil>",
		"done 0 1\ndone 1 1\n": "<nil>", // It has done all that there is to do.
		"done 0 1\n":           "a was lost after 1 steps: it closed the connection",
	} {
		s := start(t, stepper.Root+"end-after-steps=2")
		c := dial(t, s, "join 1 name=a set=/x\n")
		c.expect("welcome")
		s.Frame()
		s.Frame()
		c.expect("step 0")
		for line := range strings.Lines(last) {
			if fmt.Fprint(c, line); line == "done 0 1\n" {
				c.expect("step 1")
			}
		}
		c.Close()
		rig.Eventually(t, "its going", func() bool {
			return strings.Contains(s.Logged(), "participant lost") || strings.Contains(s.Logged(), "participant finished")
		})
		if got := fmt.Sprint(s.Close()); !strings.HasSuffix(got, want) {
			t.Errorf("after %q the run ended with %s", last, got)
		}
	}
}

func TestASilentParticipantCannotKeepTheSessionOpen(t *testing.T) {
	s := start(t, stepper.Root+"end-wait-sec=0.05")
	dial(t, s, "join 1 name=a\n").expect("welcome")
	s.Frame()
	s.Frame()
	if err := s.Close(); err == nil || !strings.Contains(err.Error(), "a did not finish") {
		t.Errorf("got %v", err)
	}
}

func TestOtherMachinesCannotTakeTheClock(t *testing.T) {
	var exposed *server
	s, err := featuretest.Start(t, nil, []string{stepper.Root + "late=go"},
		featuretest.Conducted(func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
			shared := stepper.Declare(tree, sim)
			return func(_ context.Context, env *feature.Env) error {
				st, err := shared.Open(env, true)
				exposed = &server{env: env, stepper: st, exposed: true}
				return err
			}
		}))
	if err != nil {
		t.Fatal(err)
	}
	admits := func(j join) bool {
		j.name, j.period = "a", 1
		seat, _, err := exposed.enrol(j)
		if err == nil {
			go func() { _ = seat.Serve(t.Context(), leaver{}) }()
			<-seat.Removed()
		}
		return err == nil
	}
	if admits(join{late: stepper.Hold}) || admits(join{set: []string{"/sim/speed-up"}}) {
		t.Error("it may hold sim time or write a setting")
	}
	if s.Set(stepper.Root+"late",
		"hold"); !admits(join{late: stepper.Hold, get: []string{"/sim/speed-up"}, set: []string{"/x"}}) {
		t.Error("it may not do what the session allows")
	}
}

func TestParticipantsAreLimited(t *testing.T) {
	s := start(t)
	for i := range stepper.MaxJoiners {
		dial(t, s, fmt.Sprintf("join 1 name=p%d\n", i)).expect("welcome")
	}
	dial(t, s, "").refused("limit of 64 participants")
}

func TestNewNodesAreLimited(t *testing.T) {
	s := start(t)
	// Each join makes its paths and their parent.
	const each = 250
	for i := range feature.MaxClientNodes / each {
		c := dial(t, s, fmt.Sprintf("join 1 name=p%d get=%s\nleave\n", i, paths(each-1, fmt.Sprint("n", i))))
		c.expect("welcome")
		if _, err := c.lines.ReadByte(); err == nil {
			t.Fatal("the connection stayed open")
		}
	}
	dial(t, s, "join 1 name=a get=/more\n").refused("limit of 10000 nodes")
}

// A leaver leaves as soon as it has a seat.
type leaver struct{ stepper.Model }

func (leaver) Idle(context.Context, <-chan struct{}) error { return stepper.ErrLeft }
