// Package links_test joins fgtime sessions by generic, multiplayer and phase-locked links.
package links_test

import (
	"encoding/json"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func portOf(p *rig.Process, service string) string {
	_, port, _ := net.SplitHostPort(p.Address(service))
	return port
}

// watch returns the arguments that print some properties ten times a second.
func watch(t testing.TB, paths ...string) []string {
	t.Helper()
	xml := "<PropertyList><generic><output><var_separator>,</var_separator><line_separator>newline</line_separator>"
	for _, path := range paths {
		xml += "<chunk><type>double</type><node>" + path + "</node></chunk>"
	}
	return []string{"--generic", "file,out,10,-," + rig.File(t, "watch.xml", xml+"</output></generic></PropertyList>")}
}

// await waits until the newest line that watch printed satisfies done.
func await(t *testing.T, p *rig.Process, what string, done func(values []float64) bool) {
	t.Helper()
	rig.Eventually(t, what, func() bool {
		lines := strings.Split(p.Stdout(), "\n")
		if len(lines) < 2 {
			return false
		}
		var values []float64
		if err := json.Unmarshal([]byte("["+lines[len(lines)-2]+"]"), &values); err != nil {
			t.Fatal(err)
		}
		return done(values)
	})
}

func run(t testing.TB, watched []string, args ...string) *rig.Process {
	t.Helper()
	return rig.Start(t, append(append([]string{"run"}, watched...), args...)...)
}

func TestStampsReachAnotherSessionAcrossARestart(t *testing.T) {
	for _, c := range [][2]string{{"udp", "timestamp-binary"}, {"tcp", "timestamp"}} {
		t.Run(c[0], func(t *testing.T) {
			t.Parallel()
			receiver := run(t, watch(t, "/stamp/tick", "/stamp/grid-sec", "/stamp/paused", "/stamp/sequence"), "--generic", "socket,in,60,,0,"+c[0]+","+c[1])
			for paused := range 2 {
				sender := run(t, nil, "--prop", "/sim/freeze/clock="+strconv.Itoa(paused), "--generic", "socket,out,60,,"+portOf(receiver, "generic")+","+c[0]+","+c[1])
				await(t, receiver, "a stamp", func(v []float64) bool {
					if math.Abs(v[0]/120-v[1]) > 1e-6 {
						t.Fatalf("tick %.0f is not at %.6f", v[0], v[1])
					}
					return v[3] > 5 && v[2] == float64(paused)
				})
				sender.Signal(os.Kill)
				sender.Wait()
			}
		})
	}
}

func TestASessionFollowsAnothersMPClock(t *testing.T) {
	t.Parallel()
	const peer = "/ai/models/multiplayer/"
	follower := run(t, watch(t, "/sim/time/mp-clock-offset-sec", peer+"clock/real-time", peer+"position/latitude-deg", peer+"orientation/true-heading-deg"),
		"--multiplay", "in,10,,0", "--follow-callsign", "LEAD")
	run(t, nil, "--callsign", "LEAD", "--multiplay", "out,20,,"+portOf(follower, "multiplay"),
		"--prop", "/sim/time/mp-clock-offset-sec=-777", "--prop", "/position/latitude-deg=47.5", "--prop", "/orientation/heading-deg=250")
	await(t, follower, "the leader's clock and place", func(v []float64) bool {
		// Sessions that start on either side of midnight differ by a day.
		return math.Abs(math.Remainder(v[0]+777, 86400)) < 0.02 && v[1] == 1 && math.Abs(v[2]-47.5) < 1e-6 && math.Abs(v[3]-250) < 1e-3
	})
}

func TestPhaseLockSharesItsPortWithAGenericInput(t *testing.T) {
	t.Parallel()
	locked := run(t, watch(t, "/sim/time/frame-time-offset-ms", "/stamp/sequence"),
		"--throttle-hz", "20", "--phase-lock", "0", "--phase-margin-ms", "2", "--generic", "socket,in,20,,0,udp,timestamp")
	run(t, nil, "--throttle-hz", "20", "--offset-ms", "15", "--generic", "socket,out,20,,"+portOf(locked, "generic")+",udp,timestamp")
	// A busy machine sends late, never early.
	await(t, locked, "the lock", func(v []float64) bool { return v[0] > 16.9 && v[0] < 24 && v[1] > 0 })
}

func TestProtocolCommand(t *testing.T) {
	xml := rig.Run(t, "", "protocol", "timestamp-binary", "--xml").Stdout()
	shown := rig.Run(t, "", "protocol", rig.File(t, "copy.xml", xml)).Stdout()
	if !strings.HasPrefix(shown, "output: binary, 48 bytes, little-endian\n") || !strings.Contains(shown, "\n40      double  /sim/time/grid/paused") {
		t.Errorf("got\n%s", shown)
	}
}

func TestBadLinksAreBadUsage(t *testing.T) {
	for want, args := range map[string][]string{
		"--generic":            {"run", "--generic", "socket,out,60"},
		`no definition "nope"`: {"run", "--generic", "socket,in,60,,0,udp,nope"},
		"--multiplay":          {"run", "--multiplay", "out,10"},
		"--callsign":           {"run", "--callsign", "TOO-LONG"},
		"--phase-lock":         {"run", "--phase-lock", "here"},
		"bad.xml":              {"protocol", rig.File(t, "bad.xml", "<PropertyList>")},
	} {
		if p := rig.Run(t, "", args...); p.Wait() != 2 || !strings.Contains(p.Stderr(), want) {
			t.Errorf("%v gave status %d: %s", args, p.Wait(), p.Stderr())
		}
	}
}
