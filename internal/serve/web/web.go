// Package web serves a session over HTTP: FlightGear's JSON and WebSocket
// protocols, frame records, metrics, health and the dashboard.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// A Service is a session's HTTP server, and a handler for a program's own.
type Service struct {
	mount              mount
	monitor            *health.Monitor
	samplers           []signals.Sampler
	trends             *trends
	address, tokenFile props.Handle[string]
	hosts, origins     props.List
	connections        props.Handle[int]
	refused            props.Handle[int64]
}

// Declare declares the HTTP server, which shows the monitor's verdict, and plots signals as the samplers date them.
func Declare(tree *props.Tree, monitor *health.Monitor, samplers ...signals.Sampler) *Service {
	const at = "/sim/time/http/"
	return &Service{
		monitor: monitor, samplers: samplers,
		address: props.Declare[string](tree, props.Spec{
			Path: at + "address", Access: props.Startup, Parse: feature.ParseAddress, Flag: "http", Metavar: "ADDR",
			Meaning: "Serve the dashboard, metrics and FlightGear's HTTP protocols; a bare port is loopback",
		}),
		tokenFile: props.Declare[string](tree, props.Spec{
			Path: at + "token-file", Access: props.Startup, Flag: "http-token-file", Metavar: "FILE", File: true,
			Meaning: "Holds the token that HTTP writes must carry; or set " + tokenVariable,
		}),
		hosts: props.DeclareList(tree, props.Spec{
			Path: at + "allow-host[N]", Parse: parseHost, Flag: "http-allow-host", Metavar: "NAME",
			Meaning: "A host name, such as a proxy's, by which a loopback HTTP server may be reached",
		}),
		origins: props.DeclareList(tree, props.Spec{
			Path: at + "allow-origin[N]", Parse: parseOrigin, Flag: "http-allow-origin", Metavar: "URL",
			Meaning: "Another origin whose web pages may read, but never write",
		}),
		connections: props.Declare[int](tree, props.Spec{Path: at + "connections", Meaning: "Open HTTP connections"}),
		refused: props.Declare[int64](tree, props.Spec{
			Path: at + "refused", Meaning: "HTTP requests refused for their host, origin or token",
		}),
	}
}

func parseHost(v props.Value) (props.Value, error) {
	name := strings.TrimSpace(v.String())
	if strings.ContainsAny(name, "/* ") {
		return v, errors.New("not one host name, such as rig.example")
	}
	return props.Of(hostName(name)), nil
}

// parseOrigin returns an origin as a browser writes it.
func parseOrigin(v props.Value) (props.Value, error) {
	text := strings.ToLower(strings.TrimSuffix(strings.TrimSpace(v.String()), "/"))
	if text == "" {
		return props.Of(""), nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || text != u.Scheme+"://"+u.Host || strings.Contains(text, "*") {
		return v, errors.New("not one origin, such as http://localhost:3000")
	}
	return props.Of(withoutDefaultPort(text, u.Scheme)), nil
}

// Start is a [feature.Start].
func (f *Service) Start(ctx context.Context, env *feature.Env) error {
	return errors.Join(f.Mount(ctx, env), f.listen(env))
}

// Mount is a Start that opens no port, and only lets [Service.ServeHTTP] answer.
func (f *Service) Mount(_ context.Context, env *feature.Env) error {
	f.trends = startTrends(env, f.samplers)
	f.mount.open(env)
	return nil
}

func (f *Service) listen(env *feature.Env) error {
	if f.address.Get() == "" {
		return nil
	}
	token, err := readToken(f.tokenFile.Get(), env.Sources.Env)
	if err != nil {
		return feature.BadInput(fmt.Errorf("the HTTP token: %w", err))
	}
	listener, err := env.ListenTCP("http", f.address.Get())
	if err != nil {
		return err
	}
	g := &guard{
		loopback: netio.IsLoopback(listener.Addr()), token: token,
		hosts: append(f.hosts.Get(), hostName(f.address.Get())), origins: f.origins.Get(),
	}
	s := f.newServer(env, g, env.Link("http", listener.Addr().String()))
	s.serve(listener)
	env.OnPoll(func() {
		f.connections.Publish(int(s.connections.Load()))
		f.refused.Publish(s.refused.Load())
	})

	env.Log.Info().Str("url", browseURL(listener.Addr())).Str("writes", string(g.policy())).Msg("dashboard")
	if g.policy() == writesNone {
		env.Log.Warn().Msg(errReadOnly.Error())
	}
	return nil
}

func browseURL(addr net.Addr) string {
	if tcp, ok := addr.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("http://localhost:%d/", tcp.Port)
	}
	return "http://" + addr.String() + "/"
}
