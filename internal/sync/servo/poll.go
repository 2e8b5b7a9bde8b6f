package servo

import (
	"errors"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A Pace says how often a source is asked.
type Pace struct {
	// The first Burst requests are Opening apart. The gap then grows to Usual.
	Burst          int
	Opening, Usual time.Duration
	// Silence doubles the gap, up to Slowest.
	Slowest time.Duration
}

// SlowestPoll is the longest time between requests.
const SlowestPoll = 1024 * time.Second

// PublicPace suits servers that belong to somebody else.
func PublicPace() Pace {
	return Pace{Burst: 6, Opening: 2 * time.Second, Usual: 64 * time.Second, Slowest: SlowestPoll}
}

// GroupPace suits a group's reference.
func GroupPace() Pace {
	return Pace{Burst: 16, Opening: 10 * time.Millisecond, Usual: time.Second / 4, Slowest: time.Second / 4}
}

// FixedPace asks at the interval that a user chose.
func FixedPace(every time.Duration) Pace {
	return Pace{Burst: 6, Opening: min(every, 2*time.Second), Usual: every, Slowest: min(16*every, SlowestPoll)}
}

// missesAllowed requests in a row may fail before a source counts as gone. With
// 20 % loss each way, four in a row would fail about once a minute at a quick pace.
func (p Pace) missesAllowed() int {
	if p.Usual <= 4*time.Second {
		return 8
	}
	return 4
}

// A poller times the requests to one source.
type poller struct {
	pace     Pace
	asked    int
	last     steadyclock.Mono
	gap      time.Duration // while the source answers
	floor    time.Duration // set by the source itself
	misses   int
	answered bool // ever
	unsent   bool // whether the last request failed on this host
}

// interval returns the time from the last request to the next.
func (p *poller) interval() time.Duration {
	gap := p.gap
	if p.unsent {
		// The network may be about to come up, and trying again troubles no server.
		return max(min(p.pace.Usual, 4*time.Second), p.floor)
	}
	if over := p.misses - p.pace.missesAllowed(); over >= 0 {
		gap = min(gap<<min(over+1, 10), p.pace.Slowest)
	}
	return max(gap, p.floor)
}

// next returns when to ask.
func (p *poller) next(now steadyclock.Mono) steadyclock.Mono {
	if p.asked == 0 {
		return now
	}
	return p.last + steadyclock.Mono(p.interval())
}

func (p *poller) ask(now steadyclock.Mono) {
	p.asked++
	p.last = now
	if p.asked < p.pace.Burst {
		p.gap = p.pace.Opening
	} else {
		// The gap grows by doubling: a frequency measured over a short time would
		// be too rough for a much longer gap.
		p.gap = min(max(2*p.gap, p.pace.Usual/4), p.pace.Usual)
	}
}

// restart begins the opening burst again, unless it has only just begun or the source has asked for fewer requests.
func (p *poller) restart() {
	if p.asked > 1 && p.floor == 0 {
		p.asked, p.answered = 0, false
	}
}

// hurry shortens the gap, to confirm or refute an outlier soon.
func (p *poller) hurry() { p.gap = min(p.gap, max(p.pace.Opening, p.pace.Usual/4)) }

func (p *poller) result(err error) {
	if p.unsent && err == nil && !p.answered {
		p.asked, p.gap = 1, p.pace.Opening // The opening burst is still to come.
	}
	p.unsent = errors.Is(err, ErrNotSent)
	switch {
	case err == nil:
		p.misses, p.answered = 0, true
		return
	case errors.Is(err, ErrDenied), errors.Is(err, ErrLoop):
		p.misses = max(p.misses, p.pace.missesAllowed()-1) // It is of no use from now on.
	case errors.Is(err, ErrSlowDown):
		p.floor = min(2*max(p.floor, p.pace.Usual), SlowestPoll)
	}
	p.misses++
}

func (p *poller) reachable() bool { return p.misses < p.pace.missesAllowed() }
