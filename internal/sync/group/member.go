package group

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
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
	// Offers says that the member shares signals.
	Offers bool
	// Roster names members that must run before sim time starts. RigFile goes into the member's [Info].
	Roster  []string
	RigFile uint32
	// Discovery, if not zero, is how long to wait for [Member.Discovered] before founding a group.
	Discovery time.Duration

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
	// LostMember names a member that has gone with its models.
	LostMember string
	// Unleased says that the rig would not hold for this member's models, as too many others have some.
	Unleased bool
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
	// list is nil until the member knows its address. opening orders its making with the end.
	list    atomic.Pointer[memberlist.Memberlist]
	opening sync.Mutex
	closed  bool
	streams chan packet
	running sync.WaitGroup

	polling   sync.Mutex
	announced uint32 // the edition of the info that memberlist has

	mu   sync.Mutex // never held while calling memberlist
	node *node
	// lost and discovered are addresses to look for, with when each was last heard of.
	lost, discovered map[netip.AddrPort]time.Time
	refusedAt        time.Time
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
		Address: t.self, Steered: len(cfg.Sources) > 0, RigFile: cfg.RigFile,
	}
	info.Quorum, info.Offers = uint16(max(cfg.WaitMembers, len(cfg.Roster))), cfg.Offers
	control := &engineControl{Engine: cfg.Engine, own: cfg.Sources, key: cfg.Key}
	n := newNode(info, options{preferred: cfg.Preferred, rate: cfg.Rate, roster: cfg.Roster}, cfg.Clock, control)
	m := &Member{
		inbox: &n.inbox, node: n, cfg: cfg, transport: t,
		lost: map[netip.AddrPort]time.Time{}, discovered: map[netip.AddrPort]time.Time{},
		streams: make(chan packet, streamBacklog),
	}
	if !t.self.Addr().IsUnspecified() {
		if err := m.openList(t.self.Addr()); err != nil {
			_ = t.Shutdown() // It cannot fail.
			return nil, err
		}
	}
	seal := sealOf(cfg.Key, info.ID)
	// The reference's clock is the group's time by definition, so it claims no error.
	quality := func() ntp.Quality { return ntp.MemberQualityOf(cfg.Engine.Status()) }
	t.serve(&ntp.Server{Clock: cfg.Clock, Seal: &seal, Quality: quality}, m.meet)
	m.running.Go(m.run)
	for range streamers {
		m.running.Go(m.stream)
	}
	return m, nil
}

func (m *Member) openList(own netip.Addr) error {
	m.transport.self = netip.AddrPortFrom(own, m.transport.self.Port())
	m.with(func(n *node) { n.setInfo(func(i *Info) { i.Address = m.transport.self }) })
	list, err := memberlist.Create(m.gossipConfig())
	m.list.Store(list)
	return err
}

// meet gives a member that has no address yet the one on the way to a peer.
func (m *Member) meet(peer netip.AddrPort) {
	m.opening.Lock()
	defer m.opening.Unlock()
	if m.closed || m.list.Load() != nil {
		return
	}
	own, err := addressFor(peer)
	if err == nil {
		err = m.openList(own)
	}
	if err != nil {
		m.cfg.Log.Debug().Err(err).Stringer("peer", peer).Msg("cannot reach a session")
	}
}

// Discovered takes the address of a session that has the group's key.
func (m *Member) Discovered(at netip.AddrPort) {
	m.meet(at)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.list.Load() != nil && len(m.discovered) < maxLost {
		m.discovered[at] = time.Now()
	}
}

// Address returns where the others reach this member.
func (m *Member) Address() netip.AddrPort {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.node.info.Address
}

// Name returns the name by which the others know this member.
func (m *Member) Name() string { return m.name }

// Status returns the present state.
func (m *Member) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.node
	if !n.inGroup() {
		return Status{}
	}
	return Status{
		Progress: n.follower.Progress(), Members: n.rows(), LostMember: n.View().LostMember, Unleased: n.unleased(),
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

// Close leaves the group. Unless the end was planned, the others then hold for this member's models.
// failure is what went wrong, if anything did.
func (m *Member) Close(planned bool, failure error) error {
	m.poll()
	// From here on memberlist must not hear of new info, and the ceiling must stay released.
	m.polling.Lock()
	m.with(func(n *node) { n.leave(planned, failure) })
	m.opening.Lock()
	m.closed = true
	m.opening.Unlock()
	shutdown := m.transport.Shutdown
	if list := m.list.Load(); list != nil {
		_ = list.Leave(leaveWait)  // If nobody hears it, they find out by themselves.
		m.with((*node).sayGoodbye) // Again, since a lost goodbye would count in the others' verdicts.
		shutdown = list.Shutdown
	}
	err := shutdown()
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
	var edition uint32
	var joinersWait bool
	m.with(func(n *node) {
		n.poll(local)
		edition, joinersWait = n.info.Edition, n.phase == founding && len(n.peers) > 0
	})
	m.cfg.Polled(joinersWait)
	if list := m.list.Load(); list != nil && edition != m.announced {
		m.announced = edition
		_ = list.UpdateNode(time.Nanosecond) // The only error is that it did not wait for the gossip.
	}
}

// with runs fn on the node, and sends what that has to say.
func (m *Member) with(fn func(*node)) {
	m.mu.Lock()
	fn(m.node)
	packets := make([]packet, len(m.node.outbox))
	for i, e := range m.node.outbox {
		packets[i] = packet{e.to, encode(e.message)}
	}
	m.node.outbox = nil
	m.mu.Unlock()
	for _, p := range packets {
		if len(p.bytes) <= maxDatagram {
			m.sendDatagram(p)
			continue
		}
		select {
		case m.streams <- p:
		default:
			m.cfg.Health.Dropped.Add(1)
		}
	}
}

func (m *Member) sendDatagram(p packet) {
	// A message can be answered while the list is still being made. It will be asked for again.
	if list := m.list.Load(); list != nil {
		_ = list.SendToAddress(memberlist.Address{Addr: p.to.String()}, p.bytes) // The transport counts losses.
	}
}

// stream sends long messages. One that is lost is asked for again by a later heartbeat.
func (m *Member) stream() {
	for {
		select {
		case <-m.transport.ctx.Done():
			return
		case p := <-m.streams:
			list, to := m.list.Load(), &memberlist.Node{Addr: p.to.Addr().AsSlice(), Port: p.to.Port()}
			if list == nil || list.SendReliable(to, p.bytes) != nil {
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
