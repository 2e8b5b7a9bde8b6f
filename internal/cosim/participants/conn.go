package participants

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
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

var errLeft = errors.New("it left")

// A peer is one connection.
type peer struct {
	conn        net.Conn
	lines       *bufio.Scanner
	participant *stepper.Participant
	health      *outlet.Health
}

func (s *server) serve(conn net.Conn) {
	p := &peer{conn: conn, lines: bufio.NewScanner(conn)}
	p.lines.Buffer(nil, maxLine)
	// A line that was cut short, by a crash say, must not pass for a whole one.
	p.lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	_ = conn.SetReadDeadline(time.Now().Add(joinWithin)) // If it is closed, the read says so.
	role, err := s.admit(p)
	if err == nil {
		_ = conn.SetReadDeadline(time.Time{})
		err = s.step(p, role)
	}
	if bad, ok := errors.AsType[breach](err); ok {
		// The counts go to the listener's row, which outlives the participant's.
		s.health.Malformed.Add(1)
		s.health.Set(outlet.Up, "last refusal: "+bad.Error())
		p.sayError(bad)
	}
}

func (s *server) admit(p *peer) (role stepper.Role, err error) {
	line, err := p.readLine()
	if err != nil {
		return role, err
	}
	j, err := parseJoin(line, s.stepper.Rate())
	if err == nil {
		p.participant, role, err = s.enrol(j)
	}
	if err != nil {
		return role, breach{err}
	}
	s.health.Received.Add(1)
	return role, nil
}

// step runs a participant that has joined, until it goes or the session ends.
func (s *server) step(p *peer, role stepper.Role) error {
	log := s.env.Log.With().Str("name", role.Name).Logger()
	p.health = s.env.Link("participant", role.Name)
	defer s.env.Unlink(p.health)
	p.health.Set(outlet.Up, "")
	log.Info().Int64("period", role.Period).Stringer("from", p.conn.RemoteAddr()).Msg("participant joined")

	// Reading goes on between grants, to notice at once that the program has gone.
	var granting sync.WaitGroup
	var ended bool
	gone := make(chan struct{})
	granting.Go(func() {
		if ended = p.grant(s.welcome(p.participant, role), gone); ended {
			_ = p.conn.SetReadDeadline(time.Now())
		}
	})
	granting.Go(func() {
		select {
		case <-p.participant.Dismissed():
			p.conn.Close()
		case <-gone:
		}
	})
	err := p.takeAnswers(len(role.Outputs))
	close(gone)
	_ = p.conn.SetWriteDeadline(time.Now().Add(lastWords))
	granting.Wait()

	steps := p.health.Received.Load()
	if ended || errors.Is(err, errLeft) {
		log.Info().Int64("steps", steps).Msg("participant finished")
		err = nil
	} else {
		s.stepper.Lose(fmt.Errorf("participant %s was lost after %d steps: %w", role.Name, steps, err))
		log.Warn().Int64("steps", steps).Str("cause", err.Error()).Msg("participant lost")
	}
	p.participant.Leave()
	return err
}

func (s *server) welcome(participant *stepper.Participant, role stepper.Role) []byte {
	rate := s.stepper.Rate()
	line := fmt.Appendf(nil, "welcome %s model-hz=%v period=%d dt=%v late=%s", version, rate, role.Period,
		props.Of(rate.Seconds(role.Period)), participant.Late())
	var unset []string
	for _, n := range role.Inputs {
		if n.Value().Type() == props.None {
			unset = append(unset, n.Path())
		}
	}
	if len(unset) > 0 {
		line = append(line, " unset="+strings.Join(unset, ",")...)
	}
	return append(line, '\n')
}

// grant writes line and then every grant. It reports whether it wrote the run's end.
func (p *peer) grant(line []byte, gone <-chan struct{}) (ended bool) {
	var g stepper.Grant
	for {
		if len(line) > 0 {
			if _, err := p.conn.Write(line); err != nil {
				return false
			}
		}
		line = line[:0]
		switch p.participant.Take(&g) {
		case stepper.Granted:
			line = appendGrant(line, &g)
			p.health.Sent.Add(1)
		case stepper.Reset:
			line = fmt.Appendf(line, "reset %d %s\n", g.Run, strconv.FormatFloat(g.Sim, 'f', -1, 64))
		case stepper.Ended:
			fmt.Fprintf(p.conn, "end %d\n", g.Step)
			return true
		case stepper.Nothing:
			select {
			case <-p.participant.Bell():
			case <-gone:
				return false
			}
		}
	}
}

func (p *peer) takeAnswers(values int) error {
	outputs := make([]props.Value, values)
	for {
		line, err := p.readLine()
		if err != nil {
			return err
		}
		switch words := strings.Fields(line); words[0] {
		case "leave":
			return errLeft
		case "done":
			step, err := parseDone(words[1:], outputs)
			if err == nil {
				err = p.participant.Answer(step, outputs)
			}
			if err != nil {
				return breach{err}
			}
			p.health.Received.Add(1)
		default:
			return breach{fmt.Errorf("%.40q is not done or leave", words[0])}
		}
	}
}

// readLine returns the next line that is not blank.
func (p *peer) readLine() (string, error) {
	for p.lines.Scan() {
		if line := strings.TrimSpace(p.lines.Text()); line != "" {
			return line, nil
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return "", breach{fmt.Errorf("a line is over the limit of %d bytes", maxLine)}
	}
	return "", cmp.Or(netio.Cause(p.lines.Err()), errors.New("it closed the connection"))
}

func (p *peer) sayError(err error) {
	_ = p.conn.SetWriteDeadline(time.Now().Add(lastWords))
	fmt.Fprintf(p.conn, "error %s\n", strings.ReplaceAll(err.Error(), "\n", "; "))
	netio.Linger(p.conn, lastWords)
}
