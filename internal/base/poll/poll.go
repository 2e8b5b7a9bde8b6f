// Package poll waits for an answer that is about to come without going to sleep.
//
// Waking a sleeping core takes longer than a small model's step. So a program that expects an answer
// looks for it again and again for a moment, and gives its core to any other program between two looks.
// It polls only on Linux. Elsewhere each function says that the caller should sleep.
package poll

import "time"

const (
	// patience is how long a poll lasts. A longer wait gains little from it.
	patience = 200 * time.Microsecond
	// A poll that succeeds saves about gain, and one that fails loses the time that it took.
	// Up to reserve may be lost before polls stop, so that a hiccup does not stop them.
	gain    = 20 * time.Microsecond
	reserve = 5 * time.Millisecond
	// Polls then stop for restFactor times the loss, so that they cost at most 2 % where they do not help.
	restFactor  = 50
	longestRest = time.Second
	// A poll that took over lostCore has waited for another program. That delays every model of the rig,
	// and their delays add up. So each such rest is busyFactor times the last, until polls pay again.
	lostCore        = time.Millisecond
	busyFactor      = 8
	longestBusyRest = 5 * time.Second
)

// A Poller polls for as long as that pays. It does not pay for a slow answer, nor on a busy machine,
// where a program that gives up its core waits long to have it back. One goroutine at a time may use it.
type Poller struct {
	// On is false in the zero Poller, which never polls.
	On bool

	lost, restUntil, busyRest time.Duration
	// host is nil outside tests.
	host host
}

// A host has the clock and the scheduler.
type host interface {
	now() time.Duration
	yield()
}

type system struct{}

var origin = time.Now()

func (system) now() time.Duration { return time.Since(origin) }

// Until calls ready until it returns true, and reports whether it did. If not, the caller should sleep.
func (p *Poller) Until(ready func() bool) bool { return p.within(patience, ready) }

// GiveWay lets any other program that waits for this core run first, unless polls are resting.
func (p *Poller) GiveWay() {
	looks := 0
	p.Until(func() bool {
		looks++
		return looks > 1
	})
}

func (p *Poller) within(longest time.Duration, ready func() bool) bool {
	if p.host == nil {
		p.host = system{}
	}
	if !p.On || !supported {
		return false
	}
	start := p.host.now()
	if start < p.restUntil {
		return false
	}
	for !ready() {
		p.host.yield()
		if now := p.host.now(); now-start > longest {
			p.lose(now, now-start)
			return false
		}
	}
	p.lost = max(0, p.lost-gain)
	if p.lost == 0 {
		p.busyRest = 0
	}
	return true
}

func (p *Poller) lose(now, took time.Duration) {
	p.lost += took
	if p.lost <= reserve {
		return
	}
	rest := min(restFactor*(p.lost-reserve), longestRest)
	if took > lostCore {
		rest = min(max(rest, busyFactor*p.busyRest), longestBusyRest)
		p.busyRest = rest
	}
	p.restUntil, p.lost = now+rest, reserve
}

// A Rhythm foresees a message that comes with each frame, so that its reader is awake when it does.
type Rhythm struct {
	poller Poller
	// frame is the instant of the last frame on the sender's clock, and due is when the next should come on ours.
	frame       int64
	due, margin time.Duration
}

// The reader wakes early by marginShare of the time between two frames, and by at most longestMargin.
const (
	marginShare   = 16
	longestMargin = 600 * time.Microsecond
)

// Beat notes that a message has come, from the frame at that instant in nanoseconds.
func (r *Rhythm) Beat(frame int64) {
	if frame == r.frame {
		return
	}
	if r.poller.host == nil {
		r.poller = Poller{On: true, host: system{}}
	}
	gap := time.Duration(frame - r.frame)
	r.frame, r.due, r.margin = frame, r.poller.host.now()+gap, min(gap/marginShare, longestMargin)
}

// Await sleeps until shortly before the next frame, and then polls. sleep may return early.
// It reports whether ready returned true, and is of use once for each beat.
func (r *Rhythm) Await(sleep func(time.Duration), ready func() bool) bool {
	margin := r.margin
	r.margin = 0
	if margin <= 0 || !supported {
		return false
	}
	left := r.due - r.poller.host.now()
	if left < -margin || left > time.Second {
		return false
	}
	if left > margin {
		sleep(left - margin)
	}
	return r.poller.within(margin+margin/2, ready)
}
