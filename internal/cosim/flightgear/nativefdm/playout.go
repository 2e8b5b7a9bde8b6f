package nativefdm

import (
	"time"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/blend"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// allowance is how much later than its sender's pace a packet may arrive, and still be in time.
	allowance = 10 * time.Millisecond
	// A packet that is newStream off that pace begins a new stream, and is played at once.
	newStream = 250 * time.Millisecond
	// memory is about how many packets the pace is averaged over, and maxWaiting how many are kept.
	memory, maxWaiting = 256, 1024
)

// A playout turns packets that come at a sender's own pace into values for any instant.
//
// A packet has no time stamp, and taking the newest in each frame would repeat some and skip others. So each
// gets a stamp from a straight line through the arrival times, and values are interpolated between the stamps.
type playout struct {
	blender blend.Blender
	waiting []stamped
	// count is the packets in the stream so far, and period the time between them in nanoseconds.
	count, period float64
	// played is how far the stamps have been played. done says that the newest packet has been.
	played steadyclock.Instant
	done   bool
}

type stamped struct {
	at     steadyclock.Instant
	values []props.Value
}

func (p *playout) add(arrived steadyclock.Instant, values []props.Value) {
	var last steadyclock.Instant
	if len(p.waiting) > 0 {
		last = p.waiting[len(p.waiting)-1].at
	}
	p.done = false
	off := arrived.Sub(last) - time.Duration(p.period)
	if len(p.waiting) == 0 || off.Abs() > newStream {
		p.waiting, p.count, p.period, p.played = append(p.waiting[:0], stamped{arrived, values}), 1, 0, arrived
		return
	}
	// These gains give the line of least squares.
	p.count = min(p.count+1, memory)
	n := p.count
	gap := p.period + float64(off)*2*(2*n-1)/(n*(n+1))
	p.period = max(0, p.period+float64(off)*6/(n*(n+1)))
	p.waiting = append(p.waiting[max(0, len(p.waiting)+1-maxWaiting):], stamped{last.Add(max(1, time.Duration(gap))), values})
}

// play fills into with the values for an instant, and reports false if there is nothing new.
func (p *playout) play(now steadyclock.Instant, into []props.Value) bool {
	if len(p.waiting) == 0 || p.done {
		return false
	}
	p.played = max(p.played, now.Add(-time.Duration(p.period)-allowance))
	for len(p.waiting) > 1 && p.waiting[1].at <= p.played {
		p.waiting = p.waiting[1:]
	}
	from := p.waiting[0]
	if p.done = len(p.waiting) == 1; p.done {
		copy(into, from.values)
		return true
	}
	to := p.waiting[1]
	p.blender.Blend(into, from.values, to.values, max(0, float64(p.played-from.at)/float64(to.at-from.at)))
	return true
}
