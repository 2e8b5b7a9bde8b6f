package multiplayer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer/geo"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/mpclock/wire"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

func both(tree *props.Tree) feature.Start {
	_, in, out := Declare(tree)
	return func(ctx context.Context, env *feature.Env) error { return errors.Join(in(ctx, env), out(ctx, env)) }
}

// A station is a session on a scripted clock that starts 1000 s after midnight, and a socket that talks to it.
type station struct {
	*featuretest.Session
	t    *testing.T
	conn net.Conn
	sent int64
}

func open(t *testing.T, settings ...string) (*featuretest.Session, error) {
	t.Helper()
	return featuretest.Start(t, scripted.New(time.Date(2030, 1, 1, 0, 0, 1000, 0, time.UTC)), settings, both)
}

func listening(t *testing.T, settings ...string) *station {
	t.Helper()
	s, err := open(t, append(settings, root+"link=in,10,,0")...)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("udp", regexp.MustCompile(`127[\d.:]+`).FindString(s.Logged()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return &station{Session: s, t: t, conn: conn}
}

func (s *station) count(name string) int64 { return s.Tree.Get("/sim/time/links/link/" + name).Int() }

// feed sends a datagram and waits until it has been counted.
func (s *station) feed(datagram []byte) {
	s.t.Helper()
	if _, err := s.conn.Write(datagram); err != nil {
		s.t.Fatal(err)
	}
	s.sent++
	for deadline := time.Now().
		Add(time.Minute); s.count("received")+s.count("dropped")+s.count("malformed") < s.sent; s.Poll() {
		time.Sleep(100 * time.Microsecond)
		if time.Now().After(deadline) {
			s.t.Fatal("the datagram was not counted")
		}
	}
}

// fly has an aircraft whose clock leads ours circle for that many packets, at 10 Hz.
func (s *station) fly(callsign string, lead float64, packets int) (last timemanager.Frame) {
	s.t.Helper()
	last = s.Frame()
	for range packets {
		p := circling(callsign, last.Steady+lead)
		s.feed(p.Append(nil))
		for range 6 {
			last = s.Frame()
		}
	}
	return last
}

func (s *station) peer(name string) props.Value { return s.Tree.Get("/ai/models/multiplayer/" + name) }

func TestARelayCanAnswerToThePortThatWeSendFrom(t *testing.T) {
	relay, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer relay.Close()
	s := listening(t, fmt.Sprint(root, "link[1]=out,60,127.0.0.1,", relay.LocalAddr().(*net.UDPAddr).Port))
	f := s.Frame()
	_ = relay.SetDeadline(time.Now().Add(time.Minute)) // The read reports a closed socket.
	_, from, err := relay.ReadFromUDP(make([]byte, 1200))
	if err != nil || from.String() != s.conn.RemoteAddr().String() {
		t.Fatalf("the packet came from %v, and we listen on %v: %v", from, s.conn.RemoteAddr(), err)
	}
	other := circling("OTHER", f.Steady)
	s.conn = answering{relay, from}
	s.feed(other.Append(nil))
	s.Frame()
	if got := s.peer("callsign").String(); got != "OTHER" {
		t.Errorf("the relayed aircraft is %q", got)
	}
}

// answering writes to the sender of a datagram.
type answering struct {
	*net.UDPConn
	to *net.UDPAddr
}

func (a answering) Write(p []byte) (int, error) { return a.WriteToUDP(p, a.to) }

func TestPeerIsShownAtOurClockOrFollowsItsOwn(t *testing.T) {
	for _, c := range []struct {
		lead, shown, lagMS float64
		realTime           bool
	}{
		{-0.05, 0, 50, true}, {7200 - 0.2, 7200, 200, true}, {86400, 86400, 0, true},
		{-0.5, -0.5, 500, false}, {-123, -123, 123_000, false},
	} {
		s := listening(t)
		f := s.fly("D-EFGH", c.lead, 8)
		at := geo.Vector{
			s.peer("position/global-x").Float(), s.peer("position/global-y").Float(),
			s.peer("position/global-z").Float(),
		}
		if miss := at.Plus(-1, circling("", f.Steady+c.shown).Position).Length(); miss > 0.01 ||
			s.peer("clock/real-time").Bool() != c.realTime {
			t.Errorf("lead %v: %v m off, real time %v", c.lead, miss, s.peer("clock/real-time"))
		}
		for name, want := range map[string]float64{
			"lag/lag-ms": c.lagMS, "lag/pps-averaged": 10, "clock/offset-sec": c.lead, "packets/used": 8,
			"velocities/uBody-fps": 100 / geo.Foot, "position/latitude-deg": geo.PlaceOf(at).Lat / geo.Degree,
		} {
			if got := s.peer(name).Float(); math.Abs(got-want) > 1e-4 {
				t.Errorf("lead %v: %s is %v, want %v", c.lead, name, got, want)
			}
		}
	}
}

func TestPeersAreLimitedAndSilenceFreesTheirPlace(t *testing.T) {
	s := listening(t, root+"max-peers=1")
	s.fly("A", 0, 1)
	s.fly("B", 0, 1)
	s.feed([]byte("hello"))
	if s.count("dropped") != 1 || s.count("malformed") != 1 || s.peer("callsign").String() != "A" ||
		s.Tree.Get("/ai/models/num-players").Int() != 1 {
		t.Fatalf("%d dropped, %d malformed, showing %v", s.count("dropped"), s.count("malformed"), s.peer("callsign"))
	}
	for range 600 {
		s.Frame()
	}
	s.Poll()
	if s.peer("valid").Bool() || s.Tree.Get("/ai/models/num-players").Int() != 0 ||
		s.Tree.Get("/sim/time/links/link/state").String() != "waiting" {
		t.Fatal("after 10 s of silence it is still there")
	}
	s.fly("B", 0, 1)
	_, gone := s.Tree.Find("/ai/models/callsigns/A")
	if !s.peer("valid").Bool() || s.peer("callsign").String() != "B" || gone == nil ||
		s.Tree.Get("/ai/models/callsigns/B") != props.Of(0) {
		t.Errorf("showing %v", s.peer("callsign"))
	}
}

func TestFollowingACallsignSetsTheOffset(t *testing.T) {
	s := listening(t, root+"follow=LEAD")
	s.fly("OTHER", 55, 5)
	if got := s.TM.Config().MPOffset; got != 0 || s.Tree.Get(root+"following").Bool() {
		t.Fatalf("another aircraft moved the offset to %v", got)
	}
	check := func(want float64) {
		t.Helper()
		if got := s.Tree.Get(clockprops.MPOffset).Float(); math.Abs(got-want) > 1e-4 ||
			!s.Tree.Get(root+"following").Bool() {
			t.Errorf("the offset is %v, want %v", got, want)
		}
	}
	s.fly("LEAD", -321.5, 6)
	check(-321.5)
	if !s.Tree.Get("/ai/models/multiplayer[1]/clock/real-time").Bool() {
		t.Error("it is not in real time")
	}

	s.fly("LEAD", -321.49, 1)
	s.Poll()
	if s.Tree.Get(clockprops.MPOffset).Float() > -321.498 {
		t.Error("a small change was not slewed")
	}
	s.fly("LEAD", -321.49, 12)
	check(-321.49)
	s.fly("LEAD", 40, 6) // A restart.
	check(40)
}

func TestAnAbsentCallsignIsNamedOnceWithThoseHeard(t *testing.T) {
	s := listening(t, root+"follow=lead")
	warnings := func() int {
		s.Poll()
		return strings.Count(s.Logged(), `"heard":["LEAD"]`)
	}
	s.Poll()
	if strings.Contains(s.Logged(), "heard") {
		t.Fatalf("warned of an empty sky: %s", s.Logged())
	}
	s.fly("LEAD", 5, 8)
	if warnings() != 1 {
		t.Fatalf("want one warning: %s", s.Logged())
	}
	s.Set(root+"follow", "LEAD")
	s.fly("LEAD", 5, 2)
	if warnings() != 1 {
		t.Fatalf("warned of the right callsign: %s", s.Logged())
	}
	s.Set(root+"follow", "LEED")
	s.fly("LEAD", 5, 2)
	if warnings() != 2 {
		t.Fatalf("want a second warning: %s", s.Logged())
	}
}

// sending returns a session that sends at 10 Hz, and a function that runs it to its next packet.
func sending(t *testing.T, settings ...string) (*featuretest.Session, func() wire.Packet) {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	s, err := open(t, append(settings, fmt.Sprintf("%slink=out,10,,%d", root, conn.LocalAddr().(*net.UDPAddr).Port))...)
	if err != nil {
		t.Fatal(err)
	}
	return s, func() wire.Packet {
		t.Helper()
		for s.Frame().Tick%12 != 0 {
			s.Poll()
		}
		buffer := make([]byte, 2000)
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
		n, _ := conn.Read(buffer)
		p, err := wire.Parse(buffer[:n])
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
}

func near(got, want geo.Vector) bool { return got.Plus(-1, want).Length() < 1e-3 }

func TestSendsTheTreesStateStampedWithTheMPClock(t *testing.T) {
	s, next := sending(t, "/sim/multiplay/callsign=ME",
		clockprops.MPOffset+"=5", "/position/longitude-deg=90", "/position/altitude-ft=1000",
		"/orientation/heading-deg=90", "/velocities/speed-east-fps=100", "/orientation/yaw-rate-degps=3")
	start := geo.Vector{1: 6378137 + 304.8}
	p := next()
	if p.Callsign != "ME" || p.Time != 1005 || p.Interval != 0.1 || !near(p.Position, start) ||
		!near(p.Velocity, geo.Vector{0: 30.48}) || !near(p.Spin, geo.Vector{2: 3 * geo.Degree}) {
		t.Fatalf("%+v", p)
	}
	// East of 90° E is -x.
	if nose := geo.About(p.Orientation).Apply(geo.Vector{0: 1}); !near(nose, geo.Vector{0: -1}) {
		t.Errorf("the nose points along %v", nose)
	}

	s.Set("/velocities/uBody-fps", "50")
	s.Set("/orientation/yaw-rate-degps", "0")
	s.Set(clockprops.SpeedUp, "4")
	s.Set("/position/mp-time-sec", "1005")
	p = next()
	if p.Time != 1005.1 || !near(p.Velocity, geo.Vector{0: 60.96}) ||
		!near(p.Position, start.Plus(1, geo.Vector{0: -6.096})) {
		t.Errorf("at 4 times the speed, from a state 0.1 s old: %+v", p)
	}
	s.Set("/orientation/q-body", "1")
	s.Set(clockprops.Freeze, "true")
	p = next()
	if p.Time != 1005.2 || p.Velocity != [3]float64{} || p.Spin != [3]float64{} || !near(p.Position, start) {
		t.Errorf("paused: %+v", p)
	}
}

func TestAStateThatIsNoNumberIsNotSent(t *testing.T) {
	s, next := sending(t)
	s.Set("/orientation/roll-deg", "nan")
	s.Frame()
	s.Poll()
	if s.Tree.Get("/sim/time/links/link/state").String() != "down" {
		t.Error("the link is not down")
	}
	s.Set("/orientation/roll-deg", "0")
	if p := next(); p.Time != 1000.1 {
		t.Errorf("the first packet is from %v", p.Time)
	}
}

func TestAFrameAllocatesNothing(t *testing.T) {
	s := listening(t, root+"link[1]=out,60,,"+sinkPort(t), "/velocities/uBody-fps=1", "/position/mp-time-sec=1000")
	s.fly("A", 0, 3)
	if n := testing.AllocsPerRun(100, func() { s.Frame() }); n != 0 {
		t.Errorf("%v allocations a frame", n)
	}
}

func sinkPort(t *testing.T) string {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_, port, _ := net.SplitHostPort(conn.LocalAddr().String())
	return port
}

func TestBadSettingsAreNamed(t *testing.T) {
	out := root + "link=out,10,," + sinkPort(t)
	for want, settings := range map[string][]string{
		"not in,HZ,HOST,PORT":   {root + "link=bi,10,,5000"},
		"out,HZ,HOST,PORT":      {root + "link=out,10,5000"},
		"not above 0":           {root + "link=out,0,,5000"},
		"port up to 65535":      {root + "link=in,10,,65536"},
		"port 0":                {root + "link=out,10,,0"},
		"1 to 7 letters":        {"/sim/multiplay/callsign=ABCDEFGH"},
		"limit of 95 bytes":     {root + "model=" + strings.Repeat("m", 96)},
		"1 to 256":              {root + "max-peers=257"},
		"needs --multiplay in":  {root + "follow=A"},
		"-90 to 90":             {out, "/position/latitude-deg=90.1"},
		`longitude-deg is "1,5`: {out, "/position/longitude-deg=1,5"},
	} {
		if _, err := open(t, settings...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v", settings, err)
		}
	}
}
