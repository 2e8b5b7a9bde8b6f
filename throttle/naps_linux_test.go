package throttle

import (
	"runtime"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

func TestNapsEndShortlyBeforeTheDeadlineAndNeverEarly(t *testing.T) {
	for _, processors := range []int{1, 2} {
		before := runtime.GOMAXPROCS(processors)
		t.Cleanup(func() { runtime.GOMAXPROCS(before) })
		clock := steadyclock.New(steadyclock.Config{})
		w := NewWaiter(clock)
		w.choice.sleeping = 0.1
		deadline := clock.Now().Add(3 * time.Millisecond)
		w.plan(deadline)
		if !w.naps || deadline.Sub(w.wake) != napMargin {
			t.Errorf("naps: %v, until %v before the deadline", w.naps, deadline.Sub(w.wake))
		}
		for _, d := range []time.Duration{1, napLength, napLength + 1, 5 * napLength / 2} {
			mark := w.timer.mark()
			nap(&w.timer, mark, d)
			// A signal may cut the last nap short, which the waiter's loop makes up for.
			for tries := 0; w.timer.mark() < mark+d; tries++ {
				if tries == 3 {
					t.Fatalf("naps of %v in all keep ending early", d)
				}
				nap(&w.timer, mark, d)
			}
		}
	}
}
