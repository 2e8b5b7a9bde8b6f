package mpclock_test

import (
	"testing"
	"time"

	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/steadyclock"
)

func TestStampsAddTheOffsetAndDoNotWrap(t *testing.T) {
	midnight := steadyclock.Instant(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).UnixNano())
	clock := mpclock.Clock{Epoch: midnight, Offset: -250 * time.Millisecond}
	if got := clock.At(midnight.Add(25 * time.Hour)); got != 89999.75 {
		t.Errorf("stamp %v, want 89999.75", got)
	}
}
