package lockstep

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

func emptySim() *sim { return &sim{random: rand.New(rand.NewPCG(1, 0)), link: lan} }

func TestPlayersStartOnTheSameTick(t *testing.T) {
	m := newSim(1, testSettings(4, 2, 0), link{delay: 60 * time.Millisecond, loss: 0.2})
	m.pass(5 * time.Second)
	host := m.players[0].status
	for _, p := range m.players {
		if s := p.status; s.StartTick != host.StartTick || s.ClockOffset != 0 ||
			p.tick-steadyclock.Tick(s.Realtics-1) != host.StartTick {
			t.Errorf("at tick %d: %+v", p.tick, s)
		}
	}
}

func TestPlayersWhoseClocksDifferStartTogether(t *testing.T) {
	m := newSim(1, testSettings(4, 4, 0), link{delay: 40 * time.Millisecond})
	for i, offset := range []time.Duration{0, time.Hour, -400 * 24 * time.Hour, 310 * time.Millisecond} {
		m.players[i].offset = offset
	}
	m.pass(20 * time.Second)
	agree(t, m.players...)
	for _, p := range m.players {
		s := p.status
		if apart := s.Realtics - m.players[0].status.Realtics; max(apart, -apart) > 2 || s.Lost > 1 ||
			s.Gametics < 600 ||
			(s.ClockOffset+p.offset).Abs() > 45*time.Millisecond {
			t.Errorf("clock %v ahead: %+v", p.offset, s)
		}
	}
}

func TestEachMismatchedSettingIsRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*Settings){
		`rules is "v2" here and "test" at the host`: func(s *Settings) { s.Rules = "v2" },
		"rate is 60 here and 35 at the host":        func(s *Settings) { s.Rate = steadyclock.Hz(60) },
		"players is 3 here and 2 at the host":       func(s *Settings) { s.Players = 3 },
		"command size is 4 here and 8 at the host":  func(s *Settings) { s.CommandSize = 4 },
		"input delay is 3 here and 2 at the host":   func(s *Settings) { s.InputDelay = 3 },
		"lead is 5 here and 14 at the host":         func(s *Settings) { s.Lead = 5 },
		"timeout is 1s here and 5s at the host":     func(s *Settings) { s.Timeout = time.Second },
	} {
		s := testSettings(2, 2, 0)
		other := s
		change(&other)
		m := emptySim()
		host, wrong := m.add(s, nil, 0), m.add(other, nil, 0)
		m.pass(time.Second)
		if !errors.Is(wrong.err, ErrRefused) || !strings.HasSuffix(wrong.err.Error(), ": "+want) ||
			host.status.Packets.Refused == 0 {
			t.Errorf("got %v, want %q", wrong.err, want)
		}
		right := m.add(s, nil, 0)
		m.playFor(10)
		m.until(t, time.Minute, "the end", m.over)
		finished(t, host, right)
	}
}

func TestPlacesGoToThoseWhoAskAndLatecomersAreRefused(t *testing.T) {
	s, m := testSettings(3, 2, 0), emptySim()
	m.add(s, nil, 0)
	first := m.add(s, nil, 0)
	m.pass(time.Second)
	choosy, rival := m.add(s, nil, 2), m.add(s, nil, 2)
	m.pass(time.Second)
	late := m.add(s, nil, 0)
	m.pass(time.Second)
	if choosy.err != nil {
		choosy, rival = rival, choosy
	}
	if first.status.Player != 3 || choosy.status.Player != 2 || !errors.Is(rival.err, ErrRefused) ||
		!errors.Is(late.err, ErrRefused) {
		t.Errorf("players %d and %d; %v; %v", first.status.Player, choosy.status.Player, rival.err, late.err)
	}
}

func TestAGuestWhoGoesFreesItsPlace(t *testing.T) {
	s, m := testSettings(3, 2, 0), emptySim()
	host, polite := m.add(s, nil, 0), m.add(s, nil, 2)
	m.pass(time.Second)
	rival := m.add(s, nil, 2)
	m.pass(time.Second)
	if rival.err == nil || !strings.Contains(rival.err.Error(), "already is a player 2") {
		t.Errorf("got %v", rival.err)
	}
	polite.leave()
	m.pass(50 * time.Millisecond)
	crashing := m.add(s, nil, 2)
	m.pass(time.Second)
	crashing.stopped = true
	m.pass(2 * time.Second)
	a, b := m.add(s, nil, 2), m.add(s, nil, 0)
	m.playFor(10)
	m.until(t, 3*time.Second, "the end", m.over)
	finished(t, host, a, b)
	if crashing.err != nil {
		t.Error(crashing.err)
	}
}

func TestAnotherKeyGetsNoAnswer(t *testing.T) {
	s, m := testSettings(2, 2, 0), emptySim()
	host, guest := m.add(s, bytes.Repeat([]byte{1}, 32), 0), m.add(s, bytes.Repeat([]byte{2}, 32), 0)
	m.pass(time.Second)
	if p := host.status.Packets; p.Foreign < 30 || p.Sent != 0 || guest.status.Joined != 0 {
		t.Errorf("%+v", p)
	}
}

// capture plays a short game of two and returns every packet of it.
func capture(t failer, seed uint64) (packets []datagramTo) {
	m := newSim(seed, testSettings(2, 2, 0), lan)
	m.tap = func(from, to int, packet []byte) { packets = append(packets, datagramTo{m.now, from, to, packet}) }
	m.playFor(20)
	m.until(t, time.Minute, "the end", m.over)
	return packets
}

func TestPacketsOfAnEarlierRunDoNothing(t *testing.T) {
	old := capture(t, 1)
	m := newSim(2, testSettings(2, 2, 0), lan)
	replay := func() {
		for _, d := range old {
			m.players[d.to].receive(simAddr(9), d.packet)
			m.step()
		}
	}
	m.playFor(300)
	m.cut = func(int, int) bool { return true }
	replay()
	if host, guest := m.players[0].status, m.players[1].status; host.Joined != 1 || guest.Joined != 0 ||
		host.Packets.Foreign == 0 || guest.Packets.Foreign == 0 {
		t.Fatalf("%+v, %+v", host, guest)
	}
	m.cut = nil
	m.pass(time.Second)
	replay()
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players...)
}

func TestReplayedPacketsDoNotKeepADeadPlayerIn(t *testing.T) {
	m := midGame(2, lan)
	var last []byte
	m.tap = func(from, _ int, packet []byte) {
		if from == 1 {
			last = packet
		}
	}
	m.pass(time.Second)
	m.players[1].stopped = true
	host := m.players[0]
	m.until(t, 6*time.Second, "the drop", func() bool {
		m.post(1, 0, last)
		return host.status.TimedOut.Has(2)
	})
}

func TestDamagedPacketsAreCountedAndIgnored(t *testing.T) {
	m := midGame(2, lan)
	var packet []byte
	m.tap = func(from, _ int, p []byte) {
		if from == 1 {
			packet = p
		}
	}
	m.pass(time.Second)
	host, sample := m.players[0], packet
	before := host.status.Packets
	for i := range sample {
		flipped := bytes.Clone(sample)
		flipped[i] ^= 1
		host.receive(simAddr(1), flipped)
		host.receive(simAddr(1), sample[:i])
	}
	host.receive(simAddr(1), host.envelope.seal(bytes.Clone(sample[:len(sample)-tagSize-1])))
	before.Foreign += 2 * int64(len(sample))
	before.Malformed++
	if host.status.Packets != before {
		t.Errorf("got %+v, want %+v", host.status.Packets, before)
	}
	m.until(t, time.Minute, "the end", m.over)
	finished(t, m.players...)
}

// The packets are signed after mutation, as any local process could do when there is no key.
func FuzzPacket(f *testing.F) {
	for i, d := range capture(f, 1) {
		if i < 12 || i%16 == 0 {
			f.Add(d.packet[:len(d.packet)-tagSize], uint8(d.at/(10*time.Millisecond)))
		}
	}
	f.Fuzz(func(t *testing.T, packet []byte, when uint8) {
		m := newSim(1, testSettings(2, 2, 0), lan)
		m.pass(time.Duration(when) * 10 * time.Millisecond)
		for i, p := range m.players {
			p.receive(simAddr(1-i), p.envelope.seal(bytes.Clone(packet)))
		}
		m.pass(time.Second)
		for _, p := range m.players {
			p.leave()
		}
		m.until(t, 8*time.Second, "the end", m.over)
	})
}
