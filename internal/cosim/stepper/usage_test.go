package stepper

import (
	"fmt"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockprops"
)

func TestAModelsShareIsOfTheRealTimeForItsStep(t *testing.T) {
	for speed, shares := range map[string]string{"1": "10.0 30.0", "0.5": "5.0 15.0"} {
		b := newBench(t, clockprops.ModelHz+"=100", clockprops.ThrottleHz+"=100", clockprops.SpeedUp+"="+speed)
		a := b.join(Role{Name: "a"})
		a.during = func() {
			if b.host.Sleep(time.Millisecond); len(a.steps)%10 == 0 {
				b.host.Sleep(2 * time.Millisecond)
			}
		}
		for range 200 {
			b.Frame()
			settle(a)
		}
		median, p99 := a.used()
		want(t, "the shares at speed "+speed, fmt.Sprintf("%.1f %.1f", median, p99), shares)
	}
}
