package ntp

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"testing"

	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

// A pool is a name whose addresses fail as a test says. Nothing is sent.
type pool struct {
	addresses []string
	failures  map[string]error
	asked     []string
	server    *namedServer
}

func newPool(failures map[string]error, addresses ...string) *pool {
	p := &pool{addresses: addresses, failures: failures}
	p.server = &namedServer{name: "pool", book: newAddressBook(), lookUp: p.lookUp, query: p.query}
	return p
}

func (p *pool) lookUp(context.Context, string) (found []netip.AddrPort, err error) {
	for _, address := range p.addresses {
		found = append(found, netip.AddrPortFrom(netip.MustParseAddr(address), Port))
	}
	return found, nil
}

func (p *pool) query(_ context.Context, _ *steadyclock.Clock, at netip.AddrPort) (servo.Sample, error) {
	p.asked = append(p.asked, at.Addr().String())
	return servo.Sample{}, p.failures[at.Addr().String()]
}

// expectPoll checks the outcome of one poll, and which addresses it asked.
func (p *pool) expectPoll(t *testing.T, want error, asked ...string) {
	t.Helper()
	p.asked = nil
	if _, err := p.server.ask(t.Context(), nil); !errors.Is(err, want) || !slices.Equal(p.asked, asked) {
		t.Errorf("asked %v and got %v; want %v and %v", p.asked, err, asked, want)
	}
}

const first, second, third, sixth = "192.0.2.1", "192.0.2.2", "192.0.2.3", "2001:db8::6"

func TestADenialEndsOneAddressOfAName(t *testing.T) {
	p := newPool(map[string]error{first: servo.ErrDenied}, first, second, third)
	p.expectPoll(t, nil, first, second)
	p.expectPoll(t, nil, second)
	p.failures[second] = servo.ErrDenied
	p.expectPoll(t, nil, second, third)
	p.failures[third] = servo.ErrDenied
	p.expectPoll(t, servo.ErrDenied, third)
	p.expectPoll(t, servo.ErrDenied)
	p.addresses = append(p.addresses, sixth)
	p.expectPoll(t, nil, sixth)
}

func TestAnUnreachableAddressUsesUpNoPoll(t *testing.T) {
	for _, failure := range []error{servo.ErrNotSent, errUnreachable, errSilent} {
		p := newPool(map[string]error{first: errSilent, sixth: failure}, first, sixth)
		p.expectPoll(t, errSilent, first)
		delete(p.failures, first)
		p.expectPoll(t, nil, sixth, first)
	}
}

func TestANameKeepsItsAddressThroughAFewLosses(t *testing.T) {
	p := newPool(map[string]error{}, first, second)
	p.expectPoll(t, nil, first)
	p.failures[first] = errSilent
	for range failuresAllowed {
		p.expectPoll(t, errSilent, first)
	}
	p.expectPoll(t, nil, second)
}
