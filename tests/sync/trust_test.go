package sync_test

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// These tests are of cases in which a clock could be wrong and claim to be right.

// An answer is what a mock server says.
type answer struct {
	time       time.Time // zero leaves every stamp at zero
	leap       byte
	precision  int8
	dispersion uint16 // in seconds
	kiss       string
	silent     bool
}

func (a answer) packet(request []byte) []byte {
	reply := make([]byte, 48)
	reply[0], reply[3] = a.leap<<6|4<<3|4, byte(a.precision)
	binary.BigEndian.PutUint16(reply[8:], a.dispersion)
	copy(reply[12:], a.kiss)
	if a.time.IsZero() {
		return reply
	}
	reply[1] = 1
	copy(reply[24:], request[40:48])
	stamp := uint64(a.time.Unix()+2_208_988_800)<<32 | uint64(a.time.Nanosecond())<<32/1e9
	for _, at := range []int{16, 32, 40} {
		binary.BigEndian.PutUint64(reply[at:], stamp)
	}
	return reply
}

// mock runs an NTP server that shares no code with ours. It passes say an honest
// answer to change, and the number of the request, from 1.
func mock(t *testing.T, say func(a *answer, n int)) string {
	conn := silent(t)
	go func() {
		request := make([]byte, 128)
		for n := 1; ; n++ {
			_, from, err := conn.ReadFrom(request)
			if err != nil {
				return
			}
			a := answer{time: time.Now(), precision: -20}
			say(&a, n)
			if !a.silent {
				_, _ = conn.WriteTo(a.packet(request), from) // A failure is a lost packet.
			}
		}
	}()
	return conn.LocalAddr().(*net.UDPAddr).String()
}

// expectCheck runs check, and expects a true offset of 0 to be within its bound.
func expectCheck(t *testing.T, args ...string) (p *rig.Process, boundMS float64) {
	t.Helper()
	var got struct {
		MS    *float64 `json:"offset_ms"`
		Bound float64  `json:"error_bound_ms"`
	}
	p = rig.Run(t, "", append([]string{"check", "--timeout", "100s", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(p.Stdout()), &got); err != nil || got.MS == nil || math.Abs(*got.MS) > got.Bound {
		t.Errorf("check says %s%s", p.Stdout(), p.Stderr())
	}
	return p, got.Bound
}

func TestTheFirstFixWaitsForMostServers(t *testing.T) {
	t.Parallel()
	liar := mock(t, func(a *answer, _ int) { a.time = a.time.Add(time.Hour) })
	slow := func() string { return mock(t, func(a *answer, n int) { a.silent = n == 1 }) }
	s := syncrig.Start(t, syncrig.Wrong("--ntp", liar, "--ntp", slow(), "--ntp", slow())...)
	expectCheck(t, liar, slow(), slow())
	if off := s.Next().Error(); off.Abs() > 100*time.Millisecond {
		t.Errorf("the session is %v off", off)
	}
}

func TestAFixFromFewServersSaysSo(t *testing.T) {
	t.Parallel()
	const words = "only 1 of 3 servers"
	honest := mock(t, func(*answer, int) {})
	first, second := silent(t).LocalAddr().String(), silent(t).LocalAddr().String()
	s := syncrig.Start(t, "--ntp", honest, "--ntp", first, "--ntp", second, "--ntp-poll-sec", "0.25", "--sync-wait-sec", "1")
	p, _ := expectCheck(t, "--timeout", "5s", honest, first, second)
	expectExit(t, p, 0, words)
	s.AwaitLog(words)
	rig.Eventually(t, "one server to agree", func() bool { return s.Do("get", "/sim/time/sync/agreeing") == "1" })
}

func TestTheBoundIncludesTheServersPrecision(t *testing.T) {
	t.Parallel()
	const step = time.Second / 64
	_, bound := expectCheck(t, mock(t, func(a *answer, _ int) { a.time, a.precision = a.time.Truncate(step), -6 }))
	if bound < 15.6 {
		t.Errorf("the bound is %v ms", bound)
	}
}

func TestAServerThatAdmitsToSecondsNeedsTheLimitRaised(t *testing.T) {
	t.Parallel()
	windows := mock(t, func(a *answer, _ int) { a.dispersion = 10 })
	if _, bound := expectCheck(t, "--ntp-max-error-sec", "16", windows); bound < 10_000 {
		t.Errorf("the bound is %v ms", bound)
	}
	syncrig.Start(t, "--ntp", windows, "--sync-wait-sec", "0.1").AwaitLog("--ntp-max-error-sec")
	syncrig.Start(t, syncrig.Wrong("--ntp", windows, "--ntp-max-error-sec", "16", "--ntp-poll-sec", "0.25")...).AwaitError(0)
}

func TestAKissWithoutStampsEndsTheRequests(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	address := mock(t, func(a *answer, n int) {
		*a = answer{kiss: "DENY"}
		asked.Store(int64(n))
	})
	s := syncrig.Start(t, "--ntp", address, "--ntp-poll-sec", "0.25", "--sync-wait-sec", "0.1")
	s.AwaitLog("denies access")
	time.Sleep(time.Second) // A stalled mock may still have requests to read.
	before := asked.Load()
	time.Sleep(2 * time.Second)
	if after := asked.Load(); after != before {
		t.Errorf("%d requests, and then %d", before, after)
	}
}

func TestSessionsThatListEachOtherDoNotKeepEachOtherLocked(t *testing.T) {
	t.Parallel()
	source, address := server(t)
	ports := []net.PacketConn{silent(t), silent(t)}
	args := []string{"--ntp-poll-sec", "0.0625", "--sync-wait-sec", "0.5", "--ntp", address}
	for _, port := range ports {
		args = append(args, "--ntp", port.LocalAddr().String())
	}
	var sessions []*syncrig.Session
	for _, port := range ports {
		port.Close()
		sessions = append(sessions, syncrig.Start(t, slices.Concat(args, []string{"--serve-ntp", port.LocalAddr().String()})...))
	}
	for _, s := range sessions {
		s.AwaitStatus("a lock", func(s status) bool { return s.Sync.State == "locked" })
	}
	source.Signal(os.Kill)
	// One may go on following the other, which must then refuse to follow it back.
	refusesBoth := func(s *syncrig.Session) bool {
		got := s.AwaitStatus("any status", func(status) bool { return true }).Sync
		loops := strings.Count(got.Server[1].Problem+got.Server[2].Problem, "from this session")
		return got.State == "holdover" && loops == 2
	}
	rig.Eventually(t, "a holdover", func() bool {
		time.Sleep(100 * time.Millisecond) // Each try is a process.
		return slices.ContainsFunc(sessions, refusesBoth)
	})
}

func TestARigStaysOnOneGridThroughALeapSecond(t *testing.T) {
	t.Parallel()
	rig.Binary(t)
	midnight := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	ahead := time.Until(midnight).Truncate(time.Second) - 8*time.Second
	address := mock(t, func(a *answer, _ int) {
		a.time, a.leap = a.time.Add(ahead), 1
		if !a.time.Before(midnight) {
			a.time, a.leap = a.time.Add(-time.Second), 0
		}
	})
	follow := []string{"--ntp", address, "--ntp-poll-sec", "0.0625"}
	reference := syncrig.Start(t, append(follow, "--group", "0")...)
	sessions := []*syncrig.Session{reference, syncrig.Start(t, syncrig.Wrong("--join", reference.Address("group"))...)}
	// One more starts in the repeated second, and one after it.
	for _, after := range []time.Duration{time.Second / 2, 3 * time.Second} {
		time.Sleep(time.Until(midnight.Add(after - ahead)))
		sessions = append(sessions, syncrig.Start(t, syncrig.Wrong(follow...)...))
	}
	for _, s := range sessions {
		s.AwaitError(ahead - time.Second)
		// So close to midnight, the smear has all but 3 ms of the second behind it.
		for _, f := range s.Frames() {
			if off := f.Error() - (ahead - time.Second); off.Abs() > 200*time.Millisecond {
				t.Fatalf("a frame was %v off: %+v", off, f)
			}
		}
		s.ExpectSmooth()
	}
}
