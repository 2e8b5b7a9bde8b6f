// Command engine embeds a session in a program that owns its loop, config, HTTP server and signals.
//
//	go run ./examples/engine --listen localhost:8080 --prop /sim/speed-up=2
//
// The dashboard is then at http://localhost:8080/clock/. With --settings FILE, the
// keys under "clock" in that file are fgtime's, and SIGHUP reads them again.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

// A pendulum has the two callbacks that engines such as Ebitengine ask for.
type pendulum struct {
	clock  *session.Session
	length props.Handle[float64]

	angle, previous, rate float64
	alpha                 float64
}

func (p *pendulum) Update(ctx context.Context) error {
	frame, err := p.clock.Next(ctx)
	if err != nil {
		return err
	}
	for i := range frame.SimSteps {
		p.previous = p.angle
		p.rate -= 9.81 / p.length.Get() * math.Sin(p.angle) * frame.StepAt(i)
		p.angle += p.rate * frame.StepAt(i)
	}
	p.alpha = frame.Alpha
	return nil
}

func (p *pendulum) Draw() {
	angle := p.previous + p.alpha*(p.angle-p.previous)
	fmt.Printf("\r%-62s", strings.Repeat(" ", int(30+30*math.Sin(angle)))+"O")
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	clock := session.New()
	game := &pendulum{clock: clock, angle: 1, previous: 1, length: props.Declare[float64](clock.Tree(), props.Spec{
		Path: "/pendulum/length-m", Access: props.Live, Default: "1", Min: 0.1, Max: 100, Unit: "m",
		Meaning: "Length of the rod",
	})}

	settings := viper.New()
	settings.SetDefault("clock.sim.frame-rate-throttle-hz", 0) // The engine paces the frames.
	sources := load.Sources{Viper: settings, Key: "clock"}
	file := flag.String("settings", "", "the program's own config `FILE`")
	listen := flag.String("listen", "localhost:0", "the program's own HTTP `ADDRESS`")
	sources.AddFlags(flag.CommandLine, clock.Tree())
	flag.Parse()
	readSettings := func() error {
		if *file == "" {
			return nil
		}
		settings.SetConfigFile(*file)
		return settings.ReadInConfig()
	}
	if err := readSettings(); err != nil {
		return err
	}
	if err := clock.Load(sources); err != nil {
		return err
	}

	server, err := serve(*listen, clock)
	if err != nil {
		return err
	}
	defer server.Close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	logger := zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true}).With().Timestamp().Logger()
	if err := clock.Start(ctx, session.Options{Log: &logger, NoSIGHUP: true}); err != nil {
		return err
	}
	loop(ctx, game, func() {
		err := readSettings()
		if err == nil {
			_, err = clock.Reload() // It logs what changed, and what needs a restart.
		}
		if err != nil {
			logger.Error().Err(err).Msg("settings not reloaded")
		}
	})
	fmt.Println()
	return clock.Close() // If the session failed, this says why.
}

func serve(address string, clock *session.Session) (*http.Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("/clock/", http.StripPrefix("/clock", clock.Handler()))
	server := &http.Server{Addr: address, Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Print(err)
		}
	}()
	log.Printf("the dashboard is at http://%v/clock/", listener.Addr())
	return server, nil
}

// loop stands in for an engine that calls the game at each refresh of a 144 Hz display.
func loop(ctx context.Context, game *pendulum, reload func()) {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	refresh := time.Tick(time.Second / 144)
	for game.Update(ctx) == nil {
		game.Draw()
		select {
		case <-refresh:
		case <-hangUps:
			reload()
		}
	}
}
