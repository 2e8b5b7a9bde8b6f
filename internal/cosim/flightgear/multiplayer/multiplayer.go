// Package multiplayer exchanges positions with FlightGear and other sessions,
// and shows the other aircraft in the tree at our own MP clock.
package multiplayer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/channel"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/mpclock/wire"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	root            = "/sim/time/multiplay/"
	defaultCallsign = "fgtime"
)

type service struct {
	links           props.List
	callsign, model props.Handle[string]
	maxPeers        props.Handle[int]
	follower        *follower
	traffic         *traffic
	// listeners also send, as FlightGear's do: a relay server answers to the port that a packet came from.
	listeners []*net.UDPConn
}

// Declare declares the multiplayer links and the table of other aircraft. Inputs and
// outputs have separate start functions, so that each frame can serve all inputs before any output.
func Declare(tree *props.Tree) (rule feature.Rule, in, out feature.Start) {
	m := &service{
		links: props.DeclareList(tree, props.Spec{
			Path: root + "link[N]", Flag: "multiplay",
			Metavar: "in|out,HZ,HOST,PORT", Parse: channel.Checker(parseOption),
			Meaning: "Receive or send FlightGear multiplayer positions",
		}),
		callsign: props.Declare[string](tree, props.Spec{
			Path: "/sim/multiplay/callsign", Access: props.Startup, Default: defaultCallsign,
			Parse: checkCallsign, Flag: "callsign", Metavar: "NAME",
			Meaning: "Our multiplayer callsign, of up to 7 characters",
		}),
		model: props.Declare[string](tree, props.Spec{
			Path: root + "model", Access: props.Startup, Default: "Aircraft/ufo/Models/ufo.xml", Parse: checkModel,
			Meaning: "The model that FlightGear draws for us",
		}),
		maxPeers: props.Declare[int](tree, props.Spec{
			Path: root + "max-peers", Access: props.Startup, Default: "64", Min: 1, Max: 256,
			Meaning: "Other aircraft to keep track of; further ones are counted as dropped",
		}),
		follower: declareFollower(tree),
		traffic:  declareTraffic(tree),
	}
	return m.checkFollow, m.startIn, m.startOut
}

func checkCallsign(v props.Value) (props.Value, error) {
	name := strings.TrimSpace(v.String())
	if name == "callsign" { // The placeholder in FlightGear's defaults.xml.
		name = defaultCallsign
	}
	if name == "" || len(name) > wire.MaxCallsign || sanitize(name, "") != name {
		return v, fmt.Errorf("a callsign has 1 to %d letters, digits, - or _", wire.MaxCallsign)
	}
	return props.Of(name), nil
}

func checkModel(v props.Value) (props.Value, error) {
	path := strings.TrimSpace(v.String())
	if len(path) > wire.MaxModel {
		return v, fmt.Errorf("over the limit of %d bytes", wire.MaxModel)
	}
	return props.Of(path), nil
}

// An option is one --multiplay.
type option struct {
	out  bool
	rate steadyclock.Rate
	addr string
}

func parseOption(text string) (o option, err error) {
	fields := channel.Split(text)
	o.out = strings.EqualFold(fields[0], "out")
	if len(fields) != 4 || !o.out && !strings.EqualFold(fields[0], "in") {
		return o, errors.New("not in,HZ,HOST,PORT or out,HZ,HOST,PORT")
	}
	o.rate, err = channel.ParseRate(fields[1])
	if err != nil {
		return o, err
	}
	o.addr, err = channel.Address(fields[2], fields[3], o.out)
	return o, err
}

func (m *service) options(out bool) (options []option) {
	for _, text := range m.links.Get() {
		if o, _ := parseOption(text); o.out == out { // The tree has checked it.
			options = append(options, o)
		}
	}
	return options
}

// checkFollow is the feature's [feature.Rule].
func (m *service) checkFollow() error {
	if len(m.options(false)) > 0 {
		return nil
	}
	return m.refuseFollow(props.Pending{})
}

// refuseFollow is the guard of a session that has no input.
func (m *service) refuseFollow(p props.Pending) error {
	if p.Value(m.follower.callsign.Node).String() != "" {
		return errors.New("--follow-callsign needs --multiplay in,HZ,HOST,PORT")
	}
	return nil
}

func (m *service) startIn(_ context.Context, env *feature.Env) error {
	m.listeners = nil
	options := m.options(false)
	if len(options) == 0 {
		env.Tree.Guard(m.refuseFollow, m.follower.callsign.Node)
		return feature.BadInput(m.checkFollow())
	}
	m.traffic.start(env, m.maxPeers.Get())
	for _, o := range options {
		conn, err := env.ListenUDP("multiplay", o.addr)
		if err != nil {
			return err
		}
		m.listeners = append(m.listeners, conn)
		inlet := outlet.NewInlet(env.Link("multiplay-in", conn.LocalAddr().String()), peerTimeout)
		env.OnPoll(func() { inlet.Check(env.Clock.Now()) })
		env.Go(func(context.Context) {
			netio.Receive(conn, env.Clock, func(d netio.Datagram) { m.traffic.receive(d, inlet) })
		})
	}
	env.OnPoll(func() { m.follower.steer(env, m.traffic) })
	return nil
}

func (m *service) startOut(_ context.Context, env *feature.Env) error {
	options := m.options(true)
	if len(options) == 0 {
		return nil
	}
	own, err := bindAircraft(env.Tree)
	if err != nil {
		return feature.BadInput(err)
	}
	for _, o := range options {
		s := &sender{own: own, health: env.Link("multiplay-out", o.addr), buffer: make([]byte, 0, 256)}
		s.packet = wire.Packet{Callsign: m.callsign.Get(), Model: m.model.Get(), Interval: o.rate.Seconds(1)}
		s.outlet, err = env.DialUDP(o.addr, s.health, m.listeners...)
		if err != nil {
			return feature.BadInput(fmt.Errorf("multiplay: %w", err))
		}
		env.Defer(s.outlet.Close)
		if caveat := channel.Caveat(o.rate, env.TM.Config()); caveat != "" {
			env.Log.Warn().Str("link", o.addr).Msg(caveat)
		}
		channel.Run(env.TM, o.rate, s.send)
	}
	return nil
}
