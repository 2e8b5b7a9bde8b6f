//go:build peers && linux

package links_test

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

const (
	peer = "/ai/models/multiplayer/"
	// metresPerDegree is along the equator at 5000 ft.
	metresPerDegree = (6378137 + 1524) * math.Pi / 180

	// FlightGear serves telnet and generic channels after it has advanced its clocks
	// but before it moves any aircraft, so a position there is this much older than the clock.
	frameDt = "/sim/time/delta-realtime-sec"
)

func TestMultiplayerAgainstFlightGear(t *testing.T) {
	data, truth := dataDir(t.TempDir()), newSink(t)
	const theirs, ours = "5000", "5001" // FlightGear failed on the high ports that the kernel picks.
	data.define(t, "truth", doubles("/sim/time/mp-clock-sec", "/position/longitude-deg", "/orientation/heading-deg", frameDt))
	fg := rig.FlightGear(t, "--data="+string(data), "--callsign=FGFS", "--heading=90",
		"--prop:double:/sim/frame-rate-throttle-hz=30", // Not ours, so that its frameDt cannot hide a frame of ours.
		"--multiplay=in,10,127.0.0.1,"+theirs, "--multiplay=out,10,127.0.0.1,"+ours,
		"--prop:bool:/sim/multiplay/lag/master=true", "--prop:bool:/sim/multiplay/lag/apply-close=true",
		"--generic=socket,out,60,127.0.0.1,"+truth.port+",udp,truth")

	t.Run("its real-time mode shows us where we are", func(t *testing.T) { showUs(t, fg, data, theirs) })

	t.Run("the built-in set-up meets it", func(t *testing.T) {
		p := start(t, data, "--config", "flightgear", "--telnet", "0")
		rig.Eventually(t, "each to see the other", func() bool {
			latitude, _ := strconv.ParseFloat(fg.Get(peer+"position/latitude-deg"), 64) // It may be empty at first.
			return math.Abs(latitude-0.001) < 1e-6 && strings.Contains(rig.Run(t, "", "ls", peer, "--telnet", p.Address("telnet")).Stdout(), "FGFS")
		})
	})

	data.define(t, "shown", doubles("/sim/time/mp-clock-sec", peer+"position/longitude-deg", peer+"orientation/true-heading-deg",
		peer+"clock/real-time", peer+"clock/shown-sec", peer+"lag/pps-averaged", peer+"velocities/uBody-fps", "/sim/time/mp-clock-offset-sec"))
	shown := newSink(t)
	await := func(t *testing.T, what string, done func(v []float64) bool) {
		t.Helper()
		rig.Eventually(t, what, func() bool { return done(numbers(t, shown.next(t, 1)[0].Bytes)) })
	}
	watching := []string{"--multiplay", "in,10,," + ours, "--generic", "socket,out,60,," + shown.port + ",udp,shown"}
	// check compares where we show it with where it says that it was at the time shown.
	check := func(t *testing.T) {
		t.Helper()
		var misses []float64
		frames := shown.next(t, 120)
		truth.next(t, 30)
		var track [][]float64
		for _, d := range truth.all() {
			v := numbers(t, d.Bytes)
			v[0] -= v[3]
			track = append(track, v)
		}
		for _, d := range frames {
			v := numbers(t, d.Bytes)
			i, _ := slices.BinarySearchFunc(track, v[4], func(at []float64, time float64) int { return cmp.Compare(at[0], time) })
			if i == 0 || i == len(track) || math.Abs(v[2]-track[i][2]) > 0.1 {
				t.Fatalf("we show %v, outside its track or on another heading", v)
			}
			a, b := track[i-1], track[i]
			misses = append(misses, math.Abs(v[1]-a[1]-(b[1]-a[1])*(v[4]-a[0])/(b[0]-a[0]))*metresPerDegree)
		}
		if t.Logf("median error %.3f m", percentile(misses, 50)); percentile(misses, 50) > 0.5 {
			t.Error("that is too far")
		}
	}
	fg.Do("setd /controls/engines/engine/throttle 0.05")

	t.Run("we show it where it is", func(t *testing.T) {
		start(t, data, watching...)
		await(t, "real time at speed", func(v []float64) bool {
			return v[3] == 1 && math.Abs(math.Remainder(v[4]-v[0], 86400)) < 1e-6 && math.Abs(v[5]-10) < 1 && v[6] > 150
		})
		check(t)

		fg.Do("run pause")
		await(t, "it to stand still", func(v []float64) bool { return v[6] == 0 })
		fg.Do("run pause")
		fg.Do("setd /sim/time/mp-clock-offset-sec 123.4")
		await(t, "its own clock", func(v []float64) bool {
			return v[3] == 0 && v[6] > 150 && math.Abs(math.Remainder(v[4]-v[0]-123.4, 86400)) < 0.02
		})
		check(t)
	})

	t.Run("following it finds its offset", func(t *testing.T) {
		fg.Do("setd /sim/time/mp-clock-offset-sec 123.4")
		start(t, data, append(watching, "--follow-callsign", "FGFS")...)
		await(t, "its offset", func(v []float64) bool { return v[3] == 1 && math.Abs(math.Remainder(v[7]-123.4, 86400)) < 0.01 })
	})
}

// showUs flies east at 100 m/s, as a model that answers each stamp with its state.
func showUs(t *testing.T, fg *rig.FGFS, data dataDir, port string) {
	data.put(t, "model", "<PropertyList><generic><output>"+doubles("/sim/time/mp-clock-sec")+"</output><input>"+
		doubles("/position/mp-time-sec", "/position/longitude-deg")+"</input></generic></PropertyList>")
	input := rig.FreePort(t, "udp")
	conn, err := net.Dial("udp", "127.0.0.1:"+input)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	began := fg.Float("/sim/time/mp-clock-sec")
	longitudeAt := func(mp float64) float64 { return -30 + 100*math.Remainder(mp-began, 86400)/metresPerDegree }
	model := newSink(t, func(stamp []byte) {
		mp, _ := strconv.ParseFloat(strings.TrimSpace(string(stamp)), 64) // A wrong one fails the test below.
		fmt.Fprintf(conn, "%f,%.10f\n", mp, longitudeAt(mp))
	})
	start(t, data, "--callsign", "FGTIME", "--multiplay", "out,10,,"+port,
		"--generic", "socket,out,20,,"+model.port+",udp,model", "--generic", "socket,in,60,,"+input+",udp,model",
		"--prop", "/position/longitude-deg=-30", "--prop", "/position/altitude-ft=5000", "--prop", "/orientation/heading-deg=90",
		"--prop", "/orientation/roll-deg=20", "--prop", "/velocities/speed-east-fps="+fmt.Sprint(100/0.3048))

	rig.Eventually(t, "FlightGear's real-time mode", func() bool {
		return slices.Equal(fg.GetAll(peer+"callsign", peer+"controls/compensate-lag"), []string{"FGTIME", "2"})
	})
	model.next(t, 20)
	var misses []float64
	for range 60 {
		v := numbers(t, []byte(strings.Join(fg.GetAll("/sim/time/mp-clock-sec", peer+"position/longitude-deg", peer+"position/latitude-deg",
			peer+"position/altitude-ft", peer+"orientation/true-heading-deg", peer+"orientation/roll-deg", frameDt), ",")))
		if math.Abs(v[2]) > 1e-5 || math.Abs(v[3]-5000) > 1 || math.Abs(v[4]-90) > 0.01 || math.Abs(v[5]-20) > 0.01 {
			t.Fatalf("it shows %v", v)
		}
		misses = append(misses, math.Abs(v[1]-longitudeAt(v[0]-v[6]))*metresPerDegree)
	}
	// Its default mode would be some 15 m behind, and one frame is 1.7 m.
	if t.Logf("median error %.3f m", percentile(misses, 50)); percentile(misses, 50) > 0.5 {
		t.Error("that is too far")
	}
}
