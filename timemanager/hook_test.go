package timemanager_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/steadyclock"
)

func TestAHookMayBeSlowerThanOnceASecond(t *testing.T) {
	l := start(t, config{FrameRate: hz(60)})
	var ticks []int64
	l.Every(steadyclock.NearestRate(0.1), func(f *frame) { ticks = append(ticks, l.tick(*f)) })
	for range 35 * 60 {
		l.after(0)
	}
	// The first call serves the tick of frame 0, one frame late.
	if !slices.Equal(ticks[len(ticks)-3:], []int64{1200, 2400, 3600}) || len(ticks) > 4 {
		t.Errorf("called on the ticks %v", ticks)
	}
}

func TestANilHookPanicsAtTheCall(t *testing.T) {
	l := start(t, config{})
	for method, call := range map[string]func(){
		"Every": func() { l.Every(hz(1), nil) }, "Govern": func() { l.Govern(nil) }, "Warm": func() { l.Warm(nil) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, method+" was given a nil function") {
					t.Errorf("%s: %s", method, got)
				}
			}()
			call()
		}()
	}
}
