package part

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/fgtime/fgtime/internal/link"
	"github.com/fgtime/fgtime/props"
)

// ParseAddress is the [props.Spec.Parse] of an address. Empty means off.
func ParseAddress(v props.Value) (props.Value, error) {
	text := strings.TrimSpace(v.String())
	if text == "" {
		return props.Of(""), nil
	}
	addr, err := link.Address(text)
	return props.Of(addr), err
}

// ListenTCP binds a [link.Address] for a service, until the Env is closed.
func (e *Env) ListenTCP(service, text string) (net.Listener, error) {
	addr, err := link.Address(text)
	if err != nil {
		return nil, BadInput(fmt.Errorf("%s: %w", service, err))
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, cannotListen(service, addr, err)
	}
	e.listening(service, listener.Addr(), listener)
	return listener, nil
}

// ListenUDP is ListenTCP for datagrams.
func (e *Env) ListenUDP(service, text string) (*net.UDPConn, error) {
	addr, err := link.Address(text)
	if err != nil {
		return nil, BadInput(fmt.Errorf("%s: %w", service, err))
	}
	conn, err := net.ListenPacket("udp", addr)
	if err != nil {
		return nil, cannotListen(service, addr, err)
	}
	e.listening(service, conn.LocalAddr(), conn)
	return conn.(*net.UDPConn), nil
}

func cannotListen(service, addr string, err error) error {
	return fmt.Errorf("%s cannot listen on %s: %w", service, addr, link.Cause(err))
}

func (e *Env) listening(service string, addr net.Addr, socket io.Closer) {
	e.Log.Info().Stringer("address", addr).Str("service", service).Msg("listening")
	e.Go(func(ctx context.Context) {
		<-ctx.Done()
		socket.Close()
	})
}

// DialUDP is [link.UDP] for the frame goroutine, with the kernel's send path kept warm.
func (e *Env) DialUDP(addr string, health *link.Health) (link.Outlet, error) {
	e.warmUDP.Do(func() {
		warmer, err := link.NewWarmer()
		if err != nil {
			return // Datagrams then leave a little later.
		}
		e.Defer(warmer.Close)
		e.TM.Warm(func() {
			if e.WarmUp.Get() {
				warmer.Warm()
			}
		})
	})
	return link.UDP(addr, health)
}
