package doom_test

import (
	"fmt"
	"log"

	"github.com/fgtime/fgtime/lockstep/doom"
)

// One second of running in a circle, as a demo that Doom can play.
func Example() {
	demo := doom.Demo{Version: doom.Version19, Skill: 2, Episode: 1, Map: 1, Present: [4]byte{1}}
	builder := doom.Builder{ShortTics: true}
	for range doom.TicRate {
		demo.Commands = append(demo.Commands,
			builder.Build(doom.Controls{Forward: true, Left: true, Run: true, Attack: true}))
	}
	file, err := demo.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}

	again, err := doom.ParseDemo(file)
	if err != nil {
		log.Fatal(err)
	}
	last := again.Tic(again.Tics() - 1)[0]
	fmt.Println(len(file), again.Tics(), last.Forward, last.Turn, last.Buttons)
	// Output: 154 35 50 1280 attack
}
