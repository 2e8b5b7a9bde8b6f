//go:build peers

package telnet_test

import (
	"bufio"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

type terminal struct {
	t    testing.TB
	conn net.Conn
	in   *bufio.Reader
}

func connect(t testing.TB, addr string) *terminal {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return &terminal{t, conn, bufio.NewReader(conn)}
}

// ask returns the reply to a command, with the prompt.
func (c *terminal) ask(command string) (reply string) {
	c.t.Helper()
	_ = c.conn.SetDeadline(time.Now().Add(rig.Patience)) // A closed connection fails the write.
	_, err := io.WriteString(c.conn, command+"\r\n")
	for err == nil && !strings.HasSuffix(reply, "/> ") {
		var word string
		word, err = c.in.ReadString(' ')
		reply += word
	}
	if err != nil {
		c.t.Fatalf("%s: %v after %q", command, err, reply)
	}
	return reply
}

func TestBesideFlightGear(t *testing.T) {
	httpPort := rig.FreePort(t, "tcp")
	locked := rig.File(t, "locked.xml", `<PropertyList><locked type="int" write="n">9</locked></PropertyList>`)
	fg := rig.FlightGear(t, "--httpd="+httpPort, "--config="+locked)
	t.Run("one script gets the same replies", func(t *testing.T) { compareReplies(t, fg) })
	t.Run("commands over telnet", func(t *testing.T) { useCommands(t, fg, "telnet", fg.Telnet) })
	t.Run("commands over http", func(t *testing.T) { useCommands(t, fg, "http", httpPort) })
}

// compareReplies covers what the recorded session does not.
func compareReplies(t *testing.T, fg *rig.FGFS) {
	theirs, ours := connect(t, fg.Telnet), connect(t, rig.Start(t, "run", "--telnet", "0").Address("telnet"))
	const freezes = "get /sim/freeze/clock; get /sim/freeze/master"
	for command := range strings.SplitSeq("cd /; get /sim/model-hz; get /sim/speed-up; get /sim/max-simtime-per-frame; set; "+
		"run pause; "+freezes+"; run pause force-pause=true; "+freezes+"; run pause; "+freezes+"; run pause force-play=true; "+freezes+"; "+
		"setd /sim/speed-up 2; get /sim/speed-up; set /sim/speed-up 1; "+
		"seti /t/i 12abc; get /t/i; setd /t/d 1e3; get /t/d; setb /t/i true; get /t/i; seti /t/d 3.9; get /t/d; setb /t/s 1; set /t/s x; "+
		"set /t/v 1; set /t/v/w 2; ls /t; get /t/v; "+
		"run property-adjust property=/t/d step=0.5; get /t/d; run property-multiply property=/t/d factor=4 max=10; get /t/d; "+
		"run property-toggle property=/t/s; get /t/s; run property-assign property=/t/i value=4.5; get /t/i; "+
		"del /t v; del /t nothing; ls /t; unsubscribe /t; unsubscribe", "; ") {
		if got, want := ours.ask(command), theirs.ask(command); got != want {
			t.Errorf("%s: got %q, and from FlightGear %q", command, got, want)
		}
	}
}

func useCommands(t *testing.T, fg *rig.FGFS, service, addr string) {
	at := "/" + service
	args := func(line string) []string {
		return append(strings.Fields(strings.ReplaceAll(line, "@", at)), "--"+service, addr, "--timeout", rig.Patience.String())
	}
	for _, c := range []struct {
		line   string
		status int
		want   string // part of the output
	}{
		{"get /sim/model-hz", 0, "120\n"},
		{"get --json /sim/time", 0, `"/sim/time/utc/year": 2`},
		{"ls /", 0, "\nposition/\n"},
		{"set --create @/x[1]=-2.5 @/on=true @/s=é", 0, "/x[1]=-2.5\n"},
		{"set @/on off", 0, "/on=false\n"},
		{"ls @", 0, "x[1]  double  -2.5\non    bool    false\ns     string  é\n"},
		{"set @/on maybe", 2, "not true or false"},
		{"set /sim/speedup 2", 2, "did you mean /sim/speed-up?"},
		{"get /position/altitude-fd", 2, "did you mean /position/altitude-ft?"},
		{"set /locked 1", 1, "did not change"},
		{"set /sim/time/elapsed-sec 5000", 1, "did not change to 5000"},
		{"set /sim/time/steady-clock-sec 5", 1, "did not change to 5"},
		{"set /sim/time/compute-clock-drift true", 0, "=false"},
		{"watch --count 3 /sim/time/steady-clock-sec", 0, "/sim/time/steady-clock-sec="},
		{"watch --count 2 /sim/time/gmt", 0, "/sim/time/gmt=2"},
	} {
		p := rig.Run(t, "", args(c.line)...)
		if got := p.Stdout() + p.Stderr(); p.Wait() != c.status || !strings.Contains(got, c.want) {
			t.Errorf("%s: status %d and %.400q, want %d and %q", c.line, p.Wait(), got, c.status, c.want)
		}
	}
	if got := fg.Get(at + "/x[1]"); got != "-2.5" {
		t.Errorf("FlightGear holds %q", got)
	}

	// FlightGear's own WebSocket listeners deliver nothing while it is paused.
	fg.Do("run pause")
	defer fg.Do("run pause")
	watch := rig.Start(t, args("watch @/x[1]")...)
	for i, value := range []string{"-2.5", "1", "2", "3"} {
		if i > 0 {
			fg.Set(at+"/x[1]", value)
		}
		rig.Eventually(t, "the change to "+value, func() bool { return strings.HasSuffix(watch.Stdout(), "="+value+"\n") })
	}
}

// The namespace has only loopback, so every interface is none that others can reach.
func TestEveryInterfaceIsReadOnlyUnlessAllowed(t *testing.T) {
	for allow, want := range map[string]string{"false": `-ERR "read-only`, "true": "/sim/speed-up = '2'"} {
		session := rig.Start(t, "run", "--telnet", "0.0.0.0:0", "--telnet-allow-writes="+allow)
		_, port, _ := net.SplitHostPort(session.Address("telnet"))
		if got := connect(t, "127.0.0.1:"+port).ask("set /sim/speed-up 2"); !strings.HasPrefix(got, want) {
			t.Errorf("allowed %s: got %q", allow, got)
		}
	}
}

// BenchmarkGetRoundTrip asks both servers in turn, so each request to fgtime
// finds it asleep. FlightGear polls every frame, which is its best.
func BenchmarkGetRoundTrip(b *testing.B) {
	fg := rig.FlightGear(b)
	theirs, ours := connect(b, fg.Telnet), connect(b, rig.Start(b, "run", "--telnet", "0").Address("telnet"))
	trip := func(c *terminal) float64 {
		began := time.Now()
		if reply := c.ask("get /sim/time/steady-clock-sec"); !strings.Contains(reply, "(double)") {
			b.Fatalf("got %q", reply)
		}
		return float64(time.Since(began)) / 1e3
	}
	var theirTrips, ourTrips []float64
	for b.Loop() {
		theirTrips, ourTrips = append(theirTrips, trip(theirs)), append(ourTrips, trip(ours))
	}
	slices.Sort(theirTrips)
	slices.Sort(ourTrips)
	middle := len(ourTrips) / 2
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirTrips[middle], "flightgear-p50-µs")
	b.ReportMetric(ourTrips[middle], "fgtime-p50-µs")
	b.ReportMetric(ourTrips[len(ourTrips)*99/100], "fgtime-p99-µs")
	b.ReportMetric(theirTrips[middle]/ourTrips[middle], "times-faster")
}
