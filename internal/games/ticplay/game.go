package ticplay

import (
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/games/arena"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/lockstep/doom"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Game plays the example world in lockstep, as its tree says.
type Game struct {
	tree     *props.Tree
	settings gameSettings
	display  *display
	states   *props.Stream[gameState]

	game      *lockstep.Game
	recording *recording
	state     gameState
	gameLog   gameLog
}

// Open reads the files and binds the socket. After it succeeds, call [Game.Close].
func (g *Game) Open(log zerolog.Logger, printer Printer, configFiles ...string) error {
	cfg, err := g.config(log)
	if err != nil {
		return feature.BadInput(err)
	}
	world := arena.New()
	world.FaultAt = g.settings.faultAt.Get()
	g.display.open(cfg.Players, world, printer)
	cfg.World = g.display
	if path := g.settings.record.Get(); path != "" {
		if err := feature.CheckOutput(g.tree, path, "record", configFiles...); err != nil {
			return feature.BadInput(err)
		}
		file, err := files.Create(path, g.tree.Get(record.OverwritePath).Bool())
		if err != nil {
			return feature.BadInput(err)
		}
		g.recording = &recording{WriteCloser: file}
		cfg.Record = g.recording
	}
	g.game, err = lockstep.Open(cfg)
	if err != nil {
		_ = g.closeRecording() // Nothing was written.
		return openError(err, cfg)
	}
	if cfg.Players > 1 {
		log.Info().Stringer("address", g.game.Addr()).Str("service", "lockstep").Msg("listening")
	}
	g.gameLog = gameLog{log: log, players: cfg.Players, host: cfg.Connect}
	return g.holdRate()
}

func openError(err error, cfg lockstep.Config) error {
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("lockstep cannot listen on %s: %w", cfg.Listen, netio.Cause(err))
	}
	if errors.Is(err, lockstep.ErrNeedsKey) {
		err = fmt.Errorf("%w: make one with `fgtime keygen`, and give it to every player with --key-file", err)
	}
	return feature.BadInput(err)
}

func (g *Game) config(log zerolog.Logger) (cfg lockstep.Config, err error) {
	s := &g.settings
	cfg = lockstep.Config{
		Settings: lockstep.Settings{
			Rules: arena.Rules, Rate: steadyclock.NearestRate(g.tree.Get(clockprops.ModelHz).Float()),
			CommandSize: doom.CommandSize,
			Players:     s.players.Get(), InputDelay: s.delay.Get(),
			Lead: s.lead.Get(), Timeout: units.FromSeconds(s.timeout.Get()),
		},
		Listen: s.listen.Get(), Connect: s.connect.Get(), Player: s.player.Get(),
	}
	switch alone := cfg.Listen == "" && cfg.Connect == ""; {
	case alone && cfg.Players > 1:
		return cfg, fmt.Errorf("a game of %d players needs --listen ADDR on the host, and --connect ADDR on the others",
			cfg.Players)
	case alone:
		cfg.Players = 1
	case cfg.Players == 0:
		cfg.Players = 2
	}
	key, err := sharedkey.Load(g.tree.Get(wiring.KeyFile).String(), log)
	if err != nil {
		return cfg, err
	}
	cfg.Key = key.Derive("lockstep")
	sources, err := s.sources(log)
	if err == nil {
		cfg.Input = g.input(sources)
	}
	return cfg, err
}

func (g *Game) holdRate() error {
	node, err := g.tree.Find(clockprops.ModelHz)
	if err != nil {
		return err
	}
	agreed := node.Value()
	g.tree.Guard(func(p props.Pending) error {
		if p.Value(node) != agreed {
			return errors.New("the rate cannot change during a game: the players have agreed on it")
		}
		return nil
	}, node)
	return nil
}

// Advance is [lockstep.Game.Advance], and publishes the result.
func (g *Game) Advance(now steadyclock.Instant) bool {
	more := g.game.Advance(now)
	g.publish()
	return more
}

func (g *Game) publish() {
	g.state = gameState{g.game.Status(), g.game.RecordErr()}
	g.states.Publish(&g.state)
	g.states.Announce()
}

// Poll logs what has changed and returns a status line. Call it from one goroutine
// other than the frame's, and stop that goroutine before calling Close.
func (g *Game) Poll() string {
	state, ok := g.states.Newest()
	if !ok {
		return ""
	}
	g.gameLog.update(state)
	return g.gameLog.statusLine()
}

// Close leaves the game, and returns why it ended if that was not our choice.
func (g *Game) Close() error {
	if g.recording != nil {
		g.recording.dropped.Store(g.display.gametics == 0)
	}
	err := g.game.Close()
	g.publish()
	g.display.printLast()
	g.gameLog.logSummary(g.state, g.settings.record.Get())
	if errors.Is(err, lockstep.ErrRefused) {
		err = feature.BadInput(err)
	}
	return errors.Join(err, g.closeRecording())
}

func (g *Game) closeRecording() error {
	if g.recording == nil {
		return nil
	}
	if err := g.recording.Close(); err != nil {
		return fmt.Errorf("%s: %w", g.settings.record.Get(), netio.Cause(err))
	}
	return nil
}

// A recording is the file that a game is recorded to. Once dropped is set it discards all writes,
// so a game without gametics leaves the file as it was.
type recording struct {
	io.WriteCloser
	dropped atomic.Bool
	writing sync.Mutex
}

func (r *recording) Write(p []byte) (int, error) {
	if r.dropped.Load() {
		return len(p), nil
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	return r.WriteCloser.Write(p)
}

func (r *recording) Sync() error {
	if file, ok := r.WriteCloser.(interface{ Sync() error }); ok {
		return file.Sync()
	}
	return nil
}

// Close does nothing while a write is stuck, since closing would wait too. The game has reported that write.
func (r *recording) Close() error {
	if !r.writing.TryLock() {
		return nil
	}
	defer r.writing.Unlock()
	return r.WriteCloser.Close()
}
