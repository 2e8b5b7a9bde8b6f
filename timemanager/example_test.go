package timemanager_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

// A 120 Hz model at 60 frames a second, on this machine's clock.
func Example() {
	tm, err := timemanager.New(timemanager.Config{ModelRate: steadyclock.Hz(120), FrameRate: steadyclock.Hz(60)})
	if err != nil {
		log.Fatal(err)
	}
	height, speed, steps := 1.0, 0.0, 0
	for frame := range tm.Frames(context.Background()) {
		for range frame.SimSteps {
			speed -= 9.81 * frame.Step
			height += speed * frame.Step
			if steps++; height <= 0 {
				fmt.Println("landed on step", steps)
				return
			}
		}
	}
	// Output: landed on step 54
}

// A fixed-step game loop. The scripted clock stands in for a render that takes
// 15 ms, and once 55.
func ExampleLoop() {
	host := scripted.New(time.Unix(0, 0))
	tm, err := timemanager.New(timemanager.Config{
		Clock:  steadyclock.New(steadyclock.Config{Host: host}),
		Policy: timemanager.Policy{Kind: timemanager.Fixed, Rate: steadyclock.Hz(40)},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, quit := context.WithCancel(context.Background())
	defer quit()
	var before, x float64
	costs := []time.Duration{15, 15, 55, 15}
	timemanager.Loop{
		Update: func(step float64) { before, x = x, x+100*step },
		Render: func(alpha float64) { fmt.Printf("draw at %.1f\n", before+alpha*(x-before)) },
		PostRender: func() {
			host.Sleep(costs[0] * time.Millisecond)
			if costs = costs[1:]; len(costs) == 0 {
				quit()
			}
		},
	}.Run(tm.Frames(ctx))
	// Output:
	// draw at 0.0
	// draw at 0.0
	// draw at 0.5
	// draw at 6.0
}
