//go:build peers && linux

package links_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
)

// BenchmarkStampArrival has fgtime and FlightGear each send a stamp 60 times a
// second over loopback, at the same time, for 20 s. Lateness is the kernel's
// receive time minus the stamp. The ratios are ours to FlightGear's. wake is how
// late our frames began, which tells a busy machine from a slow path to the socket.
func BenchmarkStampArrival(b *testing.B) {
	const count = 1200
	data, ours, theirs := dataDir(b.TempDir()), newSink(b), newSink(b)
	data.define(b, "clock", doubles("/sim/time/steady-clock-sec"))
	rig.FlightGear(b, "--data="+string(data), "--generic=socket,out,60,127.0.0.1,"+theirs.port+",udp,clock")
	session := start(b, data, "--generic", "socket,out,60,,"+ours.port+",udp,timestamp")
	ours.next(b, 300) // FlightGear is slow while it settles.

	var our, their []float64
	for b.Loop() {
		from := len(theirs.all())
		for _, d := range ours.next(b, count) {
			stamp, err := strconv.ParseInt(string(bytes.Split(d.Bytes, []byte(","))[2]), 10, 64)
			if err != nil {
				b.Fatal(err)
			}
			our = append(our, float64(d.Arrived.Sub(steadyclock.Instant(stamp)))/1e3)
		}
		for _, d := range theirs.all()[from:] {
			their = append(their, math.Remainder(d.Arrived.Sub(d.Arrived.Midnight()).Seconds()-numbers(b, d.Bytes)[0], 86400)*1e6)
		}
	}
	if len(their) < count/10 {
		b.Fatalf("FlightGear sent only %d stamps", len(their))
	}
	session.Signal(os.Interrupt)
	wake, err := strconv.ParseFloat(session.AwaitLog(`late_p50_us=(\S+)`), 64)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(wake, "fgtime-wake-p50-µs")
	b.ReportMetric(0, "ns/op")
	for _, p := range []int{50, 90, 99} {
		b.ReportMetric(percentile(our, p), fmt.Sprintf("fgtime-p%d-µs", p))
		b.ReportMetric(percentile(their, p), fmt.Sprintf("flightgear-p%d-µs", p))
		b.ReportMetric(percentile(our, p)/percentile(their, p), fmt.Sprintf("ratio-p%d", p))
	}
}
