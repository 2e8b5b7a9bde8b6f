package follow

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/view"
	"github.com/fgtime/fgtime/internal/cosim/launch"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func launching(programs ...*launch.Program) func(*props.Tree, *conductor.Conductor) feature.Start {
	return func(tree *props.Tree, _ *conductor.Conductor) feature.Start {
		return Declare(tree, func() []*launch.Program { return programs }, func() *view.View { return nil })
	}
}

func start(t *testing.T, settings ...string) *featuretest.Session {
	t.Helper()
	s, err := featuretest.Start(t, scripted.New(midnight.Add(time.Hour).Time()), settings,
		featuretest.Conducted(launching()))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// awaitLink runs frames until a property of the link holds some text.
func awaitLink(t *testing.T, s *featuretest.Session, name, want string) {
	t.Helper()
	rig.Eventually(t, name+" = "+want, func() bool {
		s.Frame()
		s.Poll()
		return strings.Contains(s.Tree.Get(feature.LinksPath+"/"+name).String(), want)
	})
}

// A fakeTelnet keeps the values that it is sent. Its clocks stand still.
type fakeTelnet struct {
	address string
	values  sync.Map
	conns   chan net.Conn
}

func newFakeTelnet(t *testing.T) *fakeTelnet {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	f := &fakeTelnet{address: listener.Addr().String(), conns: make(chan net.Conn, 1000)}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			f.conns <- conn
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				switch words := strings.Fields(lines.Text()); words[0] {
				case "setd":
					f.values.Store(words[1], words[2])
				case "get":
					fmt.Fprint(conn, f.get(words[1]), "\r\n")
				}
			}
			conn.Close()
		}
	}()
	return f
}

func (f *fakeTelnet) get(path string) any {
	value, _ := f.values.LoadOrStore(path, "")
	return value
}

func TestATelnetLinkNamesAStrangerThenFollowsAndReconnects(t *testing.T) {
	f := newFakeTelnet(t)
	s := start(t, root+"telnet="+f.address, "/sim/freeze/clock=true")
	awaitLink(t, s, "detail", "is this FlightGear's telnet port?")
	f.values.Store("/sim/sceneryloaded", "false")
	awaitLink(t, s, "detail", loading)
	f.values.Store("/sim/sceneryloaded", "true")
	awaitLink(t, s, "state", "up")
	if f.get(clockPath) != "1" || f.get(masterPath) != "1" {
		t.Errorf("the freezes are %v and %v", f.get(clockPath), f.get(masterPath))
	}

	for len(f.conns) > 0 {
		(<-f.conns).Close()
	}
	<-f.conns
	s.Set(conductor.CommandPath, "speed 3")
	rig.Eventually(t, "the speed-up", func() bool {
		s.Frame()
		return f.get(speedPath) == "3"
	})
	awaitLink(t, s, "state", "up")
	f.values.Store(masterPath, "false")
	rig.Eventually(t, "the rig to resume", func() bool { return !s.Frame().Paused })

	if err := s.Close(); err != nil {
		t.Error(err)
	}
	rig.Eventually(t, "its date to be released", func() bool { return f.get(overridePath) == "0" })
}

func TestAnAddressGivenTwiceIsRefused(t *testing.T) {
	settings := []string{root + "telnet=" + newFakeTelnet(t).address}
	settings = append(settings, strings.Replace(settings[0], "telnet", "telnet[1]", 1))
	_, err := featuretest.Start(t, nil, settings, featuretest.Conducted(launching()))
	if !errors.Is(err, feature.ErrInput) || !strings.Contains(err.Error(), "twice") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyFlightGearIsSetUp(t *testing.T) {
	for line, want := range map[string]bool{
		"fgfs --aircraft=ufo": true, "/opt/fg/bin/fgfs.exe": true, "./FlightGear-2024.1.1.AppImage": true,
		"nice -n 5 /usr/games/fgfs": true, "xvfb-run fgfs": true,
		"python3 pilot.py": false, "python3 flightgear.py": false, "tool --sim=/usr/games/fgfs": false,
		"env SIM=/usr/games/fgfs tool": false, "fgfsplot": false,
	} {
		if got := isFlightGear(strings.Fields(line)); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func TestALaunchedFlightGearGetsOurGridOnLoopbackAndLeavesNoFile(t *testing.T) {
	fgfs := &launch.Program{Args: []string{"fgfs"}}
	s, err := featuretest.Start(t, scripted.New(midnight.Add(time.Hour).Time()),
		[]string{"/sim/model-hz=60000/1001", "/sim/frame-rate-throttle-hz=30"}, featuretest.Conducted(launching(fgfs)))
	if err != nil {
		t.Fatal(err)
	}
	options := fgfs.Args[1:]
	tick := s.Frame()
	var offset float64
	for _, option := range options {
		// The others do not match.
		_, _ = fmt.Sscanf(option, "--prop:double:/sim/time/frame-time-offset-ms=%g", &offset)
		if strings.Contains(option, "socket") && !strings.Contains(option, ",127.0.0.1,") {
			t.Errorf("%s is not on loopback", option)
		}
	}
	ticks := (tick.Steady - offset/1000) * 60000 / 1001
	if off := ticks - float64(int64(ticks+0.5)); off*off > 1e-12 {
		t.Errorf("with an offset of %v ms, our frame is at its tick %v", offset, ticks)
	}
	if !slices.Contains(options, "--prop:double:/sim/frame-rate-throttle-hz="+number(30000.0/1001)) {
		t.Error(options)
	}
	dir := regexp.MustCompile(`--data=(.*)`).FindStringSubmatch(strings.Join(options, "\n"))[1]
	if config, err := os.ReadFile(dir + "/fgtime.xml"); !strings.Contains(string(config), ">59.94005994") {
		t.Errorf("%v: %s", err, config)
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Errorf("%s is still there", dir)
	}
}
