package generic

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

const commas = "<var_separator>,</var_separator><line_separator>newline</line_separator>"

// both declares the channels, with the stepper and the records that they work with.
var both = featuretest.Conducted(func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
	stepped, records := stepper.Declare(tree, sim), record.Declare(tree)
	stepped.Record(records)
	check, in, out := Declare(tree, func(string) func(steadyclock.Instant) { return nil }, stepped)
	return func(ctx context.Context, env *feature.Env) error {
		for _, start := range []feature.Start{check, in, out, records.Start, stepped.Start} {
			if err := start(ctx, env); err != nil {
				return err
			}
		}
		return nil
	}
})

// A session runs on a scripted clock from Unix time 1,800,000,000.
type session struct {
	*featuretest.Session
	t *testing.T
}

// open takes settings as PATH=VALUE, and channels as they are.
func open(t *testing.T, settings ...string) (*session, error) {
	t.Helper()
	for i, s := range settings {
		if !strings.Contains(s, "=") {
			settings[i] = fmt.Sprintf("/sim/time/generic/channel[%d]=%s", i, s)
		}
	}
	s, err := featuretest.Start(t, scripted.New(time.Unix(1_800_000_000, 0)),
		append(settings, "/sim/fg-root=testdata"), both)
	return &session{s, t}, err
}

func start(t *testing.T, settings ...string) *session {
	t.Helper()
	s, err := open(t, settings...)
	if err != nil {
		t.Fatal(err)
	}
	s.Poll()
	return s
}

func definitionFile(t *testing.T, body string) string {
	t.Helper()
	return write(t, filepath.Join(t.TempDir(), "def.xml"), xmlOf(body))
}

func (s *session) link(field string) props.Value { return s.Tree.Get("/sim/time/links/link/" + field) }

func (s *session) await(what string, done func() bool) {
	s.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for s.Poll(); !done(); s.Poll() {
		time.Sleep(100 * time.Microsecond)
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s: %v", what, s.link("detail"))
		}
	}
}

func (s *session) awaitCounts(received, malformed int) {
	s.t.Helper()
	s.await(fmt.Sprint(received, " records and ", malformed, " malformed ones"), func() bool {
		return s.link("received").Int() == int64(received) && s.link("malformed").Int() == int64(malformed)
	})
}

func (s *session) dial() net.Conn {
	s.t.Helper()
	network, addr, _ := strings.Cut(s.link("name").String(), "://")
	conn, err := net.Dial(network, addr)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

func (s *session) send(conn net.Conn, text string) {
	s.t.Helper()
	if _, err := io.WriteString(conn, text); err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) expect(want map[string]string) {
	s.t.Helper()
	for path, value := range want {
		if got := s.Tree.Get(path).Text(); got != value {
			s.t.Errorf("%s is %q, want %q", path, got, value)
		}
	}
}

func (s *session) closeAndRead(path string) string {
	s.t.Helper()
	if err := s.Close(); err != nil {
		s.t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

// sink returns a UDP port and a function that reads its next datagram.
func sink(t *testing.T) (port string, next func() string) {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return fmt.Sprint(conn.LocalAddr().(*net.UDPAddr).Port), func() string {
		b := make([]byte, 2000)
		n, err := conn.Read(b)
		if err != nil {
			t.Fatal(err)
		}
		return string(b[:n])
	}
}

func TestStampsComeAtTheChannelsRateThroughAPauseAndAStall(t *testing.T) {
	path := filepath.Join(t.TempDir(), "stamps.csv")
	s := start(t, "file,out,40,"+path+",timestamp")
	for range 4 {
		s.Frame()
	}
	s.Set(clockprops.Freeze, "true")
	s.Clock.Host().(*scripted.Host).Sleep(100 * time.Millisecond)
	s.Frame()
	const want = "0,216000000000,1800000000000000000,0.000000000,0.000000000,0\n" +
		"1,216000000003,1800000000025000000,0.016666667,0.025000000,0\n" +
		"2,216000000006,1800000000050000000,0.050000000,0.025000000,0\n" +
		"3,216000000018,1800000000150000000,0.050000000,0.100000000,1\n"
	if got := s.closeAndRead(path); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestBinaryStampIsSixLittleEndianDoubles(t *testing.T) {
	port, next := sink(t)
	s := start(t, "socket,out,4,,"+port+",udp,timestamp-binary", clockprops.SpeedUp+"=2")
	for range 16 {
		s.Frame()
	}
	next()
	var got [6]float64
	datagram := next()
	if _, err := binary.Decode([]byte(datagram), binary.LittleEndian, &got); err != nil || len(datagram) != 48 {
		t.Fatalf("%d bytes: %v", len(datagram), err)
	}
	if off := got[2] - 1_800_000_000.25; off > -5e-7 && off < 5e-7 {
		got[2] = 0
	}
	if want := [6]float64{1, 216000000030, 0, 0.5, 0.25, 0}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPreambleAndPostambleAreDatagramsOfTheirOwn(t *testing.T) {
	port, next := sink(t)
	s := start(t, "socket,out,60,,"+port+",udp,text-out")
	s.Frame()
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if got := []string{next(), next(), next()}; got[0] != "begin\n" || !strings.HasPrefix(got[1], "0.000000,") ||
		got[2] != "end\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheWayToTheSocketAllocatesNothing(t *testing.T) {
	port, _ := sink(t)
	out := "socket,out,120,," + port + ",udp,"
	s := start(t, out+"timestamp", out+"timestamp-binary", out+"text-out", out+"binary-kiss", out+"binary-host",
		"socket,in,60,,0,udp,text-in", "/g/s=abc", "double:/g/d=2.5")
	if n := testing.AllocsPerRun(50, func() { s.Frame() }); n != 0 {
		t.Errorf("%v allocations a frame", n)
	}
}

func TestOutputFindsANodeThatWasDeletedAndMadeAgain(t *testing.T) {
	port, next := sink(t)
	s := start(t, "socket,out,60,,"+port+",udp,"+definitionFile(t,
		commas+"<chunk><node>/a</node></chunk><chunk><node>/sim/time/links/link[9]/sent</node></chunk>"), "/a=1")
	s.Frame()
	if err := s.Tree.Apply(props.Write{Path: "/a", Remove: true}); err != nil {
		t.Fatal(err)
	}
	s.Set("/a", "2")
	s.Poll()
	s.Frame()
	if got := next() + next(); got != "1,0\n2,0\n" {
		t.Errorf("got %q", got)
	}
}

func TestTCPOutputGreetsEachNewConnection(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	s := start(t, fmt.Sprintf("socket,out,60,,%d,tcp,text-out", listener.Addr().(*net.TCPAddr).Port))
	heard := make(chan string, 2)
	go func() {
		for range 2 {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			lines := bufio.NewReader(conn)
			first, _ := lines.ReadString('\n')
			second, _ := lines.ReadString(',')
			conn.Close()
			heard <- first + second
		}
	}()
	s.await("two connections", func() bool { s.Frame(); return len(heard) == 2 })
	if got := <-heard + <-heard; got != strings.Repeat("begin\n0.000000,", 2) {
		t.Errorf("got %q", got)
	}
}

func TestInputMatchesFlightGear(t *testing.T) {
	c := readCapture(t)
	s := start(t, "socket,in,60,,0,udp,binary-in")
	for i, step := range c.Input["binary-in"] {
		datagram, _ := hex.DecodeString(step.Hex)
		s.send(s.dial(), string(datagram))
		s.awaitCounts(i+1, 0)
		s.Frame()
		s.expect(step.After)
	}

	s = start(t, "socket,in,60,,0,udp,text-in")
	conn, steps := s.dial(), c.Input["text-in"]
	// FlightGear reads "true" as false, and takes the short line "4".
	steps[1].After["/in/c"] = "true"
	steps[2].After, steps[3].After = steps[1].After, steps[1].After
	for i, counts := range [][2]int{{1, 0}, {2, 0}, {2, 1}, {2, 1}, {3, 1}} {
		s.send(conn, steps[i].Text)
		s.awaitCounts(counts[0], counts[1])
		s.Frame()
		s.expect(steps[i].After)
	}
}

func TestAMalformedRecordIsCountedAndChangesNothing(t *testing.T) {
	s := start(t, "socket,in,60,,0,udp,"+definitionFile(t,
		commas+`<chunk><node>/a</node><type>float</type></chunk><chunk><node>/b</node></chunk>
		<chunk><node>/sim/speed-up</node><type>double</type></chunk><chunk><node>/s</node><type>string</type></chunk>
		<chunk><node>/sim/time/elapsed-sec</node></chunk>`))
	conn := s.dial()
	s.send(conn, " 1.5, +7 ,2,ok,0,\r\n")
	for i, c := range [][2]string{
		{"9,9,3,x", "4 fields where the definition has 5"},
		{"9,9x,3,x,0", `field 2 is "9x"`},
		{"9,,3,x,0", `field 2 is ""`}, {"nan,9,3,x,0", "not a finite number"},
		{"1e39,9,3,x,0", "field 1: not a finite"},
		{"9,2147483648,3,x,0", "too large for the type int"}, {"9,9,-3,x,0", "/sim/speed-up: refused"},
		{"9,9,3," + strings.Repeat("x", 4097) + ",0", "limit of 4096 bytes"}, {"\x1b[2J", `"\x1b[2J"`},
	} {
		s.send(conn, c[0]+"\n")
		s.awaitCounts(1, i+1)
		s.Frame()
		s.Poll()
		s.expect(map[string]string{"/a": "1.5", "/b": "7", clockprops.SpeedUp: "2", "/s": "ok"})
		if detail := s.link("detail").String(); !strings.Contains(detail, c[1]) {
			t.Errorf("%.20q gave %s", c[0], detail)
		}
	}
	if !strings.Contains(s.Logged(), "field 5 is skipped: /sim/time/elapsed-sec is read-only") {
		t.Error(s.Logged())
	}
}

func TestExtraTextFieldsAreIgnoredWithOneWarning(t *testing.T) {
	s := start(t, "socket,in,60,,0,udp,"+definitionFile(t, commas+`<chunk><node>/a</node></chunk>`))
	s.send(s.dial(), "1,junk\n2,3,4\n")
	s.awaitCounts(2, 0)
	s.Frame()
	s.expect(map[string]string{"/a": "2"})
	if strings.Count(s.Logged(), "the rest are ignored") != 1 {
		t.Error(s.Logged())
	}
}

func TestBinaryInputChecksSizeAndFooterAndReportsItsState(t *testing.T) {
	s := start(t,
		"socket,in,60,,0,udp,"+definitionFile(t, `<binary_mode>true</binary_mode><record_length>6</record_length>
		<binary_footer>magic,0x41424344</binary_footer><chunk><node>/a</node><type>byte</type></chunk>`))
	conn := s.dial()
	state := func(want outlet.State) {
		t.Helper()
		s.Poll()
		if s.link("state").String() != string(want) {
			t.Errorf("the link is %v, want %v", s.link("state"), want)
		}
	}
	state(outlet.Waiting)
	for _, datagram := range []string{"\x01.ABC", "\x01.ABCDE", "\x01.ABCE"} {
		s.send(conn, datagram)
	}
	s.awaitCounts(0, 3)
	state(outlet.Down)
	s.send(conn, "\x07.ABCD")
	s.send(conn, "\xfe.")
	s.awaitCounts(2, 3)
	state(outlet.Up)
	for range 130 {
		s.Frame()
	}
	state(outlet.Waiting)
	s.expect(map[string]string{"/a": "-2"})
}

func TestInputWaitsForItsBeatAndLosesNoRelativeStep(t *testing.T) {
	s := start(t,
		"socket,in,10,,0,tcp,"+definitionFile(t, commas+`<chunk><node>/sum</node><relative>true</relative></chunk>
		<chunk><node>/flip</node><type>bool</type><relative>true</relative></chunk><chunk/>`), "/sum=100")
	s.Frame()
	conn := s.dial()
	s.send(conn, strings.Repeat("2,1,skipped\n", 1001)+"5,1")
	conn.Close()
	s.awaitCounts(1001, 1)
	s.send(s.dial(), "-2,0,\n") // The sender has restarted.
	s.awaitCounts(1002, 1)
	for range 5 {
		s.Frame()
	}
	s.expect(map[string]string{"/sum": "100"})
	s.Frame()
	s.expect(map[string]string{"/sum": "2100", "/flip": "true"})
}

func TestTCPInputRefusesSendersOverTheLimit(t *testing.T) {
	s := start(t, "socket,in,10,,0,tcp,timestamp")
	for range maxSenders + 1 {
		s.dial()
	}
	s.await("a refusal", func() bool { return s.link("dropped").Int() == 1 })
}

func TestPartOfALineIsNotJoinedToALateOrForeignDatagram(t *testing.T) {
	var got []string
	g := &datagrams{splitter: newSplitter(define(t, commas+"<chunk/>").input, func(record []byte, err error) {
		got = append(got, fmt.Sprint(string(record), " ", err))
	})}
	for _, d := range []struct {
		text     string
		port, ms int
	}{{"1", 1, 0}, {"2\n3", 1, 900}, {"4\n5", 1, 1800}, {"6\n7", 2, 1801}, {"8", 2, 2500}, {"9\n", 2, 2900}} {
		g.take(netio.Datagram{
			Bytes: []byte(d.text), From: netip.AddrPortFrom(netip.IPv6Loopback(), uint16(d.port)),
			Arrived: steadyclock.Instant(d.ms) * 1e6,
		})
	}
	want := []string{
		"12 <nil>", "34 <nil>", ` "5" never got its line end "\n"`,
		"6 <nil>", ` "78" never got its line end "\n"`, "9 <nil>",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFilePlaysOneRecordABeatIntoThatBeatsOutput(t *testing.T) {
	dir := t.TempDir()
	def := definitionFile(t, commas+
		`<preamble>a,b\n</preamble><chunk><node>/a</node></chunk><chunk><node>/b</node><type>double</type></chunk>`)
	in, out := write(t, filepath.Join(dir, "in.csv"),
		"\ufeffa,b\r\n1,0.5\r\n\r\n,\r\n2,oops\r\n3,1.5"), filepath.Join(dir, "out.csv")
	s := start(t, "file,in,30,"+in+","+def+",repeat,2", "file,out,30,"+out+","+def)
	for _, counts := range [][2]int{{1, 0}, {1, 1}, {2, 1}, {3, 1}, {3, 2}, {4, 2}, {4, 2}} {
		s.awaitCounts(counts[0], counts[1])
		s.Frame()
		s.Frame()
	}
	s.await("the end", func() bool {
		return strings.HasPrefix(s.link("detail").String(), "the file has ended; malformed: line 5: field 2")
	})
	if got, want := s.closeAndRead(out), "a,b\n"+strings.Repeat("1,0.5\n1,0.5\n3,1.5\n", 2)+"3,1.5\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMistakeCostsNoFile(t *testing.T) {
	dir := t.TempDir()
	kept := write(t, filepath.Join(dir, "kept.csv"), "precious")
	stamps := write(t, filepath.Join(dir, "stamps.csv"), "1,2,3,4,5,0\n")
	out, overwrite := "file,out,60,"+kept+",timestamp", record.OverwritePath+"=true"
	for want, settings := range map[string][]string{
		"give --overwrite": {out},
		"an input and an output": {"file,out,60," + stamps + ",timestamp",
			"file,in,60," + stamps + ",timestamp", overwrite},
		"another output":       {out, out, overwrite},
		`no definition "nope"`: {out, "socket,in,60,,0,udp,nope", overwrite},
		"line 1: 1 fields where": {out,
			"file,in,60," + write(t, filepath.Join(dir, "semicolons.csv"), "1;2;3;4;5;0\n") + ",timestamp", overwrite},
		"line 2: over the limit": {out, "file,in,60," + write(t, filepath.Join(dir, "endless.csv"),
			"\n"+strings.Repeat("1", 3*maxRecord)) + ",timestamp", overwrite},
		"has no records": {out,
			"file,in,60," + write(t, filepath.Join(dir, "empty.csv"), "\n") + ",timestamp", overwrite},
		"has no <input>":        {out, "socket,in,60,,0,udp,text-out", overwrite},
		"not a regular file":    {out, "file,in,60," + dir + ",timestamp", overwrite},
		"absent.csv: ":          {out, "file,in,60," + filepath.Join(dir, "absent.csv") + ",timestamp", overwrite},
		"no such definition fi": {"file,out,60," + kept + "," + filepath.Join(dir, "absent"), overwrite},
	} {
		_, err := open(t, settings...)
		if text, _ := os.ReadFile(kept); err == nil || !strings.Contains(err.Error(), want) ||
			string(text) != "precious" {
			t.Errorf("%v gave %v and left %q", settings, err, text)
		}
	}
	s := start(t, out, overwrite)
	s.Frame()
	if got := s.closeAndRead(kept); !strings.HasPrefix(got, "0,") || strings.Count(got, "\n") != 1 {
		t.Errorf("overwriting left %q", got)
	}
}
