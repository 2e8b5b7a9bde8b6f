package load_test

import (
	"fmt"
	"log"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

func ExampleInto() {
	tree := props.New()
	gain := props.Declare[float64](tree,
		props.Spec{Path: "/autopilot/gain", Access: props.Live, Default: "0.5", Max: 2})

	config, err := load.Into(tree, load.Sources{
		File:  "plane.yaml",
		Text:  []byte("autopilot:\n  gian: 1\nengines: [left, right]"),
		Flags: []load.Flag{{Name: "--gain", Path: "/autopilot/gain", Values: []string{"1.5"}}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(gain.Get(), tree.Get("/engines[1]"))
	fmt.Println(config.Warnings[0])
	// Output:
	// 1.5 right
	// plane.yaml:2: /autopilot/gian is not a setting; did you mean /autopilot/gain?
}
