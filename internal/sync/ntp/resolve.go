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
	name  string
	taken *addressBook

	mu      sync.Mutex
	address netip.AddrPort
	lookups int
	trust   int // failures that the address has left
}

func (s *namedServer) ask(ctx context.Context, clock *steadyclock.Clock) (servo.Sample, error) {
	address, err := s.resolve(ctx)
	if err != nil {
		return servo.Sample{}, err
	}
	sample, err := query(ctx, clock, address, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trust--; err == nil {
		s.trust = 4
	}
	return sample, err
}

func (s *namedServer) resolve(ctx context.Context) (netip.AddrPort, error) {
	s.mu.Lock()
	address, trusted := s.address, s.trust > 0
	s.mu.Unlock()
	if trusted {
		return address, nil
	}
	found, err := netio.Resolve(ctx, s.name)
	if err != nil {
		s.taken.release(s.name) // Its twin may be the bare address, given for just this case.
		return netip.AddrPort{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for range found {
		s.address = found[s.lookups%len(found)]
		s.lookups++
		if err = s.taken.claim(s.name, s.address); err == nil {
			break
		}
	}
	return s.address, err
}

// An addressBook keeps two names from one address, which would have two votes.
type addressBook struct {
	mu     sync.Mutex
	byName map[string]netip.AddrPort
}

func (b *addressBook) claim(name string, address netip.AddrPort) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for other, held := range b.byName {
		if held == address && other != name {
			return fmt.Errorf("it is the same server as %s", other)
		}
	}
	b.byName[name] = address
	return nil
}

func (b *addressBook) release(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.byName, name)
}
