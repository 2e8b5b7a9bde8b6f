package group

import (
	"bytes"
	"encoding/hex"
	"net/netip"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/timemanager"
)

var oldInfo = Info{
	ID: 7, Edition: 3, Name: "Kabine ü", Address: netip.MustParseAddrPort("127.0.0.1:1"), Group: 9,
	Joined: time.Hour, Settled: true, Preferred: true, Steered: true, FrameOffset: -ms,
}

func oldMessage() *message {
	return &message{
		From: oldInfo, Age: time.Minute, Rate: grid.Rate, Ask: true, Cursor: 5,
		OldAnchors: []oldAnchor{{Tick: 1 << 38, Speed: 1e9}, {
			Tick: 1<<38 + 120, Count: 1, Author: 7, Cause: uint8(simtime.Step), Steps: 125, Billionths: 25e7,
			Speed: 25e8, Paused: true, Stepped: 5, Jumped: -3 * time.Second,
		}},
		Reports: []report{{7, Health{servo.Locked, true, -µs, 2 * µs, 3 * µs, 4 * µs, ms}}},
	}
}

func taggedMessage() *message {
	m := oldMessage()
	from := &m.From
	from.Tagged, from.Running, from.Adrift, from.Jumped, from.Resynced, from.Holder = true, true, true, -time.Second, ms, "pilot"
	from.Gathered = 3
	ceiling := simtime.Ceiling{Bounded: true, Run: 2, Steps: 3, Fast: true}
	write := simtime.Write{
		ID:     simtime.ID{Tick: 1 << 38, Count: 4, Author: 5},
		Change: simtime.Change{Kind: simtime.SetLease, Paused: true, Speed: 6, Run: 7, Steps: 8, Tick: 9, Date: -10, Ceiling: ceiling},
	}
	base := simtime.NewAnchor(write, simtime.State{
		Tick: 1 << 38, Run: 11, Start: timemanager.Position{Steps: 12, Billionths: 13}, At: timemanager.Position{Steps: 14, Billionths: 15},
		Epoch: 16, Speed: 17, Paused: true, ResumeAt: 18, PauseAt: 19, Leases: []simtime.Lease{{Ceiling: simtime.Hold, Holder: 20, Expires: 21}},
	})
	m.WantsState, m.News, m.State = true, []simtime.Write{write}, &snapshot{base, []simtime.Write{write}}
	m.Digest, m.Label, m.Summary = &digest{22, 23}, &runLabel{24, 25}, &Summary{"degraded", "late", "jsbsim up"}
	return m
}

func pinned(t *testing.T, name string) []byte {
	text, err := os.ReadFile("testdata/" + name + ".hex")
	if err != nil {
		t.Fatal(err)
	}
	packet, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil {
		t.Fatal(err)
	}
	return packet
}

// The first release wrote the files named v1.
func TestPinnedPacketsAreReadWholeAndWrittenAlike(t *testing.T) {
	for name, want := range map[string]*message{"v1-message": oldMessage(), "tagged-message": taggedMessage()} {
		packet := pinned(t, name)
		if got, err := decodeMessage(packet); err != nil || !reflect.DeepEqual(got, want) || !bytes.Equal(want.encode(), packet) {
			t.Errorf("%s: read %+v, %v; wrote %x", name, got, err, want.encode())
		}
	}
	meta := pinned(t, "v1-info")
	if got, err := decodeInfo(meta); err != nil || got != oldInfo || !bytes.HasPrefix(taggedMessage().From.encode(), meta) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestUnknownEntriesAreSkipped(t *testing.T) {
	packet := appendEntry(taggedMessage().encode(), 999, []byte("from a later release"))
	if got, err := decodeMessage(packet); err != nil || !reflect.DeepEqual(got, taggedMessage()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNoPartOfAnOldMessagePasses(t *testing.T) {
	packet := oldMessage().encode()
	for n := range packet {
		if _, err := decodeMessage(packet[:n]); err == nil {
			t.Errorf("the first %d bytes passed", n)
		}
	}
}

func TestMessagesBeyondTheLimitsAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*message){
		"name":           func(m *message) { m.From.Name = strings.Repeat("n", MaxName+1) },
		"anchors":        func(m *message) { m.OldAnchors = make([]oldAnchor, maxOldAnchors+1) },
		"speed":          func(m *message) { m.OldAnchors[0].Speed = topSpeed + 1 },
		"age":            func(m *message) { m.Age = -1 },
		"step":           func(m *message) { m.News[0].Change.Steps = -1 },
		"base":           func(m *message) { m.State.Base.At.Billionths = 1e9 },
		"count of lease": func(m *message) { m.State.Base.Leases = make([]simtime.Lease, simtime.MaxLeases+1) },
	} {
		m := taggedMessage()
		spoil(m)
		if _, err := decodeMessage(m.encode()); err == nil {
			t.Errorf("a bad %s passed", name)
		}
	}
}

func TestTheLargestUsualMessagesFitADatagram(t *testing.T) {
	long := strings.Repeat("n", 1000)
	from := Info{ID: 1, Name: long[:MaxName], Holder: long[:MaxName], Tagged: true}
	old := &message{From: from, OldAnchors: make([]oldAnchor, maxOldAnchors), Reports: make([]report, reportsBesideOldAnchors)}
	old.From.Tagged = false
	for name, m := range map[string]*message{
		"news":   {From: from, News: make([]simtime.Write, writesInMessage)},
		"answer": {From: from, Reports: make([]report, reportsBesideSummary), Digest: &digest{}, Summary: &Summary{long, long, long}},
		"old":    old,
	} {
		if size := len(m.encode()); size > maxDatagram {
			t.Errorf("%s: %d bytes", name, size)
		}
	}
	if size := len(from.encode()); size > memberlist.MetaMaxSize {
		t.Errorf("the info has %d bytes", size)
	}
}

func TestTextCannotSteerATerminal(t *testing.T) {
	m := taggedMessage()
	m.From.Name, m.From.Holder, m.Summary.Links = "a\x1b[2J\n\xff", "\a", "\n"
	if got, err := decodeMessage(m.encode()); err != nil || got.From.Name+got.From.Holder+got.Summary.Links != "a?[2J????" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(oldMessage().encode())
	f.Add(taggedMessage().encode())
	f.Fuzz(func(t *testing.T, packet []byte) {
		m, err := decodeMessage(packet)
		if err != nil {
			return
		}
		if again, err := decodeMessage(m.encode()); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v came back as %+v, %v", m, again, err)
		}
		if m.From.Group == 0 {
			return
		}
		w := newWorld(t, 1, lan)
		s := w.add(0, 0, founder)
		w.Run(100 * ms)
		m.From.Address, m.From.Group = s.info.Address, s.info.Group
		s.receive(m)
		s.outbox = nil
		s.command(pause(true), step(1))
		w.Run(300 * ms)
	})
}
