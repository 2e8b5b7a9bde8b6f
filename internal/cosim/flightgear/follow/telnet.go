package follow

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/feature"
)

// replyWait is how long a connection may be silent before a new one is tried.
const replyWait = 10 * time.Second

func (s *service) startTelnet(env *feature.Env, address string) {
	l := s.addLink(env, address, false)
	env.Go(func(ctx context.Context) { outlet.Redial(ctx, address, l.health, l.talk) })
}

// talk asks for one sample after another. Orders go out in between, and in data mode get no reply.
func (l *link) talk(conn net.Conn) error {
	l.health.Set(outlet.Waiting, loading)
	write := func(commands string) error {
		_ = conn.SetWriteDeadline(time.Now().Add(replyWait)) // A closed connection fails the write.
		_, err := io.WriteString(conn, commands)
		return err
	}
	if err := write("data\r\n"); err != nil {
		return err
	}
	l.connect(func(o order) error { return write(o.commands()) })
	defer l.connect(nil)

	request := "get " + strings.Join(samplePaths, "\r\nget ") + "\r\n"
	replies, fields := bufio.NewScanner(conn), make([]string, len(samplePaths))
	for {
		asked := l.env.Clock.Now()
		if err := write(request); err != nil {
			return err
		}
		_ = conn.SetReadDeadline(time.Now().Add(replyWait)) // A closed connection fails the read.
		for i := range fields {
			if !replies.Scan() {
				return cmp.Or(replies.Err(), io.EOF)
			}
			fields[i] = replies.Text()
		}
		s, err := parseSample(fields)
		if err == nil && fields[1] == "" {
			err = errNotFlightGear
		}
		if err != nil {
			l.health.Malformed.Add(1)
			return err
		}
		s.asked, s.arrived = asked, l.env.Clock.Now()
		l.observe(s)
		// FlightGear takes two frames to answer, unless it is unthrottled or loading. That needs no more than this.
		time.Sleep(4*time.Millisecond - s.trip())
	}
}

var errNotFlightGear = errors.New("it has no /sim/sceneryloaded; is this FlightGear's telnet port?")

// commands returns an order for the telnet server.
func (o *order) commands() string {
	var b strings.Builder
	for _, w := range o.writes {
		fmt.Fprintf(&b, "setd %s %s\r\n", w.path, number(w.value))
	}
	if o.glide > 0 {
		fmt.Fprintf(&b, "run property-interpolate property=%s value=%s time=%s\r\n",
			speedPath, number(o.thenSpeed), number(o.glide))
	}
	return b.String()
}
