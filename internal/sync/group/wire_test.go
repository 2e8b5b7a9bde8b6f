package group

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/timemanager"
)

func fullMessage() *message {
	from := Info{
		ID: 7, Edition: 3, Name: "Kabine ü", Address: netip.MustParseAddrPort("127.0.0.1:1"), Group: 9, Side: 10, FormerSide: 9,
		Joined: time.Hour, Settled: true, Preferred: true, Steered: true, FrameOffset: -ms, Running: true, Adrift: true,
		Jumped: -time.Second, Resynced: ms, Gathered: 3, Holder: "pilot", Lost: "plant", Models: true, Failure: "killed",
	}
	ceiling := simtime.Ceiling{Bounded: true, Run: 2, Steps: 3, Fast: true}
	write := simtime.Write{
		ID:     simtime.ID{Tick: 1 << 38, Count: 4, Author: 5},
		Change: simtime.Change{Kind: simtime.SetLease, Paused: true, Speed: 6, Run: 7, Steps: 8, Tick: 9, Date: -10, Ceiling: ceiling, Name: "fdm"},
	}
	base := simtime.NewAnchor(write, simtime.State{
		Tick: 1 << 38, Run: 11, Start: timemanager.Position{Steps: 12, Billionths: 13}, At: timemanager.Position{Steps: 14, Billionths: 15},
		Epoch: 16, Speed: 17, Paused: true, ResumeAt: 18, PauseAt: 19, Excused: "old", Excuses: 1,
		Leases: []simtime.Lease{{Ceiling: simtime.Hold, Holder: 20, Expires: 21, ModelMember: "fdm"}},
	})
	health := Health{State: servo.Locked, Silent: true, Offset: -µs, ErrorBound: 2 * µs, RoundTrip: 3 * µs, LateP50: 4 * µs, LateP99: ms}
	return &message{
		From: from, Age: time.Minute, RateNum: 120, RateDen: 1, Ask: true, WantsState: true, Cursor: 5,
		Reports: []report{{ID: 7, Health: health}}, News: []simtime.Write{write}, State: &snapshot{base, []simtime.Write{write}},
		Digest: &digest{22, 23}, Summary: &Summary{Verdict: "degraded", Reason: "late", Links: "jsbsim up", Usage: "jsbsim 1.0 2.5"},
	}
}

func TestAMessageComesBackWhole(t *testing.T) {
	want := fullMessage()
	if got, err := decodeMessage(encode(want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
	if got, err := decodeInfo(encode(want.From)); err != nil || got != want.From {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestNoPartOfAMessagePasses(t *testing.T) {
	packet := encode(fullMessage())
	for n := range packet {
		if _, err := decodeMessage(packet[:n]); err == nil {
			t.Errorf("the first %d bytes passed", n)
		}
	}
}

func TestMessagesBeyondTheLimitsAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*message){
		"name":           func(m *message) { m.News[0].Change.Name = strings.Repeat("n", MaxName+1) },
		"rate":           func(m *message) { m.RateDen = 0 },
		"speed":          func(m *message) { m.State.Base.Speed = topSpeed + 1 },
		"age":            func(m *message) { m.Age = -1 },
		"step":           func(m *message) { m.News[0].Change.Steps = -1 },
		"base":           func(m *message) { m.State.Base.At.Billionths = 1e9 },
		"count of lease": func(m *message) { m.State.Base.Leases = make([]simtime.Lease, simtime.MaxLeases+1) },
	} {
		m := fullMessage()
		spoil(m)
		if _, err := decodeMessage(encode(m)); err == nil {
			t.Errorf("a bad %s passed", name)
		}
	}
}

func TestTheLargestUsualMessagesFitADatagram(t *testing.T) {
	long, far := strings.Repeat("n", 1000), time.Duration(1<<60)
	name := long[:MaxName]
	from := Info{
		ID: 1 << 63, Edition: 1 << 31, Address: netip.MustParseAddrPort("[fd00::1]:1"), Group: 1 << 63, Side: 1 << 63, FormerSide: 1 << 63,
		Joined: far, FrameOffset: time.Second, Jumped: far, Resynced: far, Gathered: 1000, RigFile: 1 << 31, Name: name, Holder: name, Lost: name,
	}
	write := simtime.Write{
		ID:     simtime.ID{Tick: farTick, Count: 1 << 31, Author: 1 << 63},
		Change: simtime.Change{Name: name, Tick: farTick, Ceiling: simtime.Ceiling{Run: 1 << 30, Steps: 1 << 40}},
	}
	health := Health{Offset: far, ErrorBound: far, RoundTrip: far, LateP50: far, LateP99: far}
	summary := Summary{Verdict: long, Reason: long, Links: long, Usage: long}.tamed()
	for name, m := range map[string]*message{
		"news": {From: from, Age: far, News: slices.Repeat([]simtime.Write{write}, writesInMessage)},
		"answer": {
			From: from, Age: far, Digest: &digest{farTick, 1 << 63}, Summary: &summary,
			Reports: slices.Repeat([]report{{ID: 1 << 63, Health: health}}, reportsInMessage),
		},
	} {
		if size := len(encode(m)); size > maxDatagram {
			t.Errorf("%s: %d bytes", name, size)
		}
	}
	from.Failure = name
	if size := len(encode(from)); size > memberlist.MetaMaxSize {
		t.Errorf("the info has %d bytes", size)
	}
}

func TestTextCannotSteerATerminal(t *testing.T) {
	m := fullMessage()
	m.From.Name, m.From.Holder, m.Summary.Links = "a\x1b[2J\n", "\a", "\n"
	if got, err := decodeMessage(encode(m)); err != nil || got.From.Name+got.From.Holder+got.Summary.Links != `a\x1b[2J\n\a\n` {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzMessage(f *testing.F) {
	f.Add(encode(fullMessage()))
	f.Fuzz(func(t *testing.T, packet []byte) {
		m, err := decodeMessage(packet)
		if err != nil {
			return
		}
		if again, err := decodeMessage(encode(m)); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%+v came back as %+v, %v", m, again, err)
		}
		if m.From.Group == 0 {
			return
		}
		w := newWorld(t, 1, lan)
		s := w.add(0, 0, founder)
		w.Run(100 * ms)
		m.From.Address, m.From.Group, m.From.Side = s.info.Address, s.info.Group, s.info.Side
		s.receive(m)
		s.outbox = nil
		s.command(pause(true), step(1))
		w.Run(300 * ms)
	})
}
