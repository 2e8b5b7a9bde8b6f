package group

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	leaveWait = 300 * time.Millisecond
	// Messages that are too long for a datagram wait for one of streamers goroutines.
	streamers     = 4
	streamBacklog = 64
)

// Config describes a member.
type Config struct {
	Addresses
	// Name may be empty, for the host's name and the port.
	Name      string
	Key       sharedkey.Key
	Preferred bool
	// Rate, if not zero, is the only model rate that it will join.
	Rate steadyclock.Rate
	// WaitMembers is how many members must run before sim time starts.
	WaitMembers int

	Clock  *steadyclock.Clock
	Engine *ntp.Engine
	// Sources are what the Engine follows while this member is the reference.
	Sources []ntp.Source
	// Local is called before each poll, and Polled after it. joinersWait says that this member
	// is to found the group, and that others are waiting for it to do so.
	Local  func() Local
	Polled func(joinersWait bool)

	Health *outlet.Health
	Log    zerolog.Logger
}

// Status describes a member and its group at one moment.
type Status struct {
	simtime.Progress
	// Members has the reference first, and those that have gone last. It is empty until there is a group.
	Members []Row
	// Split says that some members have made a resync that others have not.
	Split bool
	// ChangeTick is when the newest command takes effect.
	ChangeTick steadyclock.Tick
}

// Present returns the members that have not gone.
func (s Status) Present() []Row {
	gone := slices.IndexFunc(s.Members, func(r Row) bool { return r.Presence != Present })
	if gone < 0 {
		return s.Members
	}
	return s.Members[:gone]
}

// A Member is one session's place in a group. It is safe for concurrent use.
type Member struct {
	*inbox
	cfg       Config
	transport *transport
	list      *memberlist.Memberlist
	streams   chan packet
	running   sync.WaitGroup

	polling   sync.Mutex
	announced uint32 // the edition of the info that memberlist has

	mu        sync.Mutex // never held while calling memberlist
	node      *node
	lost      map[netip.AddrPort]time.Time
	keyWarned time.Time
}

type packet struct {
	to    netip.AddrPort
	bytes []byte
}

// Listen opens a member's port. Call [Member.Enter] next.
func Listen(cfg Config) (*Member, error) {
	t, err := listen(cfg.Addresses, cfg.Health)
	if err != nil {
		return nil, err
	}
	info := Info{
		ID: rand.Uint64() | 1, Name: cmp.Or(cfg.Name, DefaultName(t.self.Port())),
		Address: t.self, Steered: len(cfg.Sources) > 0,
	}
	control := &engineControl{Engine: cfg.Engine, own: cfg.Sources, key: cfg.Key}
	n := newNode(info, options{preferred: cfg.Preferred, rate: cfg.Rate, waitMembers: cfg.WaitMembers}, cfg.Clock, control)
	m := &Member{
		inbox: &n.inbox, node: n, cfg: cfg, transport: t,
		lost: map[netip.AddrPort]time.Time{}, streams: make(chan packet, streamBacklog),
	}
	if m.list, err = memberlist.Create(m.gossipConfig()); err != nil {
		_ = t.Shutdown() // It cannot fail.
		return nil, err
	}
	seal := sealOf(cfg.Key, info.ID)
	// The reference's clock is the group's time by definition, so it claims no error.
	t.serve(&ntp.Server{Clock: cfg.Clock, Seal: &seal, Quality: func() ntp.Quality {
		return ntp.Quality{Stratum: cmp.Or(ntp.QualityOf(cfg.Engine.Status()).Stratum, ntp.LocalStratum)}
	}})
	m.running.Go(m.run)
	for range streamers {
		m.running.Go(m.stream)
	}
	return m, nil
}

// Address returns where the others reach this member.
func (m *Member) Address() netip.AddrPort { return m.transport.self }

// Status returns the present state.
func (m *Member) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.node
	if !n.inGroup() {
		return Status{}
	}
	return Status{
		Progress: n.follower.Progress(), Members: n.rows(), Split: n.splitSince != nil,
		ChangeTick: n.timeline.Last().Commanded + n.timeline.Ticks(n.info.Jumped),
	}
}

// Warnings returns what the user has yet to be told.
func (m *Member) Warnings() (texts []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	texts, m.node.warnings = m.node.warnings, nil
	return texts
}

// Close leaves the group.
func (m *Member) Close() error {
	m.poll()
	// From here on memberlist must not hear of new info, and the ceiling must stay released.
	m.polling.Lock()
	m.with((*node).leave)
	_ = m.list.Leave(leaveWait) // If nobody hears it, they find out by themselves.
	err := m.list.Shutdown()
	m.polling.Unlock()
	m.running.Wait()
	return err
}

func (m *Member) run() {
	ticker := time.NewTicker(pollPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-m.transport.ctx.Done():
			return
		case <-ticker.C:
		case <-m.wake:
		}
		m.poll()
	}
}

func (m *Member) poll() {
	m.polling.Lock()
	defer m.polling.Unlock()
	if m.transport.ctx.Err() != nil {
		return
	}
	local := m.cfg.Local()
	var calls []func()
	var edition uint32
	var joinersWait bool
	m.with(func(n *node) {
		calls = n.poll(local)
		edition, joinersWait = n.info.Edition, n.phase == founding && len(n.peers) > 0
	})
	for _, call := range calls {
		call()
	}
	m.cfg.Polled(joinersWait)
	if edition != m.announced {
		m.announced = edition
		_ = m.list.UpdateNode(time.Nanosecond) // The only error is that it did not wait for the gossip.
	}
}

// with runs fn on the node, and sends what that has to say.
func (m *Member) with(fn func(*node)) {
	m.mu.Lock()
	fn(m.node)
	packets := make([]packet, len(m.node.outbox))
	for i, e := range m.node.outbox {
		packets[i] = packet{e.to, e.message.encode()}
	}
	m.node.outbox = nil
	m.mu.Unlock()
	for _, p := range packets {
		if len(p.bytes) <= maxDatagram {
			_ = m.list.SendToAddress(memberlist.Address{Addr: p.to.String()}, p.bytes) // The transport counts losses.
			continue
		}
		select {
		case m.streams <- p:
		default:
			m.cfg.Health.Dropped.Add(1)
		}
	}
}

// stream sends long messages. One that is lost is asked for again by a later heartbeat.
func (m *Member) stream() {
	for {
		select {
		case <-m.transport.ctx.Done():
			return
		case p := <-m.streams:
			if m.list.SendReliable(&memberlist.Node{Addr: p.to.Addr().AsSlice(), Port: p.to.Port()}, p.bytes) != nil {
				m.cfg.Health.Dropped.Add(1)
			}
		}
	}
}

// DefaultName is the name of a member at that port that was given none.
func DefaultName(port uint16) string {
	host, _ := os.Hostname() // The port alone will do.
	return fmt.Sprintf("%.12s:%d", host, port)
}
