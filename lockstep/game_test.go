package lockstep

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/steadyclock"
)

func TestMain(m *testing.M) {
	short.SkipExamples()
	goleak.VerifyTestMain(m)
}

// udpPatience is how long a test may wait for packets, all told.
const udpPatience = time.Minute

// A sumWorld allocates nothing.
type sumWorld uint64

func (w *sumWorld) Step(_ int64, commands [][]byte) uint64 {
	for _, command := range commands {
		for _, b := range command {
			*w = *w*31 + sumWorld(b)
		}
	}
	return uint64(*w)
}

func counting(tics int64) Input {
	return func(gametic int64, command []byte) bool {
		command[0] = byte(gametic)
		return gametic < tics
	}
}

func open(t testing.TB, cfg Config) *Game {
	t.Helper()
	g, err := Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestGamesOverUDPAgreeAndRecordTheSame(t *testing.T) {
	short.Skip(t)
	var files [3]bytes.Buffer
	var games []*Game
	for i := range files {
		cfg := Config{
			Settings: Settings{Rate: steadyclock.Hz(100), Players: 3, CommandSize: 2, InputDelay: 1, Timeout: time.Minute},
			World:    new(sumWorld), Input: counting(50), Key: bytes.Repeat([]byte{7}, 16), Record: &files[i], Listen: "0",
		}
		if i > 0 {
			cfg.Listen, cfg.Connect = "", games[0].Addr().String()
		}
		games = append(games, open(t, cfg))
	}
	stranger, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(games[0].Addr()))
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close()
	for _, size := range []int{0, 40, maxPacket} {
		if _, err := stranger.Write(make([]byte, size)); err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), udpPatience)
	defer cancel()
	var running sync.WaitGroup
	for i, g := range games {
		running.Go(func() {
			if err := g.Run(ctx); err != nil || g.Status().Verified != 50 {
				t.Errorf("game %d: %v, %+v", i, err, g.Status())
			}
		})
	}
	running.Wait()
	if n, err := replay(files[0].Bytes(), new(sumWorld)); n != 50 || err != nil || files[0].String() != files[1].String() || files[0].String() != files[2].String() {
		t.Errorf("the recordings should be the same, of 50 gametics: %d, %v", n, err)
	}
	if p := games[0].Status().Packets; p.Foreign != 3 || !games[0].Addr().Addr().IsLoopback() {
		t.Errorf("%+v at %v", p, games[0].Addr())
	}
}

func TestAdvanceAllocatesNothing(t *testing.T) {
	cfg := Config{
		Settings: Settings{Players: 2, CommandSize: 8, Timeout: time.Hour},
		World:    new(sumWorld), Input: counting(1 << 40), Record: io.Discard, Listen: "0",
	}
	host := open(t, cfg)
	cfg.Listen, cfg.Connect, cfg.World = "", host.Addr().String(), new(sumWorld)
	guest := open(t, cfg)
	now := simEpoch
	deadline := time.Now().Add(udpPatience)
	checkDeadline := func() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for packets: the host has %+v, and the guest %+v", host.Status(), guest.Status())
		}
	}
	gametic := func() {
		for goal := host.Status().Gametics + 1; host.Status().Gametics < goal; {
			checkDeadline()
			now = now.Add(time.Second / 34)
			if !host.Advance(now) || !guest.Advance(now) {
				t.Fatal(host.Close(), guest.Close())
			}
			for len(host.socket.inbox) == 0 && host.Status().Packets.Accepted < guest.Status().Packets.Sent {
				checkDeadline()
				time.Sleep(time.Microsecond)
			}
		}
	}
	for range 50 {
		gametic()
	}
	if allocs := testing.AllocsPerRun(200, gametic); allocs != 0 {
		t.Errorf("%v allocations a gametic", allocs)
	}
	var closing sync.WaitGroup
	for _, g := range []*Game{host, guest} {
		closing.Go(func() {
			if err := g.Close(); err != nil || g.Status().Verified != g.Status().Gametics {
				t.Errorf("%v, %+v", err, g.Status())
			}
		})
	}
	closing.Wait()
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestAFullDiskIsReportedAndTheGameGoesOn(t *testing.T) {
	g := open(t, Config{Settings: Settings{CommandSize: 1}, World: new(sumWorld), Input: counting(100), Record: fullDisk{}})
	for now := simEpoch; g.Advance(now); {
		now = now.Add(10 * time.Millisecond)
	}
	if err := g.Close(); !errors.Is(err, errFull) || !errors.Is(g.RecordErr(), errFull) || g.Status().Gametics != 100 {
		t.Errorf("%v, %+v", err, g.Status())
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"9 players":          func(c *Config) { c.Players = 9 },
		"command size of 65": func(c *Config) { c.CommandSize = 65 },
		"command size of 0":  func(c *Config) { c.CommandSize = 0 },
		"input delay of -1":  func(c *Config) { c.InputDelay = -1 },
		"lead of 5 tics":     func(c *Config) { c.InputDelay, c.Lead = 5, 5 },
		"lead of 257":        func(c *Config) { c.Lead = 257 },
		"rate of 10001":      func(c *Config) { c.Rate = steadyclock.Hz(10_001) },
		"under 4 tics":       func(c *Config) { c.Rate, c.Timeout = steadyclock.Hz(1), time.Second },
		"201 bytes":          func(c *Config) { c.Rules = strings.Repeat("x", 201) },
		"a World":            func(c *Config) { c.World = nil },
		"key of 3 bytes":     func(c *Config) { c.Key = []byte("abc") },
		"needs an address":   func(c *Config) { c.Listen = "" },
		"one player":         func(c *Config) { c.Players = 1 },
		"cannot be player 2": func(c *Config) { c.Player = 2 },
		"player 3 is not":    func(c *Config) { c.Player = 3 },
		"needs a shared key": func(c *Config) { c.Listen = ":0" },
		"the host's own":     func(c *Config) { c.Connect = "127.0.0.1:0" },
		"65536":              func(c *Config) { c.Listen = "65536" },
	} {
		cfg := Config{Settings: Settings{Players: 2, CommandSize: 1}, World: new(sumWorld), Input: counting(1), Listen: "0"}
		change(&cfg)
		if _, err := Open(cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRunSaysWhoWasMissingFromAGameThatNeverStarted(t *testing.T) {
	cfg := Config{Settings: Settings{Players: 2, CommandSize: 2}, World: new(sumWorld), Input: counting(1), Listen: "0"}
	host := open(t, cfg)
	cfg.Listen, cfg.Connect = "", host.Addr().String()
	guest := open(t, cfg)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for game, want := range map[*Game]string{guest: cfg.Connect + " never answered", host: "with 1 of 2 players"} {
		if err := game.Run(ended); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
