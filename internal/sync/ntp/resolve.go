package ntp

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

// failuresAllowed requests in a row may fail at an address that has answered, before
// its name is looked up again.
const failuresAllowed = 4

// A namedServer keeps to one address of its name while that answers. A pool's
// name gives another machine on each look-up, and their samples do not mix.
type namedServer struct {
	name   string
	book   *addressBook
	lookUp func(context.Context, string) ([]netip.AddrPort, error)
	query  func(context.Context, *steadyclock.Clock, netip.AddrPort) (servo.Sample, error)

	address netip.AddrPort // the last one tried
	retries int            // failures that it has left
}

// An addressBook is what the names of one clock share. Its lock guards them too.
type addressBook struct {
	sync.Mutex
	byName map[string]netip.AddrPort // keeps two names from one address, which would have two votes
	denied map[netip.AddrPort]bool   // addresses that are never asked again
}

func newAddressBook() *addressBook {
	return &addressBook{byName: map[string]netip.AddrPort{}, denied: map[netip.AddrPort]bool{}}
}

// ask makes one poll. An address that cannot serve passes it on to the name's next one.
func (s *namedServer) ask(ctx context.Context, clock *steadyclock.Clock) (servo.Sample, error) {
	if address, ok := s.inUse(); ok {
		sample, err := s.try(ctx, clock, address)
		if !errors.Is(err, servo.ErrDenied) {
			return sample, err
		}
	}
	candidates, err := s.candidates(ctx)
	for _, address := range candidates {
		sample, failure := s.try(ctx, clock, address)
		if !passesOn(address, failure) {
			return sample, failure
		}
		// What a server did says more than that this host has no route to another.
		if err == nil || errors.Is(err, servo.ErrNotSent) {
			err = failure
		}
	}
	return servo.Sample{}, err
}

func (s *namedServer) try(ctx context.Context, clock *steadyclock.Clock, at netip.AddrPort) (servo.Sample, error) {
	if err := s.claim(at); err != nil {
		return servo.Sample{}, err
	}
	sample, err := s.query(ctx, clock, at)
	s.record(at, err)
	return sample, err
}

// passesOn reports whether another address is worth trying at once. Silence is usually
// a lost packet, but many networks have a route for IPv6 that leads nowhere.
func passesOn(address netip.AddrPort, err error) bool {
	if errors.Is(err, errSilent) {
		return address.Addr().Is6()
	}
	return isAny(err, servo.ErrNotSent, servo.ErrDenied, servo.ErrDuplicate, errUnreachable)
}

// inUse returns the address tried last, and whether the name keeps to it.
func (s *namedServer) inUse() (netip.AddrPort, bool) {
	s.book.Lock()
	defer s.book.Unlock()
	return s.address, s.retries > 0
}

// candidates returns all of the name's addresses, with the one tried last at the end.
func (s *namedServer) candidates(ctx context.Context) ([]netip.AddrPort, error) {
	last, _ := s.inUse()
	found, err := s.lookUp(ctx, s.name)
	if err != nil {
		s.book.Lock()
		defer s.book.Unlock()
		delete(s.book.byName, s.name) // The same server may also be listed by its address.
		return nil, fmt.Errorf("%w: %w", servo.ErrNotSent, err)
	}
	next := slices.Index(found, last) + 1
	return slices.Concat(found[next:], found[:next]), nil
}

// claim makes address the name's, unless it must not be asked.
func (s *namedServer) claim(address netip.AddrPort) error {
	s.book.Lock()
	defer s.book.Unlock()
	if s.book.denied[address] {
		return servo.ErrDenied
	}
	for other, held := range s.book.byName {
		if held == address && other != s.name {
			s.retries = 0
			return fmt.Errorf("%w, %s", servo.ErrDuplicate, other)
		}
	}
	s.address, s.book.byName[s.name] = address, address
	return nil
}

func (s *namedServer) record(address netip.AddrPort, err error) {
	s.book.Lock()
	defer s.book.Unlock()
	switch {
	case err == nil:
		s.address, s.book.byName[s.name], s.retries = address, address, failuresAllowed
	case errors.Is(err, servo.ErrDenied):
		s.book.denied[address], s.retries = true, 0
	case !errors.Is(err, errHeld):
		s.retries--
	}
}
