package mpclock

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	hour = 3600.0
	day  = 24 * hour

	// A peer counts as real-time within FlightGear's limit, in seconds. It stops counting only at a wider
	// limit, so that a peer near the first does not switch back and forth.
	enterRealTime = 0.3
	leaveRealTime = 0.35

	maxStamp      = 4e9             // Seconds; admits Unix time, and keeps every difference within a Duration.
	window        = 5 * time.Second // How long a packet counts towards the estimate.
	maxJump       = 1.0             // Seconds. A stamp further off comes from a restarted clock, not a late packet.
	confirmations = 3               // Packets in a row needed to accept a restarted clock.
	slewRate      = 0.1             // Shown time runs within this fraction of real time.
)

// A Verdict says what a receiver should do with a packet.
type Verdict int

const (
	// Discard is for a duplicate, or a stamp far from the peer's clock before a restart is confirmed.
	Discard Verdict = iota
	// Newest is for a packet that is later than all before it.
	Newest
	// Reordered is for a packet that a later one overtook.
	Reordered
	// Restart is for the first packet from a new clock. Earlier packets are void.
	Restart
)

// A Peer follows one sender's clock from the stamps and arrival times of its
// packets. The zero Peer is ready for use. It is not safe for concurrent use.
type Peer struct {
	// Leads are stamps minus seconds since origin. They are measured against
	// steady time, so a change of our own offset does not disturb them.
	origin steadyclock.Instant
	recent [64]sample
	seen   int
	newest Time

	bestLead, meanLead, rate float64

	outlierLead float64
	outliers    int

	realTime  bool
	shown     bool
	shownLead float64
	shownAt   steadyclock.Instant
}

type sample struct {
	stamp   Time
	arrival steadyclock.Instant
}

// An Estimate describes a peer's clock at one instant.
type Estimate struct {
	// Show is the stamp at which to draw the peer. In real time it is our own
	// clock plus whole hours; otherwise it follows the peer's clock. It slews
	// between the two, and jumps only to cover more than a second.
	Show Time
	// RealTime reports that the peer's stamps arrive within 0.3 s of our clock,
	// give or take whole hours, which is FlightGear's rule.
	RealTime bool
	// Offset is the peer's clock minus ours, by its least delayed recent packet.
	// One-way packets cannot tell that delay from a clock that is behind.
	Offset time.Duration
	// Lag is how long after their stamps packets arrive on average, within ±30 minutes.
	Lag time.Duration
	// PacketRate is the packets received per second of the peer's clock.
	PacketRate float64
}

// Observe takes a packet's stamp and when it arrived. It returns the stamp on a
// scale that goes on past midnight even if the sender's wraps.
func (p *Peer) Observe(stamp Time, arrival steadyclock.Instant) (Time, Verdict) {
	if !(math.Abs(float64(stamp)) <= maxStamp) {
		return stamp, Discard
	}
	if p.seen == 0 {
		return p.restart(stamp, arrival)
	}
	lead := p.lead(stamp, arrival)
	deviation := lead - p.bestLead
	if days := math.Round(deviation / day); math.Abs(days) == 1 && math.Abs(deviation-days*day) <= maxJump {
		stamp, deviation = stamp-Time(days*day), deviation-days*day
	}

	// Network delay can make a packet late by any amount, but never early. So suspect a restarted clock
	// if the stamp is far too early, or if it is far too late and also no newer than the last.
	if deviation > maxJump || deviation < -maxJump && stamp <= p.newest {
		if math.Abs(lead-p.outlierLead) > maxJump/4 {
			p.outliers = 0
		}
		p.outlierLead = lead
		p.outliers++
		if p.outliers < confirmations {
			return stamp, Discard
		}
		return p.restart(stamp, arrival)
	}
	for _, s := range p.samples() {
		if s.stamp == stamp {
			return stamp, Discard
		}
	}
	p.outliers = 0
	p.record(stamp, arrival)
	if stamp < p.newest {
		return stamp, Reordered
	}
	p.newest = stamp
	return stamp, Newest
}

func (p *Peer) restart(stamp Time, arrival steadyclock.Instant) (Time, Verdict) {
	*p = Peer{origin: arrival, newest: stamp}
	p.record(stamp, arrival)
	return stamp, Restart
}

func (p *Peer) samples() []sample { return p.recent[:min(p.seen, len(p.recent))] }

func (p *Peer) lead(stamp Time, at steadyclock.Instant) float64 {
	return float64(stamp) - at.Sub(p.origin).Seconds()
}

func (p *Peer) record(stamp Time, arrival steadyclock.Instant) {
	p.recent[p.seen%len(p.recent)] = sample{stamp, arrival}
	p.seen++

	p.bestLead = p.lead(stamp, arrival)
	base, first, last := p.bestLead, stamp, stamp
	var sum, n float64
	for _, s := range p.samples() {
		if arrival.Sub(s.arrival) > window {
			continue
		}
		lead := p.lead(s.stamp, s.arrival)
		p.bestLead, first, last = max(p.bestLead, lead), min(first, s.stamp), max(last, s.stamp)
		sum, n = sum+(lead-base), n+1
	}
	p.meanLead = base + sum/n
	if last-first > 1e-6 {
		p.rate = (n - 1) / float64(last-first)
	} else if gap := float64(stamp - p.newest); gap > 1e-6 {
		p.rate = 1 / gap
	}
}

// Estimate compares the peer's clock with ours at now, which should not go
// backwards from call to call. Before the first packet it returns zeros.
func (p *Peer) Estimate(ours Clock, now steadyclock.Instant) Estimate {
	if p.seen == 0 {
		return Estimate{}
	}
	ourLead := float64(ours.At(p.origin))
	offset := p.bestLead - ourLead
	skew := math.Remainder(offset, hour)
	p.realTime = math.Abs(skew) < enterRealTime || p.realTime && math.Abs(skew) < leaveRealTime

	target := p.bestLead
	if p.realTime {
		target -= skew
	}
	if gap := target - p.shownLead; p.shown && math.Abs(gap) <= maxJump {
		reach := slewRate * max(0, now.Sub(p.shownAt).Seconds())
		p.shownLead += min(max(gap, -reach), reach)
	} else {
		p.shown, p.shownLead = true, target
	}
	p.shownAt = now

	return Estimate{
		Show:       Time(p.shownLead + now.Sub(p.origin).Seconds()),
		RealTime:   p.realTime,
		Offset:     units.FromSeconds(offset),
		Lag:        units.FromSeconds(math.Remainder(ourLead-p.meanLead, hour)),
		PacketRate: p.rate,
	}
}
