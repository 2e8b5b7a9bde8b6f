package lockstep_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/steadyclock"
)

// A flight is a world whose command is one signed byte: the stick.
// Its arithmetic is in integers, which every machine does alike.
type flight struct{ altitude [2]int32 }

func (f *flight) Step(_ int64, commands [][]byte) uint64 {
	for i, stick := range commands {
		if stick != nil {
			f.altitude[i] += int32(int8(stick[0]))
		}
	}
	return uint64(uint32(f.altitude[0]))<<32 | uint64(uint32(f.altitude[1]))
}

// hold keeps the stick in one place for 30 gametics, and then leaves the game.
func hold(stick int8) lockstep.Input {
	return func(gametic int64, command []byte) bool {
		command[0] = byte(stick)
		return gametic < 30
	}
}

// Each player would be a process of its own.
func Example() {
	settings := lockstep.Settings{
		Rules: "flight 1", Rate: steadyclock.Hz(60), Players: 2, CommandSize: 1, InputDelay: 2, Timeout: time.Minute,
	}
	var here, there flight
	host, err := lockstep.Open(lockstep.Config{Settings: settings, World: &here, Input: hold(10), Listen: "0"})
	if err != nil {
		log.Fatal(err)
	}
	guest, err := lockstep.Open(lockstep.Config{
		Settings: settings, World: &there, Input: hold(-3), Connect: host.Addr().String(),
	})
	if err != nil {
		log.Fatal(err)
	}

	var running sync.WaitGroup
	for _, game := range []*lockstep.Game{host, guest} {
		running.Go(func() {
			if err := game.Run(context.Background()); err != nil {
				log.Fatal(err)
			}
		})
	}
	running.Wait()
	fmt.Println(here.altitude, there.altitude, host.Status().Verified)
	// Output: [300 -90] [300 -90] 30
}

func ExampleReplay() {
	var file bytes.Buffer
	game, err := lockstep.Open(lockstep.Config{
		Settings: lockstep.Settings{Rules: "flight 1", Rate: steadyclock.Hz(120), CommandSize: 1},
		World:    new(flight), Input: hold(5), Record: &file,
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := game.Run(context.Background()); err != nil {
		log.Fatal(err)
	}

	recording, err := lockstep.NewReader(&file)
	if err != nil {
		log.Fatal(err)
	}
	var again flight
	gametics, err := lockstep.Replay(recording, &again)
	fmt.Println(recording.Settings().Rules, gametics, again.altitude[0], err)
	// Output: flight 1 30 150 <nil>
}
