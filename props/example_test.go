package props_test

import (
	"fmt"
	"log"

	"github.com/fgtime/fgtime/props"
)

func Example() {
	tree := props.New()
	gear, err := props.Bind[int](tree, "/gear/gear[2]/position")
	if err != nil {
		log.Fatal(err)
	}
	if err := gear.Set(1); err != nil {
		log.Fatal(err)
	}
	// A plain node keeps its type, as in FlightGear.
	if err := tree.Set("/gear/gear[2]/position", props.Of("3.9")); err != nil {
		log.Fatal(err)
	}
	fmt.Println(gear.Get())
	// Output: 3
}

func ExampleDeclare() {
	gain := props.Declare[float64](props.New(), props.Spec{
		Path: "/autopilot/gain", Access: props.Live, Default: "0.5", Max: 2, Meaning: "How hard it steers",
	})
	fmt.Println(gain.Set(3))
	fmt.Println(gain.Get())
	// Output:
	// /autopilot/gain: refused "3": out of the range 0 to 2
	// 0.5
}

func ExampleSubscription() {
	tree := props.New()
	sub := tree.Subscribe()
	if err := sub.Watch("/controls", true); err != nil {
		log.Fatal(err)
	}
	if err := tree.Set("/controls/flaps", props.Of(0.25)); err != nil {
		log.Fatal(err)
	}
	<-sub.Ready()
	changes, missed := sub.Take(nil)
	sub.Close()
	fmt.Println(changes[0].Node.Path(), changes[0].Value, missed)
	// Output: /controls/flaps 0.25 0
}

func ExampleStream() {
	type position struct{ x, y float64 }
	tree := props.New()
	stream := props.DeclareStream(tree,
		props.Show("/position/x-m", "m", "East", func(p *position) float64 { return p.x }),
		props.Show("/position/y-m", "m", "North", func(p *position) float64 { return p.y }))
	stream.Publish(&position{3, 4})
	stream.Announce()

	// Both values come from one item, however fast the loop publishes.
	for _, field := range tree.Root().Snapshot(2).Children[0].Children {
		fmt.Println(field.Node.Path(), field.Value)
	}
	// Output:
	// /position/x-m 3
	// /position/y-m 4
}
