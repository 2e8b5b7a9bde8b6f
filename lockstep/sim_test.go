package lockstep

import (
	"container/heap"
	"encoding/binary"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A sim runs nodes over a pretend network, on pretend clocks, from a seed.
type sim struct {
	random  *rand.Rand
	now     time.Duration
	link    link
	players []*player
	flight  flight
	// cut says which packets never arrive, by index into players.
	cut func(from, to int) bool
	tap func(from, to int, packet []byte)
}

// A link describes every path of the network. Jitter beyond a tic reorders packets.
type link struct {
	delay, jitter   time.Duration
	loss, duplicate float64
}

type player struct {
	*node
	world  *hashWorld
	offset time.Duration
	ppm    float64
	// tics is how many commands the player makes before it leaves; 0 is no end.
	tics    int64
	stopped bool
	inbox   []datagramTo
	wake    time.Duration
	// even counts the realtics that ran exactly one gametic, and lag sums the
	// realtics from making a command to running it.
	even, lag int64
	madeAt    []int64
}

type datagramTo struct {
	at       time.Duration
	from, to int
	packet   []byte
}

type flight []datagramTo

func (f flight) Len() int           { return len(f) }
func (f flight) Less(i, j int) bool { return f[i].at < f[j].at }
func (f flight) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *flight) Push(d any)        { *f = append(*f, d.(datagramTo)) }
func (f *flight) Pop() any {
	d := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return d
}

// A hashWorld depends on every byte of every command so far, and on who was there.
type hashWorld struct {
	sums    []uint64
	present []Set
	// faultAt is the gametic at which this copy goes wrong, if positive.
	faultAt int64
}

func (w *hashWorld) Step(gametic int64, commands [][]byte) uint64 {
	if gametic != int64(len(w.sums)) {
		panic("gametics out of order")
	}
	var sum uint64
	var present Set
	if gametic > 0 {
		sum = w.sums[gametic-1]
	}
	for index, command := range commands {
		if command != nil {
			present |= only(index)
		}
		for _, b := range command {
			sum = (sum ^ uint64(b)) * 1099511628211
		}
		sum = sum*31 + uint64(present)
	}
	if gametic == w.faultAt && gametic > 0 {
		sum++
	}
	w.sums, w.present = append(w.sums, sum), append(w.present, present)
	return sum
}

// goneAt returns the first gametic without the player, or -1.
func (w *hashWorld) goneAt(player int) int {
	return slices.IndexFunc(w.present, func(s Set) bool { return !s.Has(player) })
}

const simEpoch = steadyclock.Instant(1_700_000_000 * time.Second)

func simAddr(index int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(1000+index))
}

func testSettings(players, delay, lead int) Settings {
	return Settings{Rules: "test", Players: players, CommandSize: 8, InputDelay: delay, Lead: lead}.withDefaults()
}

// newSim seats players[i] as player i+1.
func newSim(seed uint64, s Settings, l link) *sim {
	m := &sim{random: rand.New(rand.NewPCG(seed, 0)), link: l}
	for i := range s.Players {
		m.add(s, nil, i+1)
	}
	return m
}

// add adds a node; the first is the host.
func (m *sim) add(s Settings, key []byte, wanted int) *player {
	index := len(m.players)
	var host netip.AddrPort
	if index > 0 {
		host = simAddr(0)
	}
	p := &player{node: newNode(s, key, m.random.Uint64(), host, wanted), world: &hashWorld{}, wake: m.now}
	p.node.world = p.world
	p.input = func(gametic int64, command []byte) bool {
		copy(command, binary.BigEndian.AppendUint64(nil, m.random.Uint64()))
		p.madeAt = append(p.madeAt, p.status.Realtics)
		return p.tics == 0 || gametic < p.tics
	}
	p.send = func(to netip.AddrPort, packet []byte) { m.post(index, int(to.Port())-1000, packet) }
	m.players = append(m.players, p)
	return p
}

func (m *sim) post(from, to int, packet []byte) {
	if len(packet) > maxPacket {
		panic("packet too large")
	}
	packet = slices.Clone(packet)
	if m.tap != nil {
		m.tap(from, to, packet)
	}
	if to < 0 || to >= len(m.players) || m.cut != nil && m.cut(from, to) || m.random.Float64() < m.link.loss {
		return
	}
	for again := true; again; again = m.random.Float64() < m.link.duplicate {
		at := m.now + m.link.delay + time.Duration(m.random.Int64N(int64(m.link.jitter)+1)) + 1
		heap.Push(&m.flight, datagramTo{at, from, to, packet})
	}
}

// step runs the next frame of whichever player is due first.
func (m *sim) step() {
	p := slices.MinFunc(m.players, func(a, b *player) int { return int(max(-1, min(1, a.wake-b.wake))) })
	m.now = p.wake
	for len(m.flight) > 0 && m.flight[0].at <= m.now {
		d := heap.Pop(&m.flight).(datagramTo)
		if to := m.players[d.to]; len(to.inbox) < 256 {
			to.inbox = append(to.inbox, d)
		}
	}
	grid := steadyclock.Grid{Rate: p.Rate}
	local := simEpoch.Add(m.now + p.offset + time.Duration(float64(m.now)*p.ppm/1e6))
	tick := grid.TickAt(local)
	p.wake += max(1, grid.Instant(tick+1).Sub(local))
	if p.stopped {
		return
	}
	before := p.status.Gametics
	elapsed := p.observe(tick)
	for _, d := range p.inbox {
		p.receive(simAddr(d.from), d.packet)
	}
	p.inbox = p.inbox[:0]
	p.advance(elapsed)
	if p.status.Gametics == before+1 {
		p.even++
	}
	for _, made := range p.madeAt[before:p.status.Gametics] {
		p.lag += p.status.Realtics - made
	}
}

func (m *sim) pass(d time.Duration) {
	for end := m.now + d; m.now < end; {
		m.step()
	}
}

// until fails if the condition takes longer than the limit.
func (m *sim) until(t failer, limit time.Duration, what string, done func() bool) {
	t.Helper()
	for end := m.now + limit; !done(); m.step() {
		if m.now > end {
			for _, p := range m.players {
				t.Logf("%+v: %v", p.status, p.err)
			}
			t.Fatalf("not within %v: %s", limit, what)
		}
	}
}

func (m *sim) over() bool {
	return !slices.ContainsFunc(m.players, func(p *player) bool { return !p.stopped && p.status.Phase != Over })
}

// failer is what testing and rapid have in common.
type failer interface {
	Helper()
	Logf(string, ...any)
	Fatalf(string, ...any)
}

// agree checks that the players ran the same gametics, as far as each has come.
func agree(t failer, players ...*player) {
	t.Helper()
	longest := slices.MaxFunc(players, func(a, b *player) int { return len(a.world.sums) - len(b.world.sums) })
	for _, p := range players {
		for gametic, sum := range p.world.sums {
			if sum != longest.world.sums[gametic] {
				t.Fatalf("players %d and %d differ at gametic %d", p.status.Player, longest.status.Player, gametic)
			}
		}
	}
}

// finished checks that the players ran and verified all their gametics, the same ones.
func finished(t failer, players ...*player) {
	t.Helper()
	for _, p := range players {
		if s := p.status; p.err != nil || s.Phase != Over || s.Gametics != p.tics || s.Verified != p.tics {
			t.Fatalf("player %d should have finished %d gametics: %v, %+v", s.Player, p.tics, p.err, s)
		}
	}
	agree(t, players...)
}

func (m *sim) playFor(tics int64) {
	for _, p := range m.players {
		p.tics = tics
	}
}

var (
	lan     = link{delay: time.Millisecond}
	hostile = link{delay: 100 * time.Millisecond, jitter: 80 * time.Millisecond, loss: 0.2, duplicate: 0.1}
)
