package nativefdm

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/blend"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// captured returns a packet from FlightGear 2020.3, and some of the properties that it was made from.
func captured(t testing.TB) ([]byte, map[string]float64) {
	var capture struct {
		Hex    string
		Sender map[string]float64
	}
	text, err := os.ReadFile("testdata/flightgear.json")
	check(t, err)
	check(t, json.Unmarshal(text, &capture))
	packet, err := hex.DecodeString(capture.Hex)
	check(t, err)
	return packet, capture.Sender
}

func valueOf(values []props.Value, path string) props.Value {
	return values[slices.IndexFunc(fields, func(f field) bool { return f.path == path })]
}

// with returns a copy of a packet with a value at an offset.
func with(packet []byte, offset int, value any) []byte {
	packet = slices.Clone(packet)
	_, _ = binary.Encode(packet[offset:], binary.BigEndian, value)
	return packet
}

func as25(packet []byte) []byte {
	return with(slices.Insert(slices.Clone(packet), 304, make([]byte, 144)...), 0, uint32(25))
}

func TestBothVersionsGiveFlightGearsProperties(t *testing.T) {
	packet, want := captured(t)
	packet = with(with(with(with(packet, 128, uint32(2)), 148, float32(2400)), 328, float32(0.5)), 404, float32(0.25))
	want["/engines/engine[1]/running"], want["/engines/engine[2]/rpm"] = 1, 2400
	want["/gear/gear[2]/position-norm"], want["/surface-positions/spoilers-pos-norm"] = 0.5, 0.25
	for _, p := range [][]byte{packet, with(as25(packet), 424, 0.125)} {
		values, err := decode(p)
		check(t, err)
		for path, x := range want {
			if got := valueOf(values, path).Float(); math.Abs(got-x) > 1e-5 {
				t.Errorf("version %d gives %s as %v, not %v", p[3], path, got, x)
			}
		}
		if level := valueOf(values, "/consumables/fuel/tank[1]/level-m3"); (level == props.Of(0.125)) != (p[3] == 25) {
			t.Errorf("version %d gives the second tank the level %q", p[3], level)
		}
	}
}

func TestAPacketIsWrittenAsFlightGearWroteIt(t *testing.T) {
	packet, _ := captured(t)
	values, err := decode(packet)
	check(t, err)
	var ours [size24]byte
	encode(&ours, values, time.Unix(1798209525, 0))
	// The warp and the visibility are not read.
	if want := with(packet, 360, uint64(0)); !bytes.Equal(ours[:], want) {
		t.Errorf("the packet is\n%x, not\n%x", ours, want)
	}
}

func TestWhatASenderLeavesOutHasNoValue(t *testing.T) {
	packet, _ := captured(t)
	values, err := decode(with(with(with(packet, 32, float32(-9999)), 68, float32(math.NaN())), enginesAt, uint32(1)))
	check(t, err)
	var ours [size24]byte
	encode(&ours, values, time.Time{})
	again, err := decode(ours[:])
	check(t, err)
	for _, path := range []string{"/position/altitude-agl-ft", "/engines/engine[1]/rpm"} {
		if valueOf(values, path).Type() != props.None || valueOf(again, path).Type() != props.None {
			t.Errorf("%s has a value", path)
		}
	}
	if v := valueOf(values, "/velocities/airspeed-kt"); v.Type() != props.None {
		t.Errorf("the airspeed is %v", v)
	}
}

func TestMalformedPacketsAreNamed(t *testing.T) {
	packet, _ := captured(t)
	for want, p := range map[string][]byte{
		"too few":                      packet[:3],
		"has 408 bytes, not 407":       packet[:407],
		"has 552 bytes, not 408":       with(packet, 0, uint32(25)),
		"version 23 is not":            with(packet, 0, uint32(23)),
		"little-endian":                with(packet, 0, uint32(24<<24)),
		"altitude-ft is not a finite":  with(packet, 24, math.Inf(1)),
		"heading-deg is not a finite":  with(packet, 44, float32(math.NaN())),
		"the packet takes radians":     with(packet, 16, 47.0),
		"longitude-deg is not a finit": with(packet, 8, math.MaxFloat64),
	} {
		if _, err := decode(p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, not %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	packet, _ := captured(f)
	f.Add(packet)
	f.Add(as25(packet))
	f.Fuzz(func(t *testing.T, packet []byte) {
		values, err := decode(packet)
		if err != nil {
			return
		}
		for i, v := range values {
			if math.IsNaN(v.Float() - v.Float()) {
				t.Fatalf("%s is %v", fields[i].path, v)
			}
		}
		var ours [size24]byte
		if encode(&ours, values, time.Time{}); !bytes.Equal(ours[36:48], packet[36:48]) {
			t.Fatalf("the attitude %x is written as %x", packet[36:48], ours[36:48])
		}
	})
}

// The sender's clock is 200 ppm fast, and each packet is up to 8 ms late.
func TestASendersOwnPaceBecomesAnEvenMotion(t *testing.T) {
	const start, frame = steadyclock.Instant(1e18), time.Second / 60
	for _, hz := range []float64{10, 30, 50, 60, 120, 500} {
		p, random := playout{blender: blend.New([]string{"/x"})}, rand.New(rand.NewPCG(1, 2))
		sent, arrives, shown, before := 0.0, start, make([]props.Value, 1), 0.0
		for n := range 1800 {
			now := start.Add(time.Duration(n) * frame)
			for arrives <= now {
				p.add(arrives, []props.Value{props.Of(sent)})
				sent += 1 / hz
				arrives = max(arrives, start.Add(time.Duration(sent*0.9998e9+random.Float64()*8e6)))
			}
			p.play(now, shown)
			if moved := (shown[0].Float() - before) / frame.Seconds(); n > 180 && math.Abs(moved-1) > 0.1 {
				t.Fatalf("at %v Hz frame %d moved %.2f times as far as it should", hz, n, moved)
			}
			before = shown[0].Float()
		}
		end := start.Add(time.Minute)
		if p.play(end, shown); math.Abs(shown[0].Float()+1/hz-sent) > 1e-9 || p.play(end+1, shown) {
			t.Errorf("at %v Hz it does not stop on the last packet: %v", hz, shown)
		}
		p.add(end, []props.Value{props.Of(-1.0)})
		if p.play(end, shown); shown[0].Float() != -1 {
			t.Errorf("at %v Hz a new stream starts with %v", hz, shown)
		}
	}
}

func start(t *testing.T, settings ...string) (*featuretest.Session, error) {
	return featuretest.Start(t, scripted.New(time.Unix(1_800_000_000, 0)), settings, func(tree *props.Tree) feature.Start {
		rule, in, out := Declare(tree)
		return func(ctx context.Context, env *feature.Env) error {
			return errors.Join(rule(), in(ctx, env), out(ctx, env))
		}
	})
}

const channelIs = "/sim/time/native-fdm/channel="

func TestOneSessionFeedsAnother(t *testing.T) {
	for _, protocol := range []string{"udp", "tcp"} {
		receiver, err := start(t, channelIs+"socket,in,60,,0,"+protocol)
		check(t, err)
		check(t, receiver.Tree.Set("/position/altitude-ft", props.Of(0)))
		_, port, _ := net.SplitHostPort(receiver.Addr(serviceName).String())
		sender, err := start(t, channelIs+"Socket, OUT, 60, 127.0.0.1, "+port+", "+protocol,
			"/position/altitude-ft=1000.5", "/gear/gear[1]/wow=true")
		check(t, err)
		rig.Eventually(t, "a packet over "+protocol, func() bool {
			sender.Frame()
			receiver.Frame()
			return math.Abs(receiver.Tree.Get("/position/altitude-ft").Float()-1000.5) < 1e-9
		})
		if tree := receiver.Tree; !tree.Get("/gear/gear[1]/wow").Bool() || tree.Get("/gear/gear[2]/wow").Type() != props.None {
			t.Errorf("over %s the wheels are wrong", protocol)
		}

		conn, err := net.Dial(protocol, "127.0.0.1:"+port)
		check(t, err)
		_, err = conn.Write([]byte("junk"))
		check(t, errors.Join(err, conn.Close()))
		rig.Eventually(t, "junk to count", func() bool {
			receiver.Poll()
			return receiver.Tree.Get(feature.LinksPath+"/malformed").Int() == 1
		})
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, c := range [][]string{
		{"not socket,in|out", channelIs + "file,in,60,flight.bin"},
		{"direction", channelIs + "socket,bi,60,,0,udp"},
		{"udp or tcp", channelIs + "socket,in,60,,0,sctp"},
		{"rate", channelIs + "socket,in,0,,0,udp"},
		{"two inputs", channelIs + "socket,in,60,,0,udp", "/sim/time/native-fdm/channel[1]=socket,in,60,,0,tcp"},
	} {
		if _, err := start(t, c[1:]...); err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%v gave the error %v", c[1:], err)
		}
	}
}
