package steadyclock

import (
	"testing"
	"time"
)

// A busy machine lengthens some steps, but not the shortest of many.
func TestTheSystemClocksMoveInFineSteps(t *testing.T) {
	host := newSystemHost()
	wallStep, monoStep := time.Hour, time.Hour
	lastWall, lastMono := host.Now()
	for range 100_000 {
		wall, mono := host.Now()
		if wall > lastWall {
			wallStep = min(wallStep, time.Duration(wall-lastWall))
		}
		if mono > lastMono {
			monoStep = min(monoStep, mono.Sub(lastMono))
		}
		lastWall, lastMono = wall, mono
	}
	if max(wallStep, monoStep) > 100*time.Microsecond {
		t.Errorf("the wall clock moves by %v or more, and the monotonic clock by %v", wallStep, monoStep)
	}
	if gap := time.Since(time.Unix(0, int64(lastWall))); gap.Abs() > time.Minute {
		t.Errorf("the wall clock is %v behind time.Now", gap)
	}
}

func TestReadingTheSystemClocksDoesNotAllocate(t *testing.T) {
	host := newSystemHost()
	if n := testing.AllocsPerRun(100, func() { host.Now() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
