package report

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// longestAbsence is how long sim time may move without a member that has joined.
const longestAbsence = 2 * time.Second

// A rollCall finds the members without which sim time moved on: they died, left, hung or stopped recording.
type rollCall struct {
	// moved is for how long sim time has moved so far, up to the tick at now.
	moved, now time.Duration
	members    map[*member]*attendance
}

// An attendance follows one member from its first frame on.
type attendance struct {
	last  sample
	moved time.Duration // the roll call's, at the last frame
	// period is the usual time between its frames, which for a slow loop may be over longestAbsence.
	period time.Duration
	first  *Failure // its first absence
}

// add takes the samples of one tick.
func (r *rollCall) add(together []*sample) {
	var moved time.Duration
	for _, s := range together {
		if a := r.members[s.from.member]; a != nil && simMoved(&a.last, s) {
			moved = max(moved, s.at-max(r.now, a.last.at))
		}
	}
	r.moved, r.now = r.moved+moved, together[0].at
	for _, s := range together {
		a := r.members[s.from.member]
		if a == nil {
			r.members[s.from.member] = &attendance{last: *s, moved: r.moved}
			continue
		}
		// The frames before and after a gap tell a stall from a low frame rate.
		if queue := s.from.queue; len(queue) > 1 && a.last.from == s.from {
			a.period = max(a.period, periodOf(s, &queue[1]))
		}
		a.judge(r.moved, s)
		a.last, a.moved, a.period = *s, r.moved, periodOf(&a.last, s)
	}
}

// simMoved reports whether sim time moved between two frames of one trace. Across a resync
// it is unknown for how long.
func simMoved(before, after *sample) bool {
	return before.from == after.from && before.Has(trace.Sim) && after.Has(trace.Sim) &&
		before.Get(trace.Sim) != after.Get(trace.Sim) && after.Get(trace.Resync) == 0
}

// periodOf returns the time that a loop meant to leave between two frames, or 0 if that is unknown.
func periodOf(before, after *sample) time.Duration {
	if before.from != after.from || after.Get(trace.Resync) != 0 {
		return 0
	}
	return (after.at - before.at - time.Duration(after.Get(trace.Late))) /
		time.Duration(max(1, after.Get(trace.Frame)-before.Get(trace.Frame)))
}

// judge notes an absence since the member's last frame. back is its next frame, or nil.
func (a *attendance) judge(moved time.Duration, back *sample) {
	absent := moved - a.moved
	if a.first != nil || absent <= max(longestAbsence, a.period*3/2) {
		return
	}
	until := "to the end"
	if back != nil {
		until = "to " + back.place()
	}
	text := fmt.Sprintf("sim time moved for %s without %s, from its frame on %s %s",
		brief(absent), a.last.from.member.label(), a.last.place(), until)
	a.first = &Failure{Kind: "absent", Tick: tickOf(&a.last.Record), Text: text}
}

// failures returns each member's first absence.
func (r *rollCall) failures(members []*member) (failures []Failure) {
	for _, m := range members {
		if a := r.members[m]; a != nil {
			if a.judge(r.moved, nil); a.first != nil {
				failures = append(failures, *a.first)
			}
		}
	}
	return failures
}
