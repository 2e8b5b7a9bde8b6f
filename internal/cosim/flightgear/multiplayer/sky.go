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

// A sky takes packets from the network and shows their senders on each frame.
type sky struct {
	tree    *props.Tree
	table   *props.Table[view]
	players props.Handle[int]

	// admitting orders the work on the tree that a new callsign needs, which is too slow for mu.
	admitting sync.Mutex
	listed    []string // the callsign under /ai/models/callsigns for each index

	mu     sync.Mutex // The frame goroutine takes it, so hold it for arithmetic alone.
	roster roster
	views  []*view // by the roster's index
}

func declareSky(tree *props.Tree) *sky {
	return &sky{
		tree:    tree,
		table:   props.DeclareTable(tree, "/ai/models/multiplayer", viewFields()...),
		players: props.Declare[int](tree, props.Spec{Path: "/ai/models/num-players", Meaning: "Other aircraft that are valid"}),
	}
}

func (s *sky) start(env *feature.Env, limit int) {
	s.roster.limit = limit
	env.TM.Every(steadyclock.Rate{}, s.show)
}

func (s *sky) receive(d netio.Datagram, inlet *outlet.Inlet) {
	packet, err := wire.Parse(d.Bytes)
	if err == nil {
		err = s.hear(packet, d.Arrived)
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

func (s *sky) hear(packet wire.Packet, arrival steadyclock.Instant) error {
	s.admitting.Lock()
	defer s.admitting.Unlock()
	s.mu.Lock()
	i, err := s.roster.hear(packet, arrival)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	if i == len(s.listed) {
		v := &view{index: i}
		v.row = s.table.Row(i, v)
		s.listed = append(s.listed, "")
		s.mu.Lock()
		s.views = append(s.views, v)
		s.mu.Unlock()
	}
	s.list(i, tame(packet.Callsign, ""))
	return nil
}

// list keeps FlightGear's index of callsigns. One that is no property name, such
// as one that starts with a digit, is refused by the tree and so left out.
func (s *sky) list(index int, callsign string) {
	const under = "/ai/models/callsigns/"
	old := s.listed[index]
	if old == callsign {
		return
	}
	if s.listed[index] = callsign; old != "" {
		_ = s.tree.Apply(props.Write{Path: under + old, Remove: true})
	}
	_ = s.tree.Set(under+callsign, props.Of(index))
}

func (s *sky) show(f *timemanager.Frame) {
	ours := mpclock.Clock{Epoch: f.Instant.Add(-units.FromSeconds(f.Steady)), Offset: units.FromSeconds(float64(f.MP) - f.Steady)}
	players := 0
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, v := range s.views {
		p := s.roster.peers[i]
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
	s.players.Publish(players)
}

// offsetFor returns the MP offset that would match a callsign's clock, if enough has been heard of it.
func (s *sky) offsetFor(callsign string) (time.Duration, bool) {
	const enough = 3 // packets
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.views {
		if v.valid && v.callsign == callsign && v.packets >= enough {
			return v.ourOffset + v.clock.Offset, true
		}
	}
	return 0, false
}

// callsigns returns those of the valid aircraft.
func (s *sky) callsigns() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range s.views {
		if v.valid {
			names = append(names, v.callsign)
		}
	}
	return names
}
