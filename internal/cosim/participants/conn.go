package participants

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/poll"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
)

const (
	// joinWithin frees the place of a connection that says nothing.
	joinWithin = 30 * time.Second
	// lastWords is how long an error line has to reach its reader.
	lastWords = time.Second
)

// A breach is a line that the protocol does not allow. It ends the connection.
type breach struct{ error }

// A peer is one connection, and once it has joined a [stepper.Prompt] model.
type peer struct {
	server *server
	conn   *poll.Conn
	lines  lineReader
	health *outlet.Health
	// dismissed closes when the seat is removed.
	dismissed <-chan struct{}
	line      []byte
	outputs   []props.Value
}

func (s *server) serve(conn net.Conn) {
	p := &peer{server: s, conn: poll.NewConn(conn)}
	p.lines.inbox = poll.NewInbox(p.conn, maxLine)
	_ = conn.SetReadDeadline(time.Now().Add(joinWithin)) // If it is closed, the read says so.
	seat, role, err := s.admit(p)
	if err == nil {
		_ = conn.SetReadDeadline(time.Time{})
		err = s.step(p, seat, role)
	}
	if bad, ok := errors.AsType[breach](err); ok {
		// The counts go to the listener's row, which outlives the participant's.
		s.health.Malformed.Add(1)
		s.health.Set(outlet.Up, "last refusal: "+bad.Error())
		p.sayError(bad)
	}
}

func (s *server) admit(p *peer) (seat *stepper.Seat, role stepper.Role, err error) {
	line, err := p.lines.next()
	if err != nil {
		return nil, role, err
	}
	j, err := parseJoin(line, s.stepper.Rate())
	if err == nil {
		seat, role, err = s.enrol(j)
	}
	if err != nil {
		return nil, role, breach{err}
	}
	s.health.Received.Add(1)
	return seat, role, nil
}

// step runs a participant that has joined, until it goes or the session ends.
func (s *server) step(p *peer, seat *stepper.Seat, role stepper.Role) error {
	log := s.env.Log.With().Str("name", role.Name).Logger()
	p.health, p.outputs = s.env.Link("participant", role.Name), make([]props.Value, len(role.Outputs))
	p.health.Set(outlet.Up, "")
	log.Info().Int64("period", role.Period).Stringer("from", p.conn.RemoteAddr()).Msg("participant joined")
	p.say(s.welcome(seat, role))

	p.dismissed = seat.Removed()
	stopWatching := p.watchDismissal()
	err := seat.Serve(context.Background(), p)
	stopWatching()

	steps := p.health.Received.Load()
	if err == nil || errors.Is(err, stepper.ErrLeft) {
		log.Info().Int64("steps", steps).Msg("participant finished")
		s.env.Unlink(p.health)
		return nil
	}
	log.Warn().Int64("steps", steps).Str("cause", err.Error()).Msg("participant lost")
	p.health.Set(outlet.Down, err.Error())
	// The link's row stays for as long as the stepper lists the participant.
	s.env.Go(func(context.Context) {
		<-seat.Removed()
		s.env.Unlink(p.health)
	})
	if _, refused := errors.AsType[stepper.Refusal](err); refused {
		return breach{err}
	}
	return err
}

// watchDismissal cuts short any read or write that waits when the seat is removed.
func (p *peer) watchDismissal() (stop func()) {
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		select {
		case <-p.dismissed:
			_ = p.conn.SetDeadline(time.Now()) // A closed socket needs no interrupting.
		case <-stopped:
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}

// say writes a line. If that fails the reader says why, or finds that the program has said leave.
func (p *peer) say(line []byte) {
	p.line = line
	_, _ = p.conn.Write(line)
}

func (p *peer) Start(_ context.Context, g *stepper.Grant) error {
	if g.Reset {
		p.say(fmt.Appendf(p.line[:0], "reset %d %s\n", g.Run, strconv.FormatFloat(g.Origin, 'f', -1, 64)))
	}
	return nil
}

// Initialize does nothing, since a participant first gives its outputs in a step.
func (*peer) Initialize(context.Context, *stepper.Grant) ([]props.Value, error) { return nil, nil }

func (p *peer) Ask(g *stepper.Grant) {
	p.line = appendGrant(p.line[:0], g)
	p.conn.BeginWrite(p.line)
	p.server.granted.Store(int64(g.Instant))
	p.health.Sent.Add(1)
}

func (p *peer) Answered() bool { return p.conn.Written() && p.lines.arrived() }

func (p *peer) Step(_ context.Context, g *stepper.Grant) ([]props.Value, error) {
	_ = p.conn.FinishWrite() // As in say.
	step, err := p.takeAnswer()
	if err != nil {
		return nil, err
	}
	if step != g.Step {
		return nil, breach{fmt.Errorf("step %d was answered, but step %d is granted", step, g.Step)}
	}
	p.health.Received.Add(1)
	return p.outputs, nil
}

func (p *peer) End(_ context.Context, g *stepper.Grant) ([]props.Value, error) {
	p.say(fmt.Appendf(p.line[:0], "end %d\n", g.Step))
	return nil, nil
}

// Idle reads, to notice at once that the program has gone.
func (p *peer) Idle(_ context.Context, wake <-chan struct{}) error {
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		_ = p.lines.await() // The next read fails likewise.
	}()
	select {
	case <-heard:
		step, err := p.takeAnswer()
		return cmp.Or[error](err, breach{fmt.Errorf("step %d was answered, but no step is granted", step)})
	case <-wake:
	}
	_ = p.conn.SetReadDeadline(time.Now()) // A closed socket needs no interrupting.
	<-heard
	_ = p.conn.SetReadDeadline(time.Time{})
	select {
	case <-p.dismissed: // That has just undone the dismissal's deadline.
		return net.ErrClosed
	default:
		return nil
	}
}

// takeAnswer reads the next line into the outputs, and returns its step.
func (p *peer) takeAnswer() (step int64, err error) {
	line, err := p.lines.next()
	if err != nil {
		return 0, err
	}
	switch words := strings.Fields(line); words[0] {
	case "leave":
		return 0, stepper.ErrLeft
	case "done":
		if step, err = parseDone(words[1:], p.outputs); err != nil {
			return 0, breach{err}
		}
		return step, nil
	default:
		return 0, breach{fmt.Errorf("%.40q is not done or leave", words[0])}
	}
}

func (s *server) welcome(seat *stepper.Seat, role stepper.Role) []byte {
	rate := s.stepper.Rate()
	line := fmt.Appendf(nil, "welcome %s model-hz=%v period=%d dt=%v late=%s", version, rate, role.Period,
		props.Of(rate.Seconds(role.Period)), seat.Late())
	if !s.stepper.Polls() {
		line = append(line, " wait=eco"...)
	}
	var unset []string
	for _, input := range role.Inputs {
		if input.Node.Value().Type() == props.None {
			unset = append(unset, input.Node.Path())
		}
	}
	if len(unset) > 0 {
		line = append(line, " unset="+strings.Join(unset, ",")...)
	}
	return append(line, '\n')
}

func (p *peer) sayError(err error) {
	_ = p.conn.SetWriteDeadline(time.Now().Add(lastWords))
	fmt.Fprintf(p.conn, "error %s\n", strings.ReplaceAll(err.Error(), "\n", "; "))
	netio.Linger(p.conn.Conn, lastWords)
}
