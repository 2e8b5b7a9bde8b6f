package share

import (
	"context"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/props"
)

const (
	// surveyPeriod is how often the members, and the tree below the shared paths, are looked at.
	surveyPeriod = 100 * time.Millisecond
	// startWait is how long a start waits to hear what the others share, and endWait how long the end waits for readers.
	startWait = 3 * time.Second
	endWait   = 3 * time.Second
	// A caller that the group does not list is hung up on after strangerStay, and forgotten after guestMemory.
	strangerStay = 3 * time.Second
	// returnWait is how long a member that the group has lost has to come back.
	returnWait  = 3 * time.Second
	guestMemory = time.Hour
)

// A service is the sharing of a session that has started. It is the stepper's [signals.Partner].
type service struct {
	exchange
	env     *feature.Env
	feature *Feature
	group   Group
	steps   Steps
	name    string
	tls     *tls.Config

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	ending  atomic.Bool
	// bell brings the next survey forward.
	bell chan struct{}
	// peers has the oldest member first. The slice is never changed.
	peers atomic.Pointer[[]*peer]

	// surveying is taken before the stepper's lock.
	surveying sync.Mutex
	// ready says that the session's own models are there.
	ready    bool
	surveyed []*catalog

	// Keepers take this lock, so the tree must not be called under it.
	mu         sync.Mutex
	guests     map[uint64]*guest
	forwarders map[*props.Node]*forwarder
	offered    map[*props.Node]bool
	reported   map[string]bool
	// faults are the set-up's mistakes at the last survey.
	faults []error
}

func newService(f *Feature, env *feature.Env) (s *service, err error) {
	self, roots := f.group.Company().Self, f.roots.Get()
	s = &service{
		env: env, feature: f, group: f.group, name: self.Name, bell: make(chan struct{}, 1),
		guests: map[uint64]*guest{}, forwarders: map[*props.Node]*forwarder{},
		offered: map[*props.Node]bool{}, reported: map[string]bool{},
	}
	s.exchange = exchange{
		id: self.ID, roots: roots, register: register{listed: map[string]bool{}}, sizes: map[uint64]uint64{},
		history: &history{catalog: &catalog{Roots: roots}, health: &outlet.Health{}},
		keeper: func(n *props.Node) (props.Keeper, props.Value) {
			f, _ := s.forwarderOf(n)
			return f, f.before
		},
	}
	if len(roots) > 0 {
		s.history.health = env.Link("share", strings.Join(roots, " "))
		s.history.health.Set(outlet.Up, "")
	}
	s.peers.Store(new([]*peer))
	s.life, s.stop = context.WithCancel(context.Background())
	s.tls, err = tlsConfig(f.group.Key())
	return s, err
}

func (s *service) start(ctx context.Context) error {
	s.table = s.steps.Table()
	s.steps.Partner(s)
	s.env.Writer.Confirm(s.confirm)
	s.env.OnVerdict(s.judge)
	s.group.Answer(s.answer)
	// A member that knows the others before frame 0 need not hold the rig, and fails before the rig counts on it.
	unanswered := func(p *peer) bool { return p.shown.Load() == nil }
	for end := time.Now().Add(startWait); ; {
		s.survey()
		if !slices.ContainsFunc(*s.peers.Load(), unanswered) || time.Now().After(end) {
			break
		}
		if !netio.Sleep(ctx, 5*time.Millisecond) {
			return ctx.Err()
		}
	}
	if err := s.yield(s.group.Company()); err != nil {
		return err
	}
	s.running.Go(s.run)
	return nil
}

func (s *service) run() {
	ticker := time.NewTicker(surveyPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-s.life.Done():
			return
		case <-ticker.C:
		case <-s.bell:
		}
		s.survey()
		s.steps.Gather()
		s.feature.shown.Publish(s.shownStep())
	}
}

// shownStep returns the step of the oldest glance in the tree, or -1 if there is no owner.
func (s *service) shownStep() int64 {
	var steps []int64
	for _, p := range *s.peers.Load() {
		if len(p.roots()) > 0 && !p.absent.Load() && !p.left.Load() {
			p.showing.Lock()
			steps = append(steps, p.glanced.step)
			p.showing.Unlock()
		}
	}
	if len(steps) == 0 {
		return -1
	}
	return slices.Min(steps)
}

// close gives the readers time to take the last rows.
func (s *service) close() error {
	planned, _ := s.env.Ending()
	s.history.finish(planned)
	s.ending.Store(true)
	for _, p := range *s.peers.Load() {
		p.hangUp()
	}
	for end := time.Now().Add(endWait); s.hasCalls() && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
	s.stop()
	s.running.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	for n := range s.forwarders {
		n.Keep(nil)
	}
	return nil
}

func (s *service) hasCalls() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.guests {
		if g.calls > 0 {
			return true
		}
	}
	return false
}

// Offers reports whether a path is one that this member shares.
func (s *service) Offers(path string) bool { return covers(s.roots, path) }

// Shared reports whether any member is known to share something at, above or below a path.
func (s *service) Shared(path string) bool {
	reaches := func(roots []string) bool { return overlap(roots, []string{path}) != "" }
	return reaches(s.roots) || slices.ContainsFunc(*s.peers.Load(), func(p *peer) bool { return reaches(p.roots()) })
}

// Counted reports whether the start waits for a number of members.
func (s *service) Counted() bool { return s.group.Company().Counted }

// Gather returns who the first run must still wait for.
func (s *service) Gather(uses bool) (waiting string, sure bool) {
	s.surveying.Lock()
	s.ready = true
	s.surveying.Unlock()
	waiting, company := s.survey()
	if !uses && len(s.roots) == 0 {
		return "", true
	}
	// A shared folder may be filled later.
	return waiting, company.Counted && !slices.ContainsFunc(company.Others, func(p group.Peer) bool { return p.Offers })
}

// ownerOf returns the other member that shares a path, or nil. One that is there comes before one that has gone.
func (s *service) ownerOf(path string) (owner *peer) {
	if covers(s.roots, path) {
		return nil
	}
	for _, p := range *s.peers.Load() {
		if covers(p.roots(), path) && (owner == nil || !owner.connected.Load() && p.connected.Load()) {
			owner = p
		}
	}
	return owner
}

func (s *service) viewsOf(roots []string) []func(*signals.Row) { return s.feature.viewsOf(roots) }

// offer shares properties of this member that are not signals yet.
func (s *service) offer(nodes ...*props.Node) {
	s.mu.Lock()
	nodes = slices.DeleteFunc(nodes, func(n *props.Node) bool { return s.offered[n] })
	s.mu.Unlock()
	if len(nodes) == 0 {
		return
	}
	var refusal error
	s.steps.Do(func() {
		for _, n := range nodes {
			signal, err := s.table.Adopt(n)
			if err == nil {
				err = s.list(n.Path(), signal, false)
			}
			if refusal == nil {
				refusal = err
			}
		}
		refusal = join(refusal, s.refresh())
	})
	s.mu.Lock()
	for _, n := range nodes {
		s.offered[n] = true
	}
	s.mu.Unlock()
	if refusal != nil {
		s.report(refusal)
	}
}

// takeDrives makes the signals of this member that another one's catalog says it writes.
func (s *service) takeDrives(c *catalog) error {
	var nodes []*props.Node
	for _, e := range c.Entries {
		if !e.Drive || !covers(s.roots, e.Path) {
			continue
		}
		n, err := s.env.Tree.Make(e.Path)
		if err != nil {
			return err
		}
		nodes = append(nodes, n)
	}
	s.offer(nodes...)
	return nil
}

// report logs a mistake in the set-up, once.
func (s *service) report(err error) {
	s.mu.Lock()
	known := s.reported[err.Error()] || len(s.reported) >= maxMembers
	if !known {
		s.reported[err.Error()] = true
	}
	s.mu.Unlock()
	if !known {
		s.env.Log.Error().Err(err).Msg("signals cannot be shared as asked")
	}
}

func (s *service) judge(f *feature.Findings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, fault := range s.faults {
		f.Degraded("%v", fault)
	}
}

func bothOffer(path, older, newer string) error {
	return fmt.Errorf("--share: both %s and %s offer %s, and a path has one owner", older, newer, path)
}
