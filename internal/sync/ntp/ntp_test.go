package ntp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

var loopback = netip.MustParseAddr("127.0.0.1")

func newServer(host steadyclock.Host) *Server {
	clock := steadyclock.New(steadyclock.Config{Host: host})
	return &Server{Clock: clock, Quality: func() Quality { return Quality{Stratum: 2} }}
}

// serve runs s on loopback, and lets spoil change each reply.
func serve(t *testing.T, s *Server, spoil func(reply []byte) []byte) netip.AddrPort {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback.AsSlice()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		packet := make([]byte, 1500)
		for {
			n, from, err := conn.ReadFromUDPAddrPort(packet)
			if err != nil {
				return
			}
			if reply := s.reply(packet[:n], from.Addr(), s.Clock.Now(), 0); reply != nil {
				_, _ = conn.WriteToUDPAddrPort(spoil(reply), from)
			}
		}
	}()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort()
}

func intact(reply []byte) []byte { return reply }

// ask tries again after the failures that a busy machine can cause.
func ask(t *testing.T, source Source, clock *steadyclock.Clock) (sample servo.Sample, err error) {
	for range 20 {
		sample, err = source.Ask(t.Context(), clock)
		if !errors.Is(err, errSilent) {
			break
		}
	}
	return sample, err
}

func sourceAt(t *testing.T, address netip.AddrPort) Source {
	sources, err := Config{Servers: []string{address.String()}}.Sources()
	if err != nil {
		t.Fatal(err)
	}
	return sources[0]
}

func TestSampleBoundsTheTruthWhateverTheWallClockSays(t *testing.T) {
	server := newServer(nil)
	clock := steadyclock.New(steadyclock.Config{ErrorOffset: -time.Hour})
	s, err := ask(t, sourceAt(t, serve(t, server, intact)), clock)
	if err != nil {
		t.Fatal(err)
	}
	before, truth, after := clock.Read().Base, server.Clock.Now(), clock.Read().Base
	const slack = 5 * time.Microsecond
	from, to := s.Answered.Add(before.Sub(s.Received)-slack), s.Arrived.Add(after.Sub(s.Sent)+slack)
	if truth < from || truth > to {
		t.Errorf("the server's time %d is outside %d to %d", truth, from, to)
	}
}

func TestTwoNamesOfOneServerGetOneVote(t *testing.T) {
	address, clock := serve(t, newServer(nil), intact), steadyclock.New(steadyclock.Config{})
	mapped := fmt.Sprintf("[::ffff:127.0.0.1]:%d", address.Port())
	sources, err := Config{Servers: []string{address.String(), mapped}}.Sources()
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := ask(t, sources[0], clock); err != nil {
			t.Fatal(err)
		}
		_, err := ask(t, sources[1], clock)
		if err == nil || !strings.Contains(err.Error(), "the same server as another, "+address.String()) {
			t.Fatalf("the second name got %v", err)
		}
	}
}

func TestTheRolloverOf2036ChangesNothing(t *testing.T) {
	rollover := time.Date(2036, 2, 7, 6, 28, 16, 0, time.UTC)
	host := scripted.New(rollover.Add(-2*time.Second + 123456789))
	server := newServer(host)
	source, clock := sourceAt(t, serve(t, server, intact)), steadyclock.New(steadyclock.Config{})
	for range 10 {
		if s, err := ask(t, source, clock); err != nil || s.Answered != server.Clock.Now() {
			t.Errorf("at %v the client read %v, %v", server.Clock.Now().Time(), s.Answered.Time(), err)
		}
		host.Sleep(500 * time.Millisecond)
	}
}

func TestBadRepliesAreRefused(t *testing.T) {
	kiss := func(code string) func([]byte) {
		return func(r []byte) { r[atStratum] = 0; copy(r[atSource:], code) }
	}
	shift := func(r []byte, at int, by uint64) {
		binary.BigEndian.PutUint64(r[at:], binary.BigEndian.Uint64(r[at:])+by)
	}
	for _, c := range []struct {
		want  string
		spoil func(reply []byte)
	}{
		{"fewer requests", kiss("RATE")},
		{"denies", kiss("DENY")},
		{"denies", kiss("RSTR")},
		{"denies", func(r []byte) { kiss("DENY")(r); clear(r[atReceive:]) }},
		{"fewer requests", func(r []byte) { kiss("RATE")(r); clear(r[atReference:]) }},
		{"precision", func(r []byte) { r[atPrecision] = 5 }},
		{"not synchronised", kiss("INIT")},
		{"not synchronised", func(r []byte) { r[0] |= leapUnsynchronised }},
		{"not synchronised", func(r []byte) { r[atStratum] = 16 }},
		{"may be 4s wrong", func(r []byte) { r[atDispersion+1] = 4 }},
		{"didn't match", func(r []byte) { r[atOrigin]++ }},
		{"invalid mode", func(r []byte) { r[0]++ }},
		{"transmit time", func(r []byte) { clear(r[atTransmit:]) }},
		{"impossible", func(r []byte) { clear(r[atReceive:atTransmit]); shift(r, atReceive, 0x84<<56) }},
		{"impossible", func(r []byte) { shift(r, atTransmit, 1<<32-1<<20) }},
		{"backwards", func(r []byte) { shift(r, atReceive, 10<<32) }},
	} {
		address := serve(t, newServer(nil), func(r []byte) []byte { c.spoil(r); return r })
		_, err := ask(t, sourceAt(t, address), steadyclock.New(steadyclock.Config{}))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// An orphan is an ntpd with no source, which serves its own time to an isolated network.
func TestAnOrphanIsAcceptedWhateverItsReferenceTime(t *testing.T) {
	const month = 30 * 86400 << 32
	for name, reference := range map[string]func(now uint64) uint64{
		"never set":               func(uint64) uint64 { return 0 },
		"set a month ago":         func(now uint64) uint64 { return now - month },
		"put back by an operator": func(now uint64) uint64 { return now + month },
	} {
		address := serve(t, newServer(nil), func(r []byte) []byte {
			r[atStratum] = 10
			copy(r[atSource:], loopback.AsSlice())
			binary.BigEndian.PutUint64(r[atReference:], reference(binary.BigEndian.Uint64(r[atTransmit:])))
			return r
		})
		if s, err := ask(t, sourceAt(t, address), steadyclock.New(steadyclock.Config{})); err != nil || s.Stratum != 10 {
			t.Errorf("%s: stratum %d, %v", name, s.Stratum, err)
		}
	}
}

func request() []byte { return append([]byte{4<<3 | modeClient}, make([]byte, headerSize-1)...) }

func TestSealCoversBothDirections(t *testing.T) {
	seal, clock := NewSeal([]byte("secret"), 7), steadyclock.New(steadyclock.Config{})
	sealed := func() *Server {
		s := newServer(nil)
		s.Seal = &seal
		return s
	}
	if _, err := ask(t, Member(servo.Source{}, serve(t, sealed(), intact), seal), clock); err != nil {
		t.Error(err)
	}
	altered := serve(t, sealed(), func(r []byte) []byte { r[atTransmit+7]++; return r })
	_, err := ask(t, Member(servo.Source{}, altered, seal), clock)
	if err == nil || !strings.Contains(err.Error(), "key") {
		t.Errorf("an altered reply gave %v", err)
	}
	for name, packet := range map[string][]byte{
		"no seal":        request(),
		"another key":    NewSeal([]byte("other"), 7).append(request(), request()),
		"another member": NewSeal([]byte("secret"), 8).append(request(), request()),
	} {
		if sealed().reply(packet, loopback, 0, 0) != nil {
			t.Errorf("%s was answered", name)
		}
	}
}

func TestRateLimit(t *testing.T) {
	s := newServer(nil)
	s.Limit = NewLimiter(4)
	flood := func(from netip.Addr, now time.Duration) (answers, kisses int) {
		for range 100 {
			if reply := s.reply(request(), from, 0, steadyclock.Mono(now)); bytes.Contains(reply, []byte("RATE")) {
				kisses++
			} else if reply != nil {
				answers++
			}
		}
		return answers, kisses
	}
	if answers, kisses := flood(loopback, 0); answers != 8 || kisses != 1 || s.Limit.Refused() != 92 {
		t.Errorf("a burst got %d answers and %d kisses; %d refused", answers, kisses, s.Limit.Refused())
	}
	if answers, _ := flood(loopback, time.Second); answers != 4 {
		t.Errorf("a second later it got %d answers", answers)
	}
	// Two addresses share a decision once in thousands of runs; three never do.
	first, _ := flood(loopback.Next(), time.Second)
	second, _ := flood(loopback.Next().Next(), time.Second)
	if max(first, second) != 8 {
		t.Errorf("other clients got %d and %d answers", first, second)
	}
}

func TestQualityReportsTheClocksState(t *testing.T) {
	for _, c := range []struct {
		status servo.Status
		want   Quality
	}{
		{servo.Status{State: servo.Free}, Quality{Stratum: 10}},
		{servo.Status{State: servo.Acquiring}, Quality{}},
		{servo.Status{State: servo.TooFar, Stratum: 1}, Quality{}},
		{servo.Status{State: servo.Holdover, Stratum: 2, ErrorBound: ms}, Quality{Stratum: 3, Distance: ms}},
		{servo.Status{State: servo.Locked, Stratum: 14, ReferenceID: 7}, Quality{Stratum: 15, ReferenceID: 7}},
		{servo.Status{State: servo.Locked, Stratum: 15}, Quality{}},
	} {
		if got := QualityOf(c.status); got != c.want {
			t.Errorf("%v: got %+v", c.status.State, got)
		}
	}
}

func FuzzServer(f *testing.F) {
	f.Add(request())
	f.Fuzz(func(t *testing.T, packet []byte) {
		if reply := newServer(nil).reply(packet, loopback, 0, 0); len(reply) > len(packet) || IsRequest(reply) {
			t.Errorf("the reply %x could amplify or loop", reply)
		}
	})
}
