package group

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// MaxWrites is how many changes may wait for their turn.
	MaxWrites = 1024
	leaveWait = 300 * time.Millisecond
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

	Clock  *steadyclock.Clock
	Engine *ntp.Engine
	// Sources are what the Engine follows while this member is the reference.
	Sources []ntp.Source
	// Local is called on each pulse, and Changed when the group's settings change.
	Local   func() Local
	Changed func(paused bool, speed timemanager.Speed)

	Health *outlet.Health
	Log    zerolog.Logger
}

// Status describes a member and its group at one moment.
type Status struct {
	simtime.Progress
	// Members has the reference first. It is empty until there is a group.
	Members []Row
	// ChangeTick is when the newest write takes effect.
	ChangeTick steadyclock.Tick
}

// A Member is one session's place in a group. It is safe for concurrent use.
type Member struct {
	cfg       Config
	transport *transport
	list      *memberlist.Memberlist
	writes    chan simtime.Change
	wake      chan struct{}
	running   sync.WaitGroup

	pulsing   sync.Mutex
	announced uint32          // the edition of the card that memberlist has
	told      simtime.Version // what Changed was last called for

	mu        sync.Mutex // never held while calling memberlist
	core      core
	lost      map[netip.AddrPort]time.Time
	keyWarned time.Time
}

// Listen opens a member's port. Call [Member.Enter] next.
func Listen(cfg Config) (*Member, error) {
	t, err := listen(cfg.Addresses, cfg.Health)
	if err != nil {
		return nil, err
	}
	card := Card{
		ID: rand.Uint64() | 1, Name: cmp.Or(cfg.Name, DefaultName(t.self.Port())),
		Address: t.self, Preferred: cfg.Preferred, Steered: len(cfg.Sources) > 0,
	}
	m := &Member{
		cfg: cfg, transport: t, lost: map[netip.AddrPort]time.Time{},
		writes: make(chan simtime.Change, MaxWrites), wake: make(chan struct{}, 1),
	}
	m.core = core{node: newNode(card, cfg.Rate), clock: cfg.Clock, helm: &engineHelm{Engine: cfg.Engine, own: cfg.Sources, key: cfg.Key}}
	if m.list, err = memberlist.Create(m.gossipConfig()); err != nil {
		_ = t.Shutdown() // It cannot fail.
		return nil, err
	}
	seal := sealOf(cfg.Key, card.ID)
	// The reference's clock is the group's time by definition, so it claims no error.
	t.serve(&ntp.Server{Clock: cfg.Clock, Seal: &seal, Quality: func() ntp.Quality {
		return ntp.Quality{Stratum: cmp.Or(ntp.QualityOf(cfg.Engine.Status()).Stratum, ntp.LocalStratum)}
	}})
	m.running.Go(m.run)
	return m, nil
}

// Address returns where the others reach this member.
func (m *Member) Address() netip.AddrPort { return m.transport.self }

// Govern is the governor that keeps sim time on the group's timeline. A founder's
// frame 0 starts that.
func (m *Member) Govern(a *timemanager.Advance) { m.core.govern(a) }

// Room returns how many more changes Write will take.
func (m *Member) Room() int { return cap(m.writes) - len(m.writes) }

// Write asks the group for a change, without waiting. A Jump is a resync.
func (m *Member) Write(c simtime.Change) {
	select {
	case m.writes <- c:
	default:
		m.cfg.Health.Dropped.Add(1)
	}
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// Status returns the present state.
func (m *Member) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.core.replica == nil {
		return Status{}
	}
	t := m.core.replica.Timeline()
	return Status{m.core.follower.Progress(), m.core.rows(), t.GridTick(t.Last())}
}

// Warnings returns what the user has yet to be told.
func (m *Member) Warnings() (texts []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	texts, m.core.warnings = m.core.warnings, nil
	return texts
}

// Close leaves the group.
func (m *Member) Close() error {
	m.pulse()
	m.with(func(c *core) {
		c.amend(func(card *Card) { card.Leaving = true })
		c.broadcast()
	})
	// From here on memberlist must not hear of a new card.
	m.pulsing.Lock()
	_ = m.list.Leave(leaveWait) // If nobody hears it, they find out by themselves.
	err := m.list.Shutdown()
	m.pulsing.Unlock()
	m.running.Wait()
	return err
}

func (m *Member) run() {
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	for {
		select {
		case <-m.transport.ctx.Done():
			return
		case <-ticker.C:
		case <-m.wake:
		}
		m.pulse()
	}
}

func (m *Member) pulse() {
	m.pulsing.Lock()
	defer m.pulsing.Unlock()
	if m.transport.ctx.Err() != nil {
		return
	}
	local, edition := m.cfg.Local(), m.announced
	var last *simtime.Anchor
	m.with(func(c *core) {
		c.beginPulse(local)
		for c.writable() && len(m.writes) > 0 {
			c.write(<-m.writes)
		}
		c.endPulse()
		if edition = c.card.Edition; c.replica != nil && !c.replica.Waiting() {
			last = new(c.replica.Timeline().Last())
		}
	})
	if edition != m.announced {
		m.announced = edition
		_ = m.list.UpdateNode(time.Nanosecond) // The only error is that it did not wait for the gossip.
	}
	if last != nil && last.Version != m.told {
		m.told = last.Version
		m.cfg.Changed(last.Paused, last.Speed)
	}
}

// with runs fn on the core, and sends what that has to say.
func (m *Member) with(fn func(*core)) {
	m.mu.Lock()
	fn(&m.core)
	outbox := m.core.outbox
	m.core.outbox = nil
	m.mu.Unlock()
	for _, e := range outbox {
		_ = m.list.SendToAddress(memberlist.Address{Addr: e.to.String()}, e.message.encode()) // The transport counts losses.
	}
}

// DefaultName is the name of a member at that port that was given none.
func DefaultName(port uint16) string {
	host, _ := os.Hostname() // The port alone will do.
	return fmt.Sprintf("%.12s:%d", host, port)
}
