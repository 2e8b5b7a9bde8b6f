package session_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// A car has an engine's two callbacks. It drives at 100 m/s.
type car struct {
	clock              *session.Session
	x, previous, alpha float64
}

func (c *car) Update() error {
	frame, err := c.clock.Next(context.Background())
	if err != nil {
		return err
	}
	for i := range frame.SimSteps {
		c.previous = c.x
		c.x += 100 * frame.StepAt(i)
	}
	c.alpha = frame.Alpha
	return nil
}

func (c *car) Draw() { fmt.Printf("%.1f m\n", c.previous+c.alpha*(c.x-c.previous)) }

// An engine calls Update and Draw every 15 ms, and the model steps every 10 ms.
func ExampleSession_Next() {
	s := session.New()
	config := "sim: {model-hz: 100, frame-rate-throttle-hz: 0, time/stepped/end-after-steps: 6}"
	if err := s.Load(load.Sources{File: "car.yaml", Text: []byte(config)}); err != nil {
		log.Fatal(err)
	}
	host := scripted.New(time.Unix(1e9, 0)) // Leave Host out for the real clock.
	if err := s.Start(context.Background(), session.Options{Host: host}); err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	for game := (&car{clock: s}); ; host.Sleep(15 * time.Millisecond) {
		if err := game.Update(); err != nil {
			fmt.Println(errors.Is(err, session.ErrEnded))
			return
		}
		game.Draw()
	}
	// Output:
	// 0.0 m
	// 0.5 m
	// 2.0 m
	// 3.5 m
	// 5.0 m
	// true
}

// The program's own viper holds fgtime's settings under "clock".
func ExampleSession_Reload() {
	v := viper.New()
	v.SetDefault("window.width", 1280)
	v.SetDefault("clock.sim.model-hz", 240)

	s := session.New()
	if err := s.Load(load.Sources{Viper: v, Key: "clock"}); err != nil {
		log.Fatal(err)
	}
	if err := s.Start(context.Background(), session.Options{}); err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	v.Set("clock.sim.speed-up", 2)
	v.Set("clock.sim.time.telnet.address", 5401)
	needRestart, err := s.Reload()
	fmt.Println(s.Tree().Get("/sim/speed-up"), needRestart, err)
	// Output: 2 [/sim/time/telnet/address] <nil>
}
