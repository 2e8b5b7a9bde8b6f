package ntp

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// listen passes each datagram on a new loopback port to use.
func listen(t *testing.T, clock *steadyclock.Clock, use func(netio.Datagram)) netip.AddrPort {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: loopback.AsSlice()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go netio.Receive(conn, clock, use)
	return conn.LocalAddr().(*net.UDPAddr).AddrPort()
}

func stamplessKiss() []byte {
	kiss := make([]byte, headerSize)
	kiss[0] = 4<<3 | modeServer
	copy(kiss[atSource:], "DENY")
	return kiss
}

func TestAKissWithoutTheRequestsStampYieldsToARealReply(t *testing.T) {
	s := newServer(nil)
	address := listen(t, s.Clock, func(d netio.Datagram) {
		_ = d.Reply(stamplessKiss())
		s.Answer(d)
	})
	source := sourceAt(t, address)
	for range 2 {
		if _, err := ask(t, source, s.Clock); err != nil {
			t.Error(err)
		}
	}
}

func TestNothingIsSentWhileAKissIsBeingConfirmed(t *testing.T) {
	clock, asker := steadyclock.New(steadyclock.Config{}), &client{}
	address := listen(t, clock, func(d netio.Datagram) { _ = d.Reply(stamplessKiss()) })
	outcome := make(chan error, 1)
	go func() {
		_, err := asker.query(t.Context(), clock, address)
		outcome <- err
	}()
	for len(outcome) == 0 {
		if _, held := asker.kissing.Load(address); held {
			break
		}
		time.Sleep(ms)
	}
	_, err := asker.query(t.Context(), clock, address)
	if !errors.Is(err, errHeld) && len(outcome) == 0 {
		t.Errorf("the second request got %v", err)
	}
	if err := <-outcome; !errors.Is(err, servo.ErrDenied) {
		t.Errorf("the first request got %v", err)
	}
}

func TestAFollowUpGivesTheTransmitTime(t *testing.T) {
	seal := NewSeal(nil, 1)
	for name, c := range map[string]struct {
		spoil func(followUp []byte) []byte
		used  bool
	}{
		"intact":          {func(f []byte) []byte { return seal.append(f, f) }, true},
		"lost":            {func([]byte) []byte { return nil }, false},
		"unsealed":        {func(f []byte) []byte { return NewSeal(nil, 2).append(f, f) }, false},
		"another request": {func(f []byte) []byte { f[atOrigin]++; return seal.append(f, f) }, false},
	} {
		s := newServer(scripted.New(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)))
		s.Seal = &seal
		now := s.Clock.Now()
		address := listen(t, s.Clock, func(d netio.Datagram) {
			if s.reply(d.Bytes, loopback, now, 0) == nil {
				return // It is a primer.
			}
			header := slices.Clone(s.buffer[:headerSize])
			copy(header[atSource:], twoStep)
			_ = d.Reply(seal.append(slices.Clone(header), header))
			putStamp(header[atTransmit:], now+1000)
			if followUp := c.spoil(header); followUp != nil {
				_ = d.Reply(followUp)
			}
		})
		// On a busy machine a follow-up can come too late, so one success in many shows that it counts.
		used := false
		for try := 0; !used && (try < 2 || c.used && try < 100); try++ {
			sample, err := ask(t, Member(servo.Source{}, address, seal), steadyclock.New(steadyclock.Config{}))
			if err != nil {
				t.Fatal(err)
			}
			used = sample.Answered == now+1000
		}
		if used != c.used {
			t.Errorf("%s: used is %v", name, used)
		}
	}
}

func TestOnlyAMemberThatAsksIsPromisedAFollowUp(t *testing.T) {
	seal, s := NewSeal(nil, 1), newServer(nil)
	s.Seal = &seal
	header := request()
	if isTwoStep(s.reply(seal.append(header, header), loopback, 0, 0)) {
		t.Error("a released member was promised one")
	}
	copy(header[atSource:], twoStep)
	if got := isTwoStep(s.reply(seal.append(header, header), loopback, 0, 0)); got != netio.StampsSends {
		t.Errorf("promised is %v", got)
	}
}

func TestAServerThatFollowsThisSessionIsRefused(t *testing.T) {
	own := netip.MustParseAddrPort("127.0.0.1:12300")
	for _, c := range []struct {
		served  string
		stratum int
		want    error
	}{
		{"127.0.0.1:12300", 3, servo.ErrLoop},
		{"0.0.0.0:12300", 3, servo.ErrLoop},
		{"[::]:12300", 3, servo.ErrLoop},
		{"127.0.0.1:12301", 3, nil},
		{"127.0.0.1:12300", 1, nil},
	} {
		s := newServer(nil)
		s.Quality = func() Quality { return Quality{Stratum: c.stratum, ReferenceID: referenceID(own)} }
		asker := client{maxDistance: time.Second, served: func() netip.AddrPort { return netip.MustParseAddrPort(c.served) }}
		if _, err := asker.query(t.Context(), s.Clock, serve(t, s, intact)); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestReferenceIDsAreThoseOfTheRFC(t *testing.T) {
	// The second is the start of the MD5 sum of the address's 16 bytes.
	for address, want := range map[string]uint32{"192.0.2.1:123": 0xc0000201, "[::1]:123": 0xcf404dc8} {
		if got := referenceID(netip.MustParseAddrPort(address)); got != want {
			t.Errorf("%s: got %x", address, got)
		}
	}
}

// A coarseHost's clocks move in the steps of Windows' timer, one for every four readings.
type coarseHost struct{ readings int64 }

func (h *coarseHost) Now() (steadyclock.Wall, steadyclock.Mono) {
	h.readings++
	now := h.readings / 4 * 15_625_000
	return steadyclock.Wall(now), steadyclock.Mono(now)
}

func TestTheServedPrecisionIsMeasured(t *testing.T) {
	if got := int8(newServer(&coarseHost{}).reply(request(), loopback, 0, 0)[atPrecision]); got != -6 {
		t.Errorf("steps of 1/64 s are served as 2^%d s", got)
	}
}

func TestDuringASmearClientsGetUTCAndMembersGetSteadyTime(t *testing.T) {
	midnight, seal := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), NewSeal(nil, 1)
	status := servo.Status{State: servo.Locked, Stratum: 1}
	status.Leap = servo.Leap{At: steadyclock.Instant(midnight.UnixNano()), By: time.Second}
	s := newServer(scripted.New(midnight.Add(-30 * time.Minute)))
	expect := func(packet []byte, ahead time.Duration) {
		reply, want := s.reply(packet, loopback, s.Clock.Now(), 0), make([]byte, 8)
		putStamp(want, s.Clock.Now().Add(ahead))
		if reply[0]&leapUnsynchronised != leapInsert || !slices.Equal(reply[atTransmit:headerSize], want) {
			t.Errorf("got %x, want a warning and %x", reply, binary.BigEndian.Uint64(want))
		}
	}
	s.Quality = func() Quality { return QualityOf(status) }
	expect(request(), time.Second/2)
	s.Seal, s.Quality = &seal, func() Quality { return MemberQualityOf(status) }
	expect(seal.append(request(), request()), 0)
}
