package nativefdm

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/blend"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// maxSenders is more than one, so that a sender which vanished without closing cannot shut out its restart.
const maxSenders = 8

// An input takes packets on any goroutine, and writes their values to the tree in each frame.
type input struct {
	env   *feature.Env
	inlet *outlet.Inlet

	mu      sync.Mutex
	playout playout
}

func startInput(env *feature.Env, o option) error {
	in, paths := &input{env: env}, make([]string, len(fields))
	for i := range fields {
		paths[i] = fields[i].path
	}
	in.playout.blender = blend.New(paths)
	if err := in.listen(o); err != nil {
		return err
	}
	nodes := bind(env, func(f *field) *props.Node {
		if f.outOnly {
			return nil
		}
		n, _ := env.Tree.Make(f.path) // Until that works, the field is skipped.
		return n
	})
	values := make([]props.Value, len(fields))
	env.TM.Every(steadyclock.Rate{}, func(f *timemanager.Frame) {
		in.mu.Lock()
		fresh := in.playout.play(f.Instant, values)
		in.mu.Unlock()
		for i, n := range *nodes.Load() {
			if fresh && n != nil && values[i] != n.Value() {
				_ = store(n, values[i]) // A signal that refuses a value keeps its own.
			}
		}
	})
	return nil
}

// store writes a real number through a handle, which keeps its fraction even if the start value was a whole number.
func store(n *props.Node, v props.Value) error {
	if v.Type() == props.Double {
		return props.Handle[float64]{Node: n}.Set(v.Float())
	}
	return n.Set(v)
}

func (in *input) listen(o option) error {
	env := in.env
	addLink := func(addr net.Addr) {
		health := env.Link("native-fdm-in", addr.Network()+"://"+addr.String())
		in.inlet = outlet.NewInlet(health, max(2*time.Second, units.FromSeconds(o.rate.Seconds(3))))
		env.OnPoll(func() { in.inlet.Check(env.Clock.Now()) })
	}
	if !o.tcp {
		conn, err := env.ListenUDP(serviceName, o.address)
		if err != nil {
			return err
		}
		addLink(conn.LocalAddr())
		env.Go(func(context.Context) {
			netio.Receive(conn, env.Clock, func(d netio.Datagram) { in.take(d.Bytes, d.Arrived) })
		})
		return nil
	}
	listener, err := env.ListenTCP(serviceName, o.address)
	if err != nil {
		return err
	}
	addLink(listener.Addr())
	refuse := func(net.Conn) {
		in.inlet.Dropped(env.Clock.Now(), fmt.Errorf("a connection over the limit of %d", maxSenders))
	}
	env.Go(func(ctx context.Context) { netio.Serve(ctx, listener, maxSenders, in.read, refuse) })
	return nil
}

// read takes packets from a stream. After an unknown version there is no telling where the next one starts.
func (in *input) read(conn net.Conn) {
	for packet := make([]byte, size25); ; {
		if _, err := io.ReadFull(conn, packet[:4]); err != nil {
			return
		}
		size, err := sizeOf(packet)
		if err == nil {
			_, err = io.ReadFull(conn, packet[4:size])
		}
		if err != nil {
			in.inlet.Malformed(in.env.Clock.Now(), err)
			return
		}
		in.take(packet[:size], in.env.Clock.Now())
	}
}

func (in *input) take(packet []byte, arrived steadyclock.Instant) {
	values, err := decode(packet)
	if err != nil {
		in.inlet.Malformed(arrived, err)
		return
	}
	in.mu.Lock()
	in.playout.add(arrived, values)
	in.mu.Unlock()
	in.inlet.Received(arrived)
}
