package rig

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// FlightGearData is where Debian keeps FlightGear's data files.
const FlightGearData = "/usr/share/games/flightgear"

// An FGFS is a running FlightGear. Its methods are for one goroutine.
type FGFS struct {
	*Process
	// Telnet is the address of its property server, which it polls every frame.
	Telnet string

	conn    net.Conn
	replies *bufio.Reader
}

// FlightGear starts the real program without a window, as a UFO at rest 5000 ft
// above 0° N 30° W, throttled to 60 Hz, and waits until its clocks run. It ends
// with the test. The package's TestMain must be [MainIsolated].
//
// The arguments are added to its command line. It needs the Debian packages
// flightgear, xvfb, dbus and libgl1-mesa-dri.
func FlightGear(t testing.TB, args ...string) *FGFS {
	t.Helper()
	port := FreePort(t, "tcp")
	line := FlightGearLine(t, nil, append([]string{TelnetOption(port)}, args...)...)
	return AwaitFlightGear(t, StartCommand(t, exec.Command(line[0], line[1:]...)), port)
}

// TelnetOption has FlightGear poll a telnet port in every frame.
func TelnetOption(port string) string { return "--telnet=socket,bi,120,127.0.0.1," + port + ",tcp" }

// FlightGearLine starts a display for the program of [FlightGear], and returns its command line, which opens no port.
// machine is the command that enters the network namespace where it will run, or nil for the test's own.
func FlightGearLine(t testing.TB, machine []string, args ...string) []string {
	t.Helper()
	requireLoopbackOnly(t)
	// Abstract sockets belong to the network namespace, so other tests cannot clash with these.
	display := startAndReadLine(t, machine, "Xvfb -displayfd 1 -screen 0 64x64x24 -nolisten tcp -nolisten unix")
	bus := startAndReadLine(t, machine,
		"dbus-daemon --session --nofork --print-address --address=unix:abstract=fgfs-"+display)
	home := flightGearHome(t)

	line := []string{
		"--geometry=64x64", "--timeofday=noon", "--ignore-autosave",
		"--prop:bool:/sim/ai/scenarios-enabled=false", "--prop:bool:/sim/menubar/visibility=false",
		"--prop:double:/sim/frame-rate-throttle-hz=60",
	}
	for off := range strings.FieldsSeq("terrasync real-weather-fetch ai-traffic sound splash-screen clouds clouds3d " +
		"hud panel save-on-exit random-objects random-vegetation random-buildings") {
		line = append(line, "--disable-"+off)
	}
	for hidden := range strings.FieldsSeq("terrain models aircraft clouds") {
		line = append(line, "--prop:bool:/sim/rendering/draw-mask/"+hidden+"=false")
	}
	// The last --prop wins but the first --lat or --aircraft, so the caller's arguments go between them.
	line = append(append(line, args...), "--aircraft=ufo", "--lat=0", "--lon=-30", "--altitude=5000")

	program, err := exec.LookPath("fgfs")
	if err != nil {
		program = "/usr/games/fgfs" // Not on root's PATH.
	}
	return append([]string{
		"env", "DISPLAY=:" + display, "DBUS_SESSION_BUS_ADDRESS=" + bus, "HOME=" + home, "FG_HOME=" + home,
		"LIBGL_ALWAYS_SOFTWARE=1", "LP_NUM_THREADS=0", program,
	}, line...)
}

// AwaitFlightGear waits until the clocks run in the FlightGear that p is, or has launched.
func AwaitFlightGear(t testing.TB, p *Process, telnetPort string) *FGFS {
	t.Helper()
	fg := &FGFS{Process: p, Telnet: "127.0.0.1:" + telnetPort}
	fg.connect()
	Eventually(t, "FlightGear's scenery", func() bool { return fg.Get("/sim/sceneryloaded") == "true" })
	Eventually(t, "FlightGear's clock", func() bool { return fg.Float("/sim/time/elapsed-sec") > 0 })
	keepNavigationCache(t, fg.Get("/sim/fg-home"))
	return fg
}

func (fg *FGFS) connect() {
	fg.t.Helper()
	// Building the navigation cache on a busy machine takes longer than Patience.
	for deadline := time.Now().Add(5 * Patience); fg.conn == nil; time.Sleep(100 * time.Millisecond) {
		if fg.Exited() || time.Now().After(deadline) {
			fg.t.Fatal("FlightGear did not open its telnet port")
		}
		fg.conn, _ = net.Dial("tcp", fg.Telnet) // Refused until it is up.
	}
	fg.t.Cleanup(func() { fg.conn.Close() })
	fg.replies = bufio.NewReader(fg.conn)
	fg.send("data")
}

func (fg *FGFS) send(commands ...string) {
	fg.t.Helper()
	_ = fg.conn.SetDeadline(time.Now().Add(Patience)) // A closed connection fails the write.
	if _, err := io.WriteString(fg.conn, strings.Join(commands, "\r\n")+"\r\n"); err != nil {
		fg.t.Fatal("writing to FlightGear: ", err)
	}
}

// GetAll returns the values of several properties, all from one frame.
// A missing property is empty.
func (fg *FGFS) GetAll(paths ...string) []string {
	fg.t.Helper()
	values := make([]string, len(paths))
	for i, path := range paths {
		values[i] = "get " + path
	}
	fg.send(values...)
	for i := range values {
		line, err := fg.replies.ReadString('\n')
		if err != nil {
			fg.t.Fatal("reading from FlightGear: ", err)
		}
		values[i] = strings.TrimSuffix(line, "\r\n")
	}
	return values
}

// Get returns the value of a property, or "" if there is none.
func (fg *FGFS) Get(path string) string {
	fg.t.Helper()
	return fg.GetAll(path)[0]
}

// Float returns the value of a property that must be a number.
func (fg *FGFS) Float(path string) float64 {
	fg.t.Helper()
	v, err := strconv.ParseFloat(fg.Get(path), 64)
	if err != nil {
		fg.t.Fatalf("FlightGear's %s: %v", path, err)
	}
	return v
}

// Set writes a property and waits until FlightGear has done so.
func (fg *FGFS) Set(path string, value any) {
	fg.t.Helper()
	fg.Do(fmt.Sprint("set ", path, " ", value))
}

// Do sends a telnet command that has no reply in data mode, such as "run pause",
// and waits until FlightGear has read it.
func (fg *FGFS) Do(command string) {
	fg.t.Helper()
	fg.send(command)
	fg.Get("/sim/model-hz")
}

// FreePort returns a loopback port ("tcp" or "udp") for a peer that cannot take
// port 0. Only inside [MainIsolated] is it safe from other tests.
func FreePort(t testing.TB, network string) string {
	t.Helper()
	if network == "udp" {
		conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		return strconv.Itoa(conn.LocalAddr().(*net.UDPAddr).Port)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// requireLoopbackOnly keeps FlightGear's open telnet port off any real network.
func requireLoopbackOnly(t testing.TB) {
	t.Helper()
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			t.Fatalf("FlightGear would listen on %s: use rig.MainIsolated", i.Name)
		}
	}
}

// startAndReadLine starts a server that prints where it listens.
func startAndReadLine(t testing.TB, machine []string, command string) (line string) {
	t.Helper()
	args := slices.Concat(machine, strings.Fields(command))
	p := StartCommand(t, exec.Command(args[0], args[1:]...))
	Eventually(t, command, func() (done bool) {
		exited := p.Exited()
		if line, _, done = strings.Cut(p.Stdout(), "\n"); !done && exited {
			t.Fatalf("%s ended at once", command)
		}
		return done
	})
	return line
}

// navigationCache returns the folder that keeps FlightGear's navigation database
// between runs. Building it takes most of a minute.
func navigationCache(t testing.TB) string {
	t.Helper()
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "fgtime-tests", "flightgear-navdata")
}

// flightGearHome returns a private FG_HOME, with a copy of the cache if there is one.
func flightGearHome(t testing.TB) string {
	t.Helper()
	home := t.TempDir()
	if _, err := os.Stat(navigationCache(t)); err == nil {
		if err := os.CopyFS(home, os.DirFS(navigationCache(t))); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

// keepNavigationCache fills the cache once. The folder appears by a rename and
// never changes afterwards, so test processes need no lock.
func keepNavigationCache(t testing.TB, home string) {
	t.Helper()
	cache := navigationCache(t)
	if _, err := os.Stat(cache); err == nil {
		return
	}
	check := func(err error) {
		if err != nil {
			t.Fatal("keeping FlightGear's navigation cache: ", err)
		}
	}
	check(os.MkdirAll(filepath.Dir(cache), 0o755))
	draft, err := os.MkdirTemp(filepath.Dir(cache), "draft") //nolint:usetesting // A rename needs the same file system.
	check(err)
	defer os.RemoveAll(draft)
	files, err := filepath.Glob(filepath.Join(home, "navdata*"))
	check(err)
	check(exec.Command("cp", append(files, draft)...).Run())
	_ = os.Rename(draft, cache) // If another process was first, its copy is as good.
}
