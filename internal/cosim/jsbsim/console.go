package jsbsim

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"

	"github.com/fgtime/fgtime/internal/base/poll"
)

const (
	prompt = "JSBSim> "
	// maxReply leaves room for the catalogue that a get of a branch brings.
	maxReply = 1 << 20
)

// A fault is something wrong with JSBSim's set-up or its replies, which a new
// connection would not cure.
type fault struct{ error }

func faultf(format string, args ...any) error { return fault{fmt.Errorf(format, args...)} }

// A console reads JSBSim's replies, each of which ends with a prompt.
type console struct {
	conn     *poll.Conn
	quickAck func()
	inbox    *poll.Inbox
}

func newConsole(conn net.Conn) *console {
	polled := poll.NewConn(conn)
	return &console{conn: polled, quickAck: quickAcker(conn), inbox: poll.NewInbox(polled, maxReply)}
}

// send makes one write. To a running JSBSim, that is one step.
func (c *console) send(commands []byte) error {
	_, err := c.conn.Write(commands)
	return err
}

// reply returns the next reply, which is valid until the next call.
func (c *console) reply() ([]byte, error) {
	for {
		if text, _, whole := bytes.Cut(c.inbox.Unread(), []byte(prompt)); whole {
			c.inbox.Discard(len(text) + len(prompt))
			return bytes.TrimSpace(text), nil
		}
		if err := c.fill(); err != nil {
			return nil, err
		}
	}
}

// arrived reports, without waiting, whether that many replies are there.
func (c *console) arrived(replies int) bool {
	grown := c.inbox.TryFill()
	if bytes.Count(c.inbox.Unread(), []byte(prompt)) >= replies {
		return true
	}
	if grown {
		c.quickAck()
	}
	return false
}

func (c *console) fill() error {
	// A reply and its prompt are two sends, and the second waits for our ACK.
	c.quickAck()
	err := c.inbox.Fill()
	if errors.Is(err, poll.ErrFull) {
		return faultf("it sent %d bytes without JSBSim's prompt", maxReply)
	}
	return err
}

// expect reads the reply to a command, which must start with want.
func (c *console) expect(command, want string) error {
	text, err := c.reply()
	if err == nil && !bytes.HasPrefix(text, []byte(want)) {
		return faultf("JSBSim answered %s with %.80q", command, text)
	}
	return err
}

// value reads the reply to a get.
func (c *console) value(name string) (float64, error) {
	text, err := c.reply()
	if err != nil {
		return 0, err
	}
	return parseValue(text, name)
}

func parseValue(reply []byte, name string) (float64, error) {
	echo, number, found := bytes.Cut(reply, []byte(" = "))
	if !found || string(echo) != name {
		return 0, faultf("JSBSim has no property %s: it answered %.80q", name, reply)
	}
	x, err := strconv.ParseFloat(string(bytes.TrimSpace(number)), 64)
	switch {
	case err == nil:
		return x, nil
	case bytes.Contains(number, []byte("nan")): // C libraries also print -nan and -nan(ind).
		return math.NaN(), nil
	}
	return 0, faultf("JSBSim gave %s as %.40q, which is not a number", name, number)
}

// printsAs reports whether got is want as JSBSim prints it, to 6 significant digits.
func printsAs(want, got float64) bool {
	return got == want || math.Abs(got-want) <= 0.500001*math.Pow(10, math.Floor(math.Log10(math.Abs(want)))-5)
}
