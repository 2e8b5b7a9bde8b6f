package ntp

import (
	"context"
	"fmt"
	"net/netip"
	"sync"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

// A namedServer keeps to one address of its name while that answers. A pool's
// name gives another machine on each look-up, and their samples do not mix.
type namedServer struct {
	name    string
	taken   *addressBook
	address netip.AddrPort
	lookups int
	retries int // failures left before the name is looked up again
}

func (s *namedServer) ask(ctx context.Context, clock *steadyclock.Clock) (servo.Sample, error) {
	address, err := s.resolve(ctx)
	if err != nil {
		return servo.Sample{}, err
	}
	sample, err := query(ctx, clock, address, nil)
	s.taken.Lock()
	defer s.taken.Unlock()
	s.retries--
	if err == nil {
		s.retries = 4
	}
	return sample, err
}

func (s *namedServer) resolve(ctx context.Context) (netip.AddrPort, error) {
	s.taken.Lock()
	address, trusted := s.address, s.retries > 0
	s.taken.Unlock()
	if trusted {
		return address, nil
	}
	found, err := netio.Resolve(ctx, s.name)
	s.taken.Lock()
	defer s.taken.Unlock()
	if err != nil {
		delete(s.taken.byName, s.name) // The same server may also be listed by its address.
		return netip.AddrPort{}, err
	}
	for range found {
		s.address = found[s.lookups%len(found)]
		s.lookups++
		err = s.taken.claim(s.name, s.address)
		if err == nil {
			break
		}
	}
	return s.address, err
}

// An addressBook keeps two names from one address, which would have two votes.
// Its lock also guards the namedServers that share it.
type addressBook struct {
	sync.Mutex
	byName map[string]netip.AddrPort
}

func (b *addressBook) claim(name string, address netip.AddrPort) error {
	for other, held := range b.byName {
		if held == address && other != name {
			return fmt.Errorf("it is the same server as %s", other)
		}
	}
	b.byName[name] = address
	return nil
}
