// Command loop bounces a ball in a small game loop, under any step policy.
//
//	go run ./examples/loop -policy fixed -render 25ms
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

func main() {
	name := flag.String("policy", "fixed", "grid, capped, uncapped, fixed or variable")
	render := flag.Duration("render", 0, "how long drawing takes")
	length := flag.Duration("for", 3*time.Second, "how long to run")
	flag.Parse()

	kind, err := timemanager.ParsePolicyKind(*name)
	if err != nil {
		log.Fatal(err)
	}
	tm, err := timemanager.New(timemanager.Config{FrameRate: steadyclock.Hz(60), Policy: timemanager.Policy{Kind: kind}})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), *length)
	defer cancel()

	before, height, speed := 1.0, 1.0, 0.0
	var updates, renders int
	var simulated float64
	timemanager.Loop{
		Update: func(step float64) {
			before = height
			speed -= 9.81 * step
			if height += speed * step; height < 0 {
				height, speed = -height, -0.9*speed
			}
			updates++
			simulated += step
		},
		Render: func(alpha float64) {
			column := max(0, min(int(50*(before+alpha*(height-before))), 60))
			fmt.Printf("\r|%so%s", strings.Repeat(" ", column), strings.Repeat(" ", 60-column))
			time.Sleep(*render)
			renders++
		},
	}.Run(tm.Frames(ctx))
	fmt.Printf("\n%d updates and %d renders simulated %.2f s\n", updates, renders, simulated)
}
