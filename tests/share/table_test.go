//go:build unix

package share_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/share"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
)

// A table is members in this process. They have real steppers and sockets, but each has a paused
// scripted clock of its own, and the test says who is in the group.
type table struct {
	t   testing.TB
	key sharedkey.Key

	mu      sync.Mutex
	peers   []group.Peer
	needed  []uint64
	quorum  int
	ids     uint64
	conns   []net.Conn
	members []*member
}

func newTable(t testing.TB, quorum int) *table {
	return &table{t: t, key: sharedkey.Generate(), quorum: quorum}
}

// A member is a session at a table, and its [share.Group].
type member struct {
	*featuretest.Session
	table  *table
	self   group.Peer
	key    sharedkey.Key
	answer atomic.Pointer[func(net.Conn)]
	shared *share.Feature
	steps  *stepper.Stepper
	sim    *conductor.Conductor
	// at is the newest row's run and step, or nil.
	at atomic.Pointer[[2]int64]
}

func (m *member) Key() sharedkey.Key       { return m.key }
func (m *member) Answer(fn func(net.Conn)) { m.answer.Store(&fn) }

func (m *member) Company() group.Company {
	b := m.table
	b.mu.Lock()
	defer b.mu.Unlock()
	c := group.Company{Self: m.self, Needed: b.needed, Gathered: b.ids >= uint64(b.quorum)}
	for _, p := range b.peers {
		if p != m.self {
			c.Others = append(c.Others, p)
		}
	}
	return c
}

func (m *member) Call(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", to.String())
	if err == nil {
		m.table.mu.Lock()
		defer m.table.mu.Unlock()
		m.table.conns = append(m.table.conns, conn)
	}
	return conn, err
}

// cut breaks every connection.
func (b *table) cut() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, conn := range b.conns {
		conn.Close()
	}
	b.conns = nil
}

// join starts a member that shares some roots. setUp adds its models and taps.
func (b *table) join(roots, settings []string, setUp func(*member)) *member {
	b.t.Helper()
	m, err := b.tryJoin(roots, settings, setUp)
	if err != nil {
		b.t.Fatal(err)
	}
	return m
}

func (b *table) tryJoin(roots, settings []string, setUp func(*member)) (m *member, err error) {
	m = &member{table: b, key: b.key}
	b.listen(m, len(roots) > 0)
	settings = append([]string{"/sim/freeze/clock=true"}, settings...)
	for i, root := range roots {
		settings = append(settings, fmt.Sprintf("/sim/time/group/share[%d]=%s", i, root))
	}
	declare := func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
		stepped := stepper.Declare(tree, sim)
		m.sim, m.shared = sim, share.Declare(tree)
		if b.quorum > 0 {
			m.shared.Join(m)
		}
		start := m.shared.Start(func(env *feature.Env) (share.Steps, error) { return stepped.Shared(env) })
		return func(ctx context.Context, env *feature.Env) (err error) {
			m.Session = &featuretest.Session{Env: env}
			if err := start(ctx, env); err != nil {
				return err
			}
			if m.steps, err = stepped.Open(env, true); err != nil {
				return err
			}
			if setUp != nil {
				setUp(m)
			}
			return stepped.Start(ctx, env)
		}
	}
	session, err := featuretest.Start(b.t, scripted.New(time.Unix(1_800_000_000, 0)), settings, featuretest.Conducted(declare))
	if err == nil {
		m.Session, b.members = session, append(b.members, m)
		m.Frame()
	}
	return m, err
}

func (b *table) listen(m *member, offers bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.t.Fatal(err)
	}
	var serving sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	serving.Go(func() {
		netio.Serve(ctx, listener, 100, func(conn net.Conn) {
			if answer := m.answer.Load(); answer != nil {
				(*answer)(conn)
			}
		}, nil)
	})
	b.t.Cleanup(func() { stop(); listener.Close(); serving.Wait() })
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ids++
	m.self = group.Peer{
		ID: b.ids, Name: fmt.Sprint("m", b.ids), Offers: offers, Joined: time.Duration(b.ids),
		Address: listener.Addr().(*net.TCPAddr).AddrPort(),
	}
	b.peers = append(b.peers, m.self)
}

func (m *member) node(path string) *props.Node {
	n, err := m.Tree.Make(path)
	if err != nil {
		m.table.t.Fatal(err)
	}
	return n
}

func (m *member) signal(path string) *signals.Signal {
	s, err := m.steps.Signal(m.node(path))
	if err != nil {
		m.table.t.Fatal(err)
	}
	return s
}

// onRow has fn called with each row, and lets [member.await] see the member's progress.
func (m *member) onRow(fn func(stepper.Moment)) {
	m.steps.Tap(stepper.Tap{Row: func(at stepper.Moment) bool {
		fn(at)
		m.at.Store(&[2]int64{at.Run, at.Step})
		return true
	}})
}

func (m *member) do(cmd conductor.Command) {
	receipt, err := m.sim.Do(cmd)
	if err != nil {
		m.table.t.Fatal(err)
	}
	for m.Frame(); len(receipt) == 0; {
		m.Frame()
	}
}

func (m *member) step(n int64) { m.do(conductor.Command{Verb: conductor.Step, Number: float64(n)}) }
func (m *member) reset()       { m.do(conductor.Command{Verb: conductor.Reset}) }

func (m *member) rewind(to int64) {
	m.do(conductor.Command{Verb: conductor.Rewind, Number: float64(to) / 120, To: true})
}

func (m *member) await(run, step int64) {
	m.table.t.Helper()
	for end := time.Now().Add(rig.Patience); ; time.Sleep(200 * time.Microsecond) {
		at := m.at.Load()
		if at != nil && *at == [2]int64{run, step} {
			return
		}
		if time.Now().After(end) {
			m.table.t.Fatalf("%s is at %v, and not at step %d of run %d\n%s", m.self.Name, at, step, run, m.Logged())
		}
	}
}

// A formula is a model. Its functions get the inputs, and return the outputs.
type formula struct {
	initial func(inputs []props.Value, final bool) []props.Value
	next    func(g *stepper.Grant) []props.Value
}

func (formula) Start(context.Context, *stepper.Grant) error                { return nil }
func (formula) End(context.Context, *stepper.Grant) ([]props.Value, error) { return nil, nil }

func (f formula) Initialize(_ context.Context, g *stepper.Grant) ([]props.Value, error) {
	if f.initial == nil {
		return nil, nil
	}
	return f.initial(g.Inputs, g.Final), nil
}

func (f formula) Step(_ context.Context, g *stepper.Grant) ([]props.Value, error) {
	return f.next(g), nil
}

func (formula) Idle(ctx context.Context, wake <-chan struct{}) error {
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return io.EOF
	}
}

func (m *member) add(name string, period int64, inputs, outputs []string, model formula) {
	role := stepper.Role{Name: name, Period: period}
	for _, path := range inputs {
		role.Inputs = append(role.Inputs, signals.Port{Node: m.node(path)})
	}
	for _, path := range outputs {
		role.Outputs = append(role.Outputs, signals.Port{Node: m.node(path)})
	}
	seat, err := m.steps.Add(role)
	if err != nil {
		m.table.t.Fatal(err)
	}
	m.Go(func(ctx context.Context) { _ = seat.Serve(ctx, model) })
}
