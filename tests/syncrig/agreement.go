package syncrig

import (
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

const (
	// agreedTicks is how many shared ticks in a row show that two sessions agree.
	agreedTicks = 20
	// A frame this late means that the machine held its session up, for long enough to miss a write's tick.
	stall = 75 * time.Millisecond
	// A group has converged this long after a stall.
	recovery = 3 * time.Second
)

// AwaitAgreement checks that each session has the first one's sim time on the next ticks that the two share.
// A tick on which they differ fails the test at once, unless the machine had just stalled one of the sessions.
func AwaitAgreement(first *Session, others ...*Session) {
	first.t.Helper()
	awaitTicks(first, others, func(err error) { first.t.Fatal(err) })
}

// AwaitConvergence is [AwaitAgreement] for sessions that may differ at first, as after a partition or lost packets.
// Once they agree, they must go on agreeing.
func AwaitConvergence(first *Session, others ...*Session) {
	first.t.Helper()
	awaitTicks(first, others, func(error) {})
	AwaitAgreement(first, others...)
}

// ExpectAgreement applies the rule of [AwaitAgreement] to every tick so far.
func ExpectAgreement(first *Session, others ...*Session) {
	first.t.Helper()
	if run, err := compare(framesOf(first, others), 0); err != nil || run == 0 {
		first.t.Fatalf("the sessions agree on their last %d shared ticks: %v", run, err)
	}
}

func awaitTicks(first *Session, others []*Session, differed func(error)) {
	first.t.Helper()
	since := time.Now().UnixNano()
	rig.Eventually(first.t, "the same sim time", func() bool {
		run, err := compare(framesOf(first, others), since)
		if err != nil {
			differed(err)
		}
		return run >= agreedTicks
	})
}

func framesOf(first *Session, others []*Session) [][]Frame {
	frames := [][]Frame{first.Frames()}
	for _, s := range others {
		frames = append(frames, s.Frames())
	}
	return frames
}

// compare holds each session's frames after host time since against the first session's. It returns on how many of
// their last shared ticks they all agree, and the first difference that no stall explains.
func compare(sessions [][]Frame, since int64) (shortestRun int, unexplained error) {
	want := map[int64]Frame{}
	for _, f := range sessions[0] {
		want[f.Tick] = f
	}
	var runs []int
	for i, frames := range sessions[1:] {
		run := 0
		for _, f := range frames {
			w, shared := want[f.Tick]
			if !shared || min(f.Host, w.Host) <= since {
				continue
			}
			if f.Sim == w.Sim {
				run++
				continue
			}
			run = 0
			if unexplained == nil && !stalledBefore(sessions, max(f.Host, w.Host)) {
				unexplained = fmt.Errorf("sim time differs on one tick: session 0 has %+v, and session %d has %+v", w, i+1, f)
			}
		}
		runs = append(runs, run)
	}
	return slices.Min(runs), unexplained
}

// stalledBefore reports whether a session was stalled at a host time, or within the time of recovery before it.
func stalledBefore(sessions [][]Frame, host int64) bool {
	return slices.ContainsFunc(sessions, func(frames []Frame) bool {
		return slices.ContainsFunc(frames, func(f Frame) bool {
			return f.Late > int64(stall) && f.Host-f.Late <= host && host < f.Host+int64(recovery)
		})
	})
}
