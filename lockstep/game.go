package lockstep

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// Config describes the local player's part in a game.
type Config struct {
	Settings
	World World
	Input Input

	// Connect is the host's address, as HOST:PORT or a bare port on loopback. The host,
	// who is player 1, leaves it empty. The players may start in any order.
	Connect string
	// Listen is the local UDP address. A bare port binds loopback. Only the host needs one.
	Listen string
	// Player asks for a player number. With 0 the host gives a free one.
	Player int
	// Key signs every packet, and must be the same for all. It is required beyond
	// loopback, and is at least 16 bytes. Packets are not encrypted.
	Key []byte

	// Record, if set, gets a recording of the game for [Replay]. It is written from
	// another goroutine as gametics run, and synced each second if it is a file.
	// A failure ends the recording and not the game; see [Game.RecordErr].
	Record io.Writer
}

const minKey = 16

func (c Config) check() error {
	switch err := c.Settings.check(); {
	case err != nil:
		return err
	case c.World == nil || c.Input == nil:
		return errors.New("a game needs a World and an Input")
	case len(c.Key) > 0 && len(c.Key) < minKey:
		return fmt.Errorf("a key of %d bytes is shorter than %d", len(c.Key), minKey)
	case c.Players == 1 && (c.Connect != "" || c.Listen != ""):
		return errors.New("a game of one player has no use for an address; give the number of players")
	case c.Players > 1 && c.Connect == "" && c.Listen == "":
		return fmt.Errorf("a game of %d players needs an address to listen on, or the host's address to join",
			c.Players)
	case c.Player < 0 || c.Player > c.Players:
		return fmt.Errorf("player %d is not from 1 to %d", c.Player, c.Players)
	case c.Player != 0 && (c.Player == 1) != (c.Connect == ""):
		return fmt.Errorf("cannot be player %d: the host is player 1, and the others join it", c.Player)
	}
	return nil
}

// A Game is one player's copy of a game. Its methods must be called from one goroutine
// at a time, and that goroutine calls the World and the Input.
type Game struct {
	node     *node
	socket   *socket
	recorder *recorder
	closed   bool
	err      error
}

// Open binds the socket and returns at once. The players meet during the first calls
// of [Game.Advance]. The Game must be closed.
func Open(cfg Config) (*Game, error) {
	cfg.Settings = cfg.withDefaults()
	if err := cfg.check(); err != nil {
		return nil, err
	}
	g := new(Game)
	var host netip.AddrPort
	if cfg.Players > 1 {
		var err error
		g.socket, host, err = openSocket(cfg)
		if err != nil {
			return nil, err
		}
	}
	var nonce [8]byte
	rand.Read(nonce[:])
	g.node = newNode(cfg.Settings, cfg.Key, binary.BigEndian.Uint64(nonce[:])|1, host, cfg.Player)
	g.node.world, g.node.input = cfg.World, cfg.Input
	if g.socket != nil {
		g.node.send = g.socket.send
	}
	if cfg.Record != nil {
		g.recorder = newRecorder(cfg.Record, cfg.Settings, cfg.World)
		g.node.world = g.recorder
	}
	return g, nil
}

// Addr returns the address that the game is bound to, or the zero address for one player.
func (g *Game) Addr() netip.AddrPort {
	if g.socket == nil {
		return netip.AddrPort{}
	}
	return g.socket.addr()
}

// Advance takes in packets, makes and sends the commands for the realtics up to now, and
// runs the gametics that are ready. Call it at least once a realtic, with
// [timemanager.Frame.Instant]. It never blocks, and allocates nothing while playing.
// It returns false once the game is over; [Game.Close] then says why.
func (g *Game) Advance(now steadyclock.Instant) bool {
	g.advance(steadyclock.Grid{Rate: g.node.Rate}.TickAt(now))
	return g.node.status.Phase != Over
}

func (g *Game) advance(tick steadyclock.Tick) {
	elapsed := g.node.observe(tick)
	if g.socket != nil {
		g.socket.drain(g.node)
	}
	g.node.advance(elapsed)
}

// Run advances the game on a TimeManager of its own, until the game is over or ctx
// ends. It then closes the game and returns what [Game.Close] does. If ctx ends
// before the game has started, the error says who was missing, and wraps that of ctx.
func (g *Game) Run(ctx context.Context) error {
	tm, err := timemanager.New(timemanager.Config{ModelRate: g.node.Rate, FrameRate: g.node.Rate})
	if err != nil {
		return errors.Join(err, g.Close())
	}
	for frame := range tm.Frames(ctx) {
		if !g.Advance(frame.Instant) {
			break
		}
	}
	var unstarted error
	switch n := g.node; {
	case n.started() || n.status.Phase == Over || n.Players == 1:
	case !n.hosting() && n.status.Joined == 0:
		unstarted = fmt.Errorf("the host at %v never answered: %w", n.lobby.host, ctx.Err())
	default:
		unstarted = fmt.Errorf("the game never started, with %d of %d players: %w",
			max(1, n.status.Joined), n.Players, ctx.Err())
	}
	if unstarted != nil {
		return errors.Join(unstarted, g.Close())
	}
	return g.Close()
}

// Status describes the game as it stands.
func (g *Game) Status() Status {
	s := g.node.status
	if g.socket != nil {
		s.Packets.Dropped = g.socket.dropped.Load()
	}
	return s
}

// RecordErr returns why the recording has ended early, or nil.
func (g *Game) RecordErr() error {
	if g.recorder == nil {
		return nil
	}
	return g.recorder.err()
}

// Close leaves the game if it is not over, which runs no further gametic. It waits until
// the last checksums are compared and the others have our last commands: about Lead
// realtics, or the timeout and two seconds if a player has just vanished. It then waits
// for [Config.Record] to take the rest of the recording, and gives up on a write that is
// stuck for ten seconds.
//
// It returns nil if the local player left, or else a [*MismatchError], [ErrRefused],
// [ErrDropped] or [ErrCutOff], joined with any failure of the recording.
func (g *Game) Close() error {
	if g.closed {
		return g.err
	}
	g.closed = true
	n := g.node
	n.leave()
	n.advance(0)
	for n.status.Phase != Over {
		time.Sleep(units.FromSeconds(n.Rate.Seconds(1)))
		g.advance(n.tick + 1)
	}
	if g.socket != nil {
		g.socket.close()
	}
	g.err = n.err
	if g.recorder != nil {
		g.err = errors.Join(g.err, g.recorder.close())
	}
	return g.err
}
