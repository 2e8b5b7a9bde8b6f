// Package participants lets programs join a session's steps over TCP, with the
// line protocol of docs/participants.md.
package participants

import (
	"context"
	"fmt"
	"net"
	"slices"

	"github.com/fgtime/fgtime/internal/link"
	"github.com/fgtime/fgtime/internal/part"
	"github.com/fgtime/fgtime/internal/stage"
	"github.com/fgtime/fgtime/props"
)

// maxNewNodes is how many nodes all participants together may add to the tree.
const maxNewNodes = 20_000

type server struct {
	env    *part.Env
	stage  *stage.Stage
	quota  *props.Quota
	health *link.Health
}

// Declare declares where participants join.
func Declare(tree *props.Tree, shared *stage.Feature) part.Start {
	address := props.Declare[string](tree, props.Spec{
		Path: stage.Root + "address", Access: props.Startup, Parse: part.ParseAddress, Flag: "participants", Metavar: "ADDR",
		Meaning: "Where stepped participants join: PORT or HOST:PORT",
	})
	return func(_ context.Context, env *part.Env) error {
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
		if !link.IsLoopback(listener.Addr()) {
			env.Log.Warn().Stringer("address", listener.Addr()).Msg("anyone who can reach the participants' port can write properties and hold sim time")
		}
		s := &server{env: env, stage: st, quota: tree.NewQuota(maxNewNodes), health: env.Link("participants", listener.Addr().String())}
		s.health.Set(link.Up, "")
		env.Go(func(ctx context.Context) { link.Serve(ctx, listener, stage.MaxJoiners, s.serve, s.refuse) })
		return nil
	}
}

func (s *server) refuse(conn net.Conn) {
	s.health.Dropped.Add(1)
	fmt.Fprintf(conn, "error over the limit of %d participants\n", stage.MaxJoiners)
}

// seat finds or makes the properties of a join, and seats it.
func (s *server) seat(j join) (seat *stage.Seat, role stage.Role, err error) {
	role = stage.Role{Name: j.name, Period: j.period, Late: j.late}
	var writes []props.Write
	for _, path := range slices.Concat(j.get, j.set) {
		writes = append(writes, props.Write{Path: path})
	}
	if err := s.quota.Apply(writes...); err != nil {
		return nil, role, err
	}
	for i, w := range writes {
		node, err := s.env.Tree.Find(w.Path)
		if err != nil {
			return nil, role, err
		}
		if i < len(j.get) {
			role.Inputs = append(role.Inputs, node)
		} else {
			role.Outputs = append(role.Outputs, node)
		}
	}
	seat, err = s.stage.Join(role)
	return seat, role, err
}
