package poll

import (
	"io"
	"net"
	"testing"
	"time"
)

// A pretendHost's clock moves only while it yields or sleeps.
type pretendHost struct {
	at, perYield, polled time.Duration
}

func (h *pretendHost) now() time.Duration { return h.at }
func (h *pretendHost) yield()             { h.at, h.polled = h.at+h.perYield, h.polled+h.perYield }

// answers waits for n answers that each take a while, and returns how many of them a poll saw.
func answers(p *Poller, h *pretendHost, n int, each time.Duration) (seen int) {
	for range n {
		due := h.at + each
		if p.Until(func() bool { return h.at >= due }) {
			seen++
		}
		h.at = max(h.at, due)
	}
	return seen
}

func TestQuickAnswersArePolledForInSpiteOfAHiccup(t *testing.T) {
	h := &pretendHost{perYield: time.Microsecond}
	p := &Poller{On: true, host: h}
	answers(p, h, 3, 10*time.Millisecond)
	if seen := answers(p, h, 1000, 30*time.Microsecond); seen != 1000 {
		t.Errorf("%d answers were seen", seen)
	}
}

func TestPollsThatDoNotHelpCostTwoPercent(t *testing.T) {
	for name, c := range map[string]struct{ perYield, each time.Duration }{
		"a slow model":   {time.Microsecond, time.Millisecond},
		"a busy machine": {3 * time.Millisecond, 50 * time.Microsecond},
	} {
		h := &pretendHost{perYield: c.perYield}
		p := &Poller{On: true, host: h}
		answers(p, h, 100_000, c.each)
		if h.polled > 2*reserve+h.at/restFactor {
			t.Errorf("%s: it polled for %v of %v", name, h.polled, h.at)
		}
		h.at, h.perYield = h.at+longestBusyRest, time.Microsecond
		if seen := answers(p, h, 100, 30*time.Microsecond); seen != 100 {
			t.Errorf("%s: afterwards %d quick answers were seen", name, seen)
		}
	}
}

func TestOnABusyMachinePollsGetRareUntilTheyPayAgain(t *testing.T) {
	const turn = 3 * time.Millisecond
	h := &pretendHost{perYield: turn}
	p := &Poller{On: true, host: h}
	answers(p, h, 60_000, time.Millisecond)
	// Polls fail at 0, 0, 0.05, 0.45 and 3.65 s, and then every 5 s.
	if h.polled != 16*turn {
		t.Errorf("%d polls failed in %v", h.polled/turn, h.at)
	}
	h.at, h.perYield = h.at+longestBusyRest, time.Microsecond
	answers(p, h, int(reserve/gain), 5*time.Microsecond)
	h.perYield = turn
	answers(p, h, 2, time.Millisecond)
	if rest := p.restUntil - h.at; rest != restFactor*(2*turn-reserve) {
		t.Errorf("after a good spell, the first rest is %v", rest)
	}
}

func TestAPollerThatIsOffNeverPolls(t *testing.T) {
	h := &pretendHost{perYield: time.Microsecond}
	if seen := answers(&Poller{host: h}, h, 10, 5*time.Microsecond); seen != 0 || h.polled != 0 {
		t.Errorf("it saw %d answers in %v", seen, h.polled)
	}
}

func TestARhythmIsAwakeForTheNextFrameAndGivesUpInAPause(t *testing.T) {
	const period = 10 * time.Millisecond
	h := &pretendHost{perYield: time.Microsecond}
	r := Rhythm{poller: Poller{On: true, host: h}}
	sleep := func(d time.Duration) { h.at += d }
	r.Beat(1e18)
	h.at += period
	r.Beat(1e18 + int64(period))
	h.at += time.Millisecond
	r.Beat(1e18 + int64(period)) // A frame's second step is no beat.
	if !r.Await(sleep, func() bool { return h.at >= 2*period }) || h.polled != longestMargin {
		t.Fatalf("it polled for %v, until %v", h.polled, h.at)
	}
	r.Beat(1e18 + 2*int64(period))
	never := func() bool { return false }
	for range 3 {
		if r.Await(sleep, never) || h.polled > 3*longestMargin {
			t.Errorf("in a pause it polled for %v", h.polled)
		}
	}
}

func TestAReadAfterTriesIsWokenByOneByte(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	far, errDial := net.Dial("tcp", listener.Addr().String())
	near, err := listener.Accept()
	if err != nil || errDial != nil {
		t.Fatal(err, errDial)
	}
	defer far.Close()
	defer near.Close()
	_ = near.SetDeadline(time.Now().Add(time.Minute))
	c, buf := NewConn(near), make([]byte, 8)
	if n := c.TryRead(buf); n != 0 {
		t.Fatalf("it read %d bytes of none", n)
	}
	// More than the socket takes at once, and one byte comes back at the end.
	long := make([]byte, 16<<20)
	go func() {
		_, _ = io.ReadFull(far, make([]byte, len(long)))
		_, _ = far.Write([]byte("x"))
	}()
	c.BeginWrite(long)
	if err := c.FinishWrite(); err != nil {
		t.Fatal(err)
	}
	if n, err := c.Read(buf); string(buf[:n]) != "x" {
		t.Errorf("it read %q, %v", buf[:n], err)
	}
}
