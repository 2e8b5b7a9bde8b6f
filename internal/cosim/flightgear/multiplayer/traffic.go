package multiplayer

import (
	"errors"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/mpclock/wire"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// traffic takes packets from the network, and publishes the other aircraft on each frame.
type traffic struct {
	tree    *props.Tree
	table   *props.Table[view]
	players props.Handle[int]

	// admitting serialises the changes to the tree that a new callsign needs. They are too slow to hold mu for.
	admitting sync.Mutex
	listed    []string // the callsign under /ai/models/callsigns for each index

	mu     sync.Mutex // The frame goroutine locks it too, so hold it only for arithmetic.
	roster roster
	views  []*view // by the roster's index
}

func declareTraffic(tree *props.Tree) *traffic {
	return &traffic{
		tree:  tree,
		table: props.DeclareTable(tree, "/ai/models/multiplayer", viewFields()...),
		players: props.Declare[int](tree,
			props.Spec{Path: "/ai/models/num-players", Meaning: "Other aircraft that are valid"}),
	}
}

func (t *traffic) start(env *feature.Env, limit int) {
	t.roster.limit = limit
	env.TM.Every(steadyclock.Rate{}, t.show)
}

func (t *traffic) receive(d netio.Datagram, inlet *outlet.Inlet) {
	packet, err := wire.Parse(d.Bytes)
	if err == nil {
		err = t.observe(packet, d.Arrived)
	}
	switch {
	case err == nil || errors.Is(err, wire.ErrOtherMessage):
		inlet.Received(d.Arrived)
	case errors.Is(err, errFull):
		inlet.Dropped(d.Arrived, err)
	default:
		inlet.Malformed(d.Arrived, err)
	}
}

func (t *traffic) observe(packet wire.Packet, arrival steadyclock.Instant) error {
	t.admitting.Lock()
	defer t.admitting.Unlock()
	t.mu.Lock()
	i, err := t.roster.observe(packet, arrival)
	t.mu.Unlock()
	if err != nil {
		return err
	}
	if i == len(t.listed) {
		v := &view{index: i}
		v.row = t.table.Row(i, v)
		t.listed = append(t.listed, "")
		t.mu.Lock()
		t.views = append(t.views, v)
		t.mu.Unlock()
	}
	t.list(i, sanitize(packet.Callsign, ""))
	return nil
}

// list updates FlightGear's index of callsigns. A callsign that is not a valid property name,
// such as one that starts with a digit, is left out.
func (t *traffic) list(index int, callsign string) {
	const under = "/ai/models/callsigns/"
	old := t.listed[index]
	if old == callsign {
		return
	}
	t.listed[index] = callsign
	if old != "" {
		_ = t.tree.Apply(props.Write{Path: under + old, Remove: true})
	}
	_ = t.tree.Set(under+callsign, props.Of(index))
}

func (t *traffic) show(f *timemanager.Frame) {
	ours := mpclock.Clock{
		Epoch: f.Instant.Add(-units.FromSeconds(f.Steady)), Offset: units.FromSeconds(float64(f.MP) - f.Steady),
	}
	players := 0
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, v := range t.views {
		p := t.roster.peers[i]
		valid := p.valid(f.Instant)
		if valid {
			players++
			v.update(p, ours, f.Instant)
		}
		if valid || v.valid {
			v.valid = valid
			v.row.Publish(v)
		}
	}
	t.players.Publish(players)
}

// offsetFor returns the MP offset that would match a callsign's clock, if enough has been heard of it.
func (t *traffic) offsetFor(callsign string) (time.Duration, bool) {
	const enough = 3 // packets
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, v := range t.views {
		if v.valid && v.callsign == callsign && v.packets >= enough {
			return v.ourOffset + v.clock.Offset, true
		}
	}
	return 0, false
}

// callsigns returns those of the valid aircraft.
func (t *traffic) callsigns() (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, v := range t.views {
		if v.valid {
			names = append(names, v.callsign)
		}
	}
	return names
}
