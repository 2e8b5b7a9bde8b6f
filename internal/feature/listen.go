package feature

import (
	"context"
	"fmt"
	"io"
	"net"

	"github.com/fgtime/fgtime/internal/base/netio"
)

// ListenTCP binds a [netio.Address] for a service, until the Env is closed.
func (e *Env) ListenTCP(service, text string) (net.Listener, error) {
	addr, err := netio.Address(text)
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
	addr, err := netio.Address(text)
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

// Addr returns where a service listens, or nil. Of several sockets it gives the first.
func (e *Env) Addr(service string) net.Addr {
	addr, _ := e.addrs.Load(service)
	listening, _ := addr.(net.Addr)
	return listening
}

// Listens records the address of a service that has opened its own socket.
func (e *Env) Listens(service string, addr net.Addr) { e.addrs.LoadOrStore(service, addr) }

func cannotListen(service, addr string, err error) error {
	return fmt.Errorf("%s cannot listen on %s: %w", service, addr, netio.Cause(err))
}

func (e *Env) listening(service string, addr net.Addr, socket io.Closer) {
	e.Listens(service, addr)
	e.Log.Info().Stringer("address", addr).Str("service", service).Msg("listening")
	e.Go(func(ctx context.Context) {
		<-ctx.Done()
		socket.Close()
	})
}
