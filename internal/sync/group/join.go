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
	// discoveryLasts is how long a discovered address is tried without being discovered again.
	discoveryLasts = 5 * time.Second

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

// An attempt is the outcome of one try at a seed.
type attempt struct {
	seed netip.AddrPort
	err  error
}

// find tries the seeds until the node has a group, or has decided to found one.
func (m *Member) find(ctx context.Context, wait time.Duration) error {
	given := slices.DeleteFunc(slices.Clone(m.cfg.Seeds), m.isSelf)
	if len(given) == 0 && m.cfg.Discovery == 0 {
		m.with((*node).decideToFound)
		return nil
	}
	trying, stop := context.WithCancel(m.transport.ctx)
	defer stop()
	attempts, outcomes := make(chan attempt), map[netip.AddrPort]error{}
	// With its own address among the seeds, or with discovery, a session may be the first one up.
	mayBeFirst := len(given) < len(m.cfg.Seeds) || m.cfg.Discovery > 0
	start := time.Now()
	deadline := start.Add(max(wait, time.Second) + m.cfg.Discovery)
	var seeds []netip.AddrPort
	for ticks := time.Tick(5 * time.Millisecond); ; {
		for _, seed := range slices.Concat(given, m.recentlyDiscovered()) {
			if !slices.Contains(seeds, seed) {
				seeds = append(seeds, seed)
				m.running.Go(func() { m.trySeed(trying, seed, attempts) })
			}
		}
		var failures []error
		for _, seed := range seeds {
			if err := outcomes[seed]; err != nil {
				failures = append(failures, fmt.Errorf("%v: %w", seed, err))
			}
		}
		answered, failure := len(outcomes)-len(failures), errors.Join(failures...)
		wrongKey := errors.Is(failure, ErrKey)
		allTried := answered == len(seeds) || mayBeFirst && len(outcomes) == len(seeds)
		done, running, refusal := m.elect(!wrongKey && allTried && time.Since(start) >= m.cfg.Discovery)
		if done && m.cfg.Discovery > 0 && answered == 0 && failure != nil {
			m.cfg.Log.Warn().Err(failure).
				Msg("found sessions of this rig but cannot join them, perhaps for a firewall; still trying")
		}
		switch {
		case done || refusal != nil:
			return refusal
		case wrongKey && answered == 0:
			return failure
		case running && time.Since(deadline) > grace:
			return errors.New(noUDP)
		case answered == 0 && m.cfg.Discovery == 0 && time.Now().After(deadline), time.Since(deadline) > grace:
			return noGroup(seeds, wait, answered, failure)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case a := <-attempts:
			outcomes[a.seed] = a.err
		case <-ticks:
		}
	}
}

// elect makes this member the founder if it is willing and first in line. It reports
// whether the search is done, and whether a running group is in sight.
func (m *Member) elect(willing bool) (done, running bool, refusal error) {
	m.with(func(n *node) {
		if willing && n.phase == searching {
			n.setInfo(func(i *Info) { i.Willing = true })
		}
		if n.mayFound() {
			n.decideToFound()
		}
		n.sort()
		done, running, refusal = n.phase != searching, len(n.strangers) > 0, n.refusal
	})
	return done, running, refusal
}

func (m *Member) recentlyDiscovered() []netip.AddrPort {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.discovered, func(_ netip.AddrPort, at time.Time) bool { return time.Since(at) > discoveryLasts })
	return slices.Collect(maps.Keys(m.discovered))
}

// join exchanges members with a session.
func (m *Member) join(at netip.AddrPort) error {
	m.meet(at)
	list := m.list.Load()
	if list == nil {
		return errors.New("dial tcp: no route to it")
	}
	_, err := list.Join([]string{at.String()})
	return err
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

// trySeed tries a seed until ctx ends.
func (m *Member) trySeed(ctx context.Context, seed netip.AddrPort, attempts chan<- attempt) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case attempts <- attempt{seed, m.explain(m.join(seed))}:
			time.Sleep(retryJoinAfter)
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
		return errors.New("it takes the connection, but does not speak the group protocol " + label + "; " + sameRelease)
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
			_ = m.join(missing[rand.IntN(len(missing))]) // It is tried again.
		}
	}
}

func (m *Member) missing() []netip.AddrPort {
	wanted := slices.DeleteFunc(slices.Concat(m.cfg.Seeds, m.recentlyDiscovered()), m.isSelf)
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.lost, func(_ netip.AddrPort, since time.Time) bool { return time.Since(since) > searchFor })
	present := map[netip.AddrPort]bool{m.node.info.Address: true}
	for _, peer := range m.node.peers {
		present[peer.Address] = true
	}
	return slices.DeleteFunc(slices.AppendSeq(wanted, maps.Keys(m.lost)),
		func(at netip.AddrPort) bool { return present[at] })
}
