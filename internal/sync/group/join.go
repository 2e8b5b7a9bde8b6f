package group

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	retryJoinAfter = 100 * time.Millisecond
	// grace is added to a wait once a member has answered: a founder may be waiting
	// for its own first fix, or the reference may have just died.
	grace = 10 * time.Second

	// Members that vanished without a word are looked for, one at a time.
	searchEvery = time.Second
	searchFor   = 24 * time.Hour
	maxLost     = 1024

	noUDP = "the group answers over TCP, but gives no time over UDP, which a firewall may be blocking"
)

// Enter finds the group, or decides to found it, before frame 0. A joiner's clock
// jumps to the group's. It returns the group's model rate, or zero for a founder.
func (m *Member) Enter(ctx context.Context, wait time.Duration) (steadyclock.Rate, error) {
	if err := m.find(ctx, wait); err != nil {
		return steadyclock.Rate{}, err
	}
	m.running.Go(m.search)
	var rate steadyclock.Rate
	m.with(func(n *node) { rate = n.timeline.Rate })
	if rate.IsZero() {
		return rate, nil
	}
	waiting, cancel := context.WithTimeout(ctx, wait+grace)
	defer cancel()
	if _, err := m.cfg.Engine.Settle(waiting); ctx.Err() != nil {
		return rate, ctx.Err()
	} else if err != nil {
		return rate, fmt.Errorf("%s: %w", noUDP, err)
	}
	m.poll()
	return rate, nil
}

// attempts holds the outcome of the last try at each seed.
type attempts struct {
	mu      sync.Mutex
	results map[netip.AddrPort]error
}

func (m *Member) find(ctx context.Context, wait time.Duration) error {
	seeds := slices.DeleteFunc(slices.Clone(m.cfg.Seeds), m.isSelf)
	if len(seeds) == 0 {
		m.with((*node).decideToFound)
		return nil
	}
	trying, stop := context.WithCancel(m.transport.ctx)
	defer stop()
	tried := &attempts{results: map[netip.AddrPort]error{}}
	for _, seed := range seeds {
		m.running.Go(func() { m.trySeed(trying, seed, tried) })
	}
	// With its own address among the seeds, a session may be the first one up.
	listed := len(seeds) < len(m.cfg.Seeds)
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(max(wait, time.Second)); ; {
		answered, failures := tried.sum()
		failure := errors.Join(failures...)
		wrongKey := errors.Is(failure, ErrKey)
		var done, running bool
		var refusal error
		m.with(func(n *node) {
			if !wrongKey && (answered == len(seeds) || listed && answered+len(failures) == len(seeds)) {
				n.setInfo(func(i *Info) { i.Willing = true })
			}
			if n.mayFound() {
				n.decideToFound()
			}
			n.sort()
			done, running, refusal = n.phase != searching, len(n.strangers) > 0, n.refusal
		})
		switch {
		case done || refusal != nil:
			return refusal
		case wrongKey && answered == 0:
			return failure
		case running && time.Since(deadline) > grace:
			return errors.New(noUDP)
		case answered == 0 && time.Now().After(deadline), time.Since(deadline) > grace:
			return noGroup(seeds, wait, answered, failure)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
}

// isSelf allows for hosts that give their own name a loopback address.
func (m *Member) isSelf(at netip.AddrPort) bool {
	everywhere := m.cfg.Bind.Addr().IsUnspecified()
	return at == m.Address() || at == m.cfg.Bind || everywhere && at.Addr().IsLoopback() && at.Port() == m.cfg.Bind.Port()
}

func noGroup(seeds []netip.AddrPort, wait time.Duration, answered int, failure error) error {
	switch {
	case answered > 0:
		wait, failure = wait+grace, errors.New("the sessions that answer are still waiting themselves")
	case failure == nil:
		failure = fmt.Errorf("no answer from %v", seeds)
	}
	return fmt.Errorf("found no group to join in %v (--sync-wait-sec): %w", wait, failure)
}

func (a *attempts) sum() (answered int, failures []error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, seed := range slices.SortedFunc(maps.Keys(a.results), netip.AddrPort.Compare) {
		if err := a.results[seed]; err != nil {
			failures = append(failures, fmt.Errorf("%v: %w", seed, err))
		} else {
			answered++
		}
	}
	return answered, failures
}

// trySeed tries a seed until ctx ends.
func (m *Member) trySeed(ctx context.Context, seed netip.AddrPort, tried *attempts) {
	for ctx.Err() == nil {
		_, err := m.list.Join([]string{seed.String()})
		tried.mu.Lock()
		tried.results[seed] = m.explain(err)
		tried.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-time.After(retryJoinAfter):
		}
	}
}

// explain puts memberlist's error from a join in the user's terms.
func (m *Member) explain(err error) error {
	if err == nil {
		return nil
	}
	text := strings.TrimSpace(err.Error())
	switch trouble := m.keyTrouble(text); {
	case trouble != "":
		return fmt.Errorf("%w: %s", ErrKey, trouble)
	case !strings.Contains(text, "dial tcp"):
		return errors.New("it takes the connection, but does not answer as a group of this fgtime version")
	}
	return errors.New(text[strings.LastIndex(text, ": ")+len(": "):])
}

// search looks for the seeds and the lost members, which heals a partition:
// memberlist itself forgets the dead.
func (m *Member) search() {
	for {
		select {
		case <-m.transport.ctx.Done():
			return
		case <-time.After(searchEvery):
		}
		if missing := m.missing(); len(missing) > 0 {
			_, _ = m.list.Join([]string{missing[rand.IntN(len(missing))].String()}) // It is tried again.
		}
	}
}

func (m *Member) missing() []netip.AddrPort {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.lost, func(_ netip.AddrPort, since time.Time) bool { return time.Since(since) > searchFor })
	present := map[netip.AddrPort]bool{}
	for _, peer := range m.node.peers {
		present[peer.Address] = true
	}
	wanted := slices.AppendSeq(slices.Clone(m.cfg.Seeds), maps.Keys(m.lost))
	return slices.DeleteFunc(wanted, func(at netip.AddrPort) bool { return present[at] || m.isSelf(at) })
}
