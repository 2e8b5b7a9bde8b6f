package group

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/timemanager"
)

var someCard = Card{
	ID: 7, Edition: 3, Name: "Kabine ü", Address: netip.MustParseAddrPort("127.0.0.1:1"), Lineage: 9,
	Joined: time.Hour, Settled: true, Steered: true, Leaving: true, FrameOffset: -ms,
}

func someMessage() *message {
	return &message{
		From: someCard, Age: time.Minute, Ask: true, Cursor: 5,
		Timeline: simtime.Timeline{Rate: grid.Rate, Anchors: []simtime.Anchor{{Version: simtime.Version{Tick: 1 << 38}, Speed: timemanager.RealTime}}},
		Reports:  []report{{7, Health{State: servo.Locked, Offset: -µs, LateP99: ms}}},
	}
}

func TestMessageSurvivesTheWireAndNoPartOfOneDoes(t *testing.T) {
	packet := someMessage().encode()
	if got, err := decodeMessage(packet); err != nil || !reflect.DeepEqual(got, someMessage()) {
		t.Errorf("got %+v, %v", got, err)
	}
	for n := range packet {
		if _, err := decodeMessage(packet[:n]); err == nil {
			t.Errorf("the first %d bytes passed", n)
		}
	}
}

func TestMessagesBeyondTheLimitsAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*message){
		"name":    func(m *message) { m.From.Name = strings.Repeat("n", MaxName+1) },
		"anchors": func(m *message) { m.Timeline.Anchors = make([]simtime.Anchor, simtime.MaxAnchors+1) },
		"speed":   func(m *message) { m.Timeline.Anchors[0].Speed = 1000*timemanager.RealTime + 1 },
		"age":     func(m *message) { m.Age = -1 },
	} {
		m := someMessage()
		spoil(m)
		if _, err := decodeMessage(m.encode()); err == nil {
			t.Errorf("a bad %s passed", name)
		}
	}
}

func TestLargestMessageFitsADatagramAndHasRoomForReports(t *testing.T) {
	m := someMessage()
	m.From.Name, m.Timeline.Anchors = strings.Repeat("n", MaxName), make([]simtime.Anchor, simtime.MaxAnchors)
	if m.Reports = make([]report, m.room()); len(m.Reports) == 0 || len(m.encode()) > maxMessage {
		t.Errorf("%d reports make %d bytes", len(m.Reports), len(m.encode()))
	}
}

func TestNameCannotSteerATerminal(t *testing.T) {
	card := someCard
	card.Name = "a\x1b[2J\n\xff"
	if got, _, err := decodeCard(card.encode()); err != nil || got.Name != "a?[2J??" {
		t.Errorf("got %q, %v", got.Name, err)
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(someMessage().encode())
	f.Fuzz(func(t *testing.T, packet []byte) {
		m, err := decodeMessage(packet)
		if err != nil {
			return
		}
		if again, err := decodeMessage(m.encode()); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v came back as %+v, %v", m, again, err)
		}
		w := newWorld(t, 1, lan)
		s := w.add(0, 0, founder)
		w.Run(100 * ms)
		m.From.Address, m.From.Lineage = s.card.Address, s.card.Lineage
		if m.Timeline.Check() == nil {
			s.deliver(m)
			s.pulse(pause(true), step(1))
			w.Run(300 * ms)
		}
	})
}
