// Package participants lets programs join a session's steps over TCP, with the
// line protocol of docs/participants.md.
package participants

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

type server struct {
	env     *feature.Env
	stepper *stepper.Stepper
	health  *outlet.Health
	// exposed is set when other machines can join, with no proof of who they are.
	exposed bool
	// granted is the instant of the frame that last granted a step.
	granted atomic.Int64
}

// Declare declares where participants join.
func Declare(tree *props.Tree, shared *stepper.Feature) feature.Start {
	address := props.Declare[string](tree, props.Spec{
		Path: stepper.Root + "address", Access: props.Startup, Parse: feature.ParseAddress, Flag: "participants",
		Metavar: "ADDR",
		Meaning: "Where stepped participants join: PORT or HOST:PORT",
	})
	return func(_ context.Context, env *feature.Env) error {
		if address.Get() == "" {
			return nil
		}
		st, err := shared.Open(env, true)
		if err != nil {
			return err
		}
		listener, err := env.ListenTCP("participants", address.Get())
		if err != nil {
			return err
		}
		s := &server{env: env, stepper: st, health: env.Link("participants", listener.Addr().String()),
			exposed: !netio.IsLoopback(listener.Addr())}
		s.health.Set(outlet.Up, "")
		env.KeepWarm(true, s.expectsGrant)
		env.Go(func(ctx context.Context) { netio.Serve(ctx, listener, stepper.MaxJoiners, s.serve, s.refuse) })
		return nil
	}
}

// expectsGrant reports whether the next frame is likely to grant a step, and may spend CPU on being quick.
func (s *server) expectsGrant() bool {
	const lately = 100 * time.Millisecond
	return s.env.Clock.Now().Sub(steadyclock.Instant(s.granted.Load())) < lately && s.stepper.Polls()
}

func (s *server) refuse(conn net.Conn) {
	s.health.Dropped.Add(1)
	fmt.Fprintf(conn, "error over the limit of %d participants\n", stepper.MaxJoiners)
}

// permit keeps the clock out of reach of other machines, as the property servers do.
func (s *server) permit(j join) error {
	if !s.exposed {
		return nil
	}
	if j.late == stepper.Hold && !s.stepper.Holds() {
		return errors.New("this port is open beyond loopback, so late=hold needs --late hold")
	}
	for _, path := range j.set {
		if node, err := s.env.Tree.Find(path); err == nil {
			if _, declared := node.Spec(); declared {
				return fmt.Errorf("this port is open beyond loopback, so %s and fgtime's other properties are read-only",
					path)
			}
		}
	}
	return nil
}

// enrol finds or makes the properties of a join, and adds its participant.
func (s *server) enrol(j join) (seat *stepper.Seat, role stepper.Role, err error) {
	role = stepper.Role{Name: j.name, Period: j.period, Late: j.late, Joiner: true}
	if err := s.permit(j); err != nil {
		return nil, role, err
	}
	var writes []props.Write
	for _, path := range slices.Concat(j.get, j.set) {
		writes = append(writes, props.Write{Path: path})
	}
	if err := s.env.Writer.Apply(writes...); err != nil {
		return nil, role, err
	}
	for i, w := range writes {
		node, err := s.env.Tree.Find(w.Path)
		if err != nil {
			return nil, role, err
		}
		if i < len(j.get) {
			role.Inputs = append(role.Inputs, signals.Port{Node: node})
		} else {
			role.Outputs = append(role.Outputs, signals.Port{Node: node})
		}
	}
	seat, err = s.stepper.Add(role)
	return seat, role, err
}
