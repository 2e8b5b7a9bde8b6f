//go:build peers && linux

// Package links_test runs the generic and multiplayer links against real FlightGear.
package links_test

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

// A dataDir is a folder of definitions, for FlightGear's --data and our --fg-root.
type dataDir string

func (d dataDir) put(t testing.TB, name, xml string) {
	t.Helper()
	folder := filepath.Join(string(d), "Protocol")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, name+".xml"), []byte(xml), 0o600); err != nil {
		t.Fatal(err)
	}
}

// define writes a definition that has the same body in both directions.
func (d dataDir) define(t testing.TB, name, body string) {
	t.Helper()
	d.put(t, name, "<?xml version=\"1.0\"?>\n<PropertyList><generic><output>"+body+"</output><input>"+body+"</input></generic></PropertyList>")
}

const commas = "<var_separator>,</var_separator><line_separator>newline</line_separator>"

// doubles returns the body of a text definition of those properties.
func doubles(paths ...string) string {
	body := commas
	for _, path := range paths {
		body += "<chunk><type>double</type><format>%.10f</format><node>" + path + "</node></chunk>"
	}
	return body
}

func numbers(t testing.TB, line []byte) (values []float64) {
	t.Helper()
	if err := json.Unmarshal([]byte("["+string(line)+"]"), &values); err != nil {
		t.Fatalf("%q: %v", line, err)
	}
	return values
}

func start(t testing.TB, data dataDir, args ...string) *rig.Process {
	t.Helper()
	return rig.Start(t, append([]string{"run", "--fg-root", string(data)}, args...)...)
}

// A sink keeps the datagrams that reach a port, with the kernel's receive times.
type sink struct {
	port string
	mu   sync.Mutex
	got  []netio.Datagram
}

// newSink also passes each datagram to hooks.
func newSink(t testing.TB, hooks ...func([]byte)) *sink {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	s := &sink{port: strconv.Itoa(conn.LocalAddr().(*net.UDPAddr).Port)}
	var reading sync.WaitGroup
	t.Cleanup(func() { conn.Close(); reading.Wait() })
	reading.Go(func() {
		netio.Receive(conn, steadyclock.New(steadyclock.Config{}), func(d netio.Datagram) {
			for _, hook := range hooks {
				hook(d.Bytes)
			}
			d.Bytes = slices.Clone(d.Bytes)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.got = append(s.got, d)
		})
	})
	return s
}

func (s *sink) all() []netio.Datagram {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.got
}

// next waits for that many datagrams from now on.
func (s *sink) next(t testing.TB, count int) []netio.Datagram {
	t.Helper()
	seen := len(s.all())
	rig.Eventually(t, "datagrams on port "+s.port, func() bool { return len(s.all()) >= seen+count })
	return s.all()[seen : seen+count]
}

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}
