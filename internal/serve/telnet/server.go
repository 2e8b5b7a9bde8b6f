// Package telnet serves a property tree in FlightGear's telnet protocol.
package telnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// Limits of one connection.
const (
	maxLine          = 8192 // bytes, with the line end
	maxSubscriptions = 1000
)

type server struct {
	address        props.Handle[string]
	allowWrites    props.Handle[bool]
	maxConnections props.Handle[int]
	connections    props.Handle[int]

	tree     *props.Tree
	writer   *feature.Writer
	readOnly bool
	health   *outlet.Health
	log      zerolog.Logger
	open     atomic.Int32
	turn     *feature.Turn
	// spares holds buffers for changes, which only those who are pushing need.
	spares sync.Pool
}

// Declare declares the telnet server.
func Declare(tree *props.Tree) feature.Start { return declare(tree).start }

func declare(tree *props.Tree) *server {
	const at = "/sim/time/telnet/"
	return &server{
		address: props.Declare[string](tree, props.Spec{
			Path: at + "address", Access: props.Startup, Flag: "telnet", Metavar: "ADDR", Parse: parseAddress,
			Meaning: "Serve FlightGear's telnet protocol at PORT (loopback) or HOST:PORT",
		}),
		allowWrites: props.Declare[bool](tree, props.Spec{
			Path: at + "allow-writes", Access: props.Startup, Flag: "telnet-allow-writes",
			Meaning: "Let anyone who can reach a telnet address beyond loopback write",
		}),
		maxConnections: props.Declare[int](tree, props.Spec{
			Path: at + "max-connections", Access: props.Startup, Default: "256", Min: 1, Max: 10_000,
			Meaning: "Telnet connections at once",
		}),
		connections: props.Declare[int](tree, props.Spec{Path: at + "connections", Meaning: "Telnet connections open"}),
	}
}

// parseAddress also takes FlightGear's long form, whose polling rate means nothing here.
func parseAddress(v props.Value) (props.Value, error) {
	fields := strings.Split(strings.TrimSpace(v.String()), ",")
	if len(fields) == 1 {
		return feature.ParseAddress(v)
	}
	if len(fields) != 6 || fields[0] != "socket" || fields[5] != "tcp" {
		return v, errors.New("not PORT, HOST:PORT or socket,bi,HZ,HOST,PORT,tcp")
	}
	return feature.ParseAddress(props.Of(net.JoinHostPort(fields[3], fields[4])))
}

func (s *server) start(_ context.Context, env *feature.Env) error {
	if s.address.Get() == "" {
		return nil
	}
	listener, err := env.ListenTCP("telnet", s.address.Get())
	if err != nil {
		return err
	}
	s.attach(env, listener.Addr())
	limit := s.maxConnections.Get()
	env.Go(func(ctx context.Context) {
		netio.Serve(ctx, listener, limit, s.serve, func(conn net.Conn) {
			s.health.Dropped.Add(1)
			s.log.Warn().Stringer("client", conn.RemoteAddr()).Int("limit", limit).
				Msg("refused a telnet connection over the limit")
			fmt.Fprintf(conn, "-ERR \"over the limit of %d connections\"\r\n", limit)
		})
	})
	return nil
}

// attach readies the server for connections that came to addr.
func (s *server) attach(env *feature.Env, addr net.Addr) {
	s.turn = &env.Turn
	s.tree, s.writer = env.Tree, env.Writer
	s.spares.New = func() any { return new([]props.Change) }
	// Clients cause these lines, so they must not be able to flood the log.
	s.log = env.Log.Sample(&zerolog.BurstSampler{Burst: 10, Period: 10 * time.Second})
	s.health = env.Link("telnet", addr.String())
	s.health.Set(outlet.Up, "")
	env.OnPoll(func() { s.connections.Publish(int(s.open.Load())) })
	switch {
	case netio.IsLoopback(addr):
	case s.allowWrites.Get():
		env.Log.Warn().Stringer("address", addr).Msg("anyone who can reach this telnet address can change the session")
	default:
		s.readOnly = true
		env.Log.Info().Stringer("address", addr).
			Msg("telnet is read-only beyond loopback; --telnet-allow-writes changes that")
	}
}
