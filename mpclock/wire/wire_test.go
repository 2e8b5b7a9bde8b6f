package wire_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/mpclock/wire"
)

type capture struct {
	note     string
	datagram []byte
	want     wire.Packet
}

// captures returns packets recorded from FlightGear 2020.3.16, as a separate decoder read them.
func captures(t testing.TB) (all []capture) {
	for _, name := range []string{"multiplayer.jsonl", "multiplayer-minimal.json"} {
		data, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for in := json.NewDecoder(bytes.NewReader(data)); in.More(); {
			var line struct {
				Note, Hex string
				Decoded   struct {
					Callsign, Model       string
					Time, Lag             float64
					Position, Orientation [3]float64
					Linear                [3]float64 `json:"linear_vel"`
					Angular               [3]float64 `json:"angular_vel"`
				}
			}
			if err := in.Decode(&line); err != nil {
				t.Fatal(err)
			}
			datagram, err := hex.DecodeString(line.Hex)
			if err != nil {
				t.Fatal(err)
			}
			d := line.Decoded
			all = append(all, capture{line.Note, datagram, wire.Packet{
				Callsign: d.Callsign, Model: d.Model, Time: mpclock.Time(d.Time), Interval: d.Lag,
				Position: d.Position, Orientation: d.Orientation, Velocity: d.Linear, Spin: d.Angular,
			}})
		}
	}
	if len(all) != 11 {
		t.Fatalf("read %d captures, want 11", len(all))
	}
	return all
}

func TestReadsAndWritesWhatFlightGearSent(t *testing.T) {
	for _, c := range captures(t) {
		got, err := wire.Parse(c.datagram)
		if err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", c.note, got, err, c.want)
		}
		ours := c.want.Append([]byte("x"))[1:]
		// The length, the range and the properties are the sender's choice.
		if !bytes.Equal(ours[:12], c.datagram[:12]) || !bytes.Equal(ours[20:228], c.datagram[20:228]) {
			t.Errorf("%s: wrote\n%x, want\n%x", c.note, ours, c.datagram[:232])
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	word := func(at int, v uint32) func([]byte) []byte {
		return func(b []byte) []byte { binary.BigEndian.PutUint32(b[at:], v); return b }
	}
	for want, spoil := range map[string]func([]byte) []byte{
		"not a FlightGear":   word(0, 0),
		"protocol version":   word(4, 0x10002),
		"not a position":     word(8, 1),
		"claims to have 9":   word(12, 9),
		"not 228":            func(b []byte) []byte { return word(12, 228)(b[:228]) },
		"not 1240":           func(b []byte) []byte { return word(12, 1240)(append(b, make([]byte, 1000)...)) },
		"holds NaN":          word(128, 0x7ff80000),
		"NaN or an infinity": word(200, math.Float32bits(float32(math.Inf(-1)))),
		"multiplayer packet": func([]byte) []byte { return nil },
	} {
		if _, err := wire.Parse(spoil(new(wire.Packet).Append(nil))); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLongTextsAreCutAndAppendDoesNotAllocate(t *testing.T) {
	p := wire.Packet{Callsign: "ABCDEFGHIJ", Model: strings.Repeat("m", 200), Time: 5}
	b := p.Append(nil)
	if got, err := wire.Parse(b); err != nil || got.Callsign != "ABCDEFG" || len(got.Model) != wire.MaxModel ||
		got.Time != 5 {
		t.Errorf("got %+v, %v", got, err)
	}
	if n := testing.AllocsPerRun(10, func() { b = p.Append(b[:0]) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range captures(f) {
		f.Add(c.datagram)
	}
	f.Fuzz(func(t *testing.T, datagram []byte) {
		p, err := wire.Parse(datagram)
		if err != nil {
			return
		}
		if again, err := wire.Parse(p.Append(nil)); err != nil || again != p {
			t.Errorf("%+v came back as %+v, %v", p, again, err)
		}
	})
}
