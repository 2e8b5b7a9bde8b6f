package propclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/props"
)

const (
	// The client stays in prompt mode at the root, since only the prompt ends a listing.
	prompt = "/> "
	// pipeline is how many commands go in one write. FlightGear answers once a poll
	// however many there are, and so few cannot fill a socket before we read.
	pipeline = 64
)

type telnet struct {
	target Target
	conn   net.Conn
	in     *bufio.Reader
}

func dialTelnet(ctx context.Context, target Target) (*telnet, error) {
	conn, err := (&net.Dialer{Timeout: target.Timeout}).DialContext(ctx, "tcp", target.Telnet)
	if err != nil {
		return nil, target.failure(ctx, err)
	}
	return &telnet{target: target, conn: conn, in: bufio.NewReader(conn)}, nil
}

func (t *telnet) Close() error { return t.conn.Close() }

// ask returns the reply to each command, without its last line end and the prompt.
func (t *telnet) ask(ctx context.Context, commands ...string) ([]string, error) {
	defer context.AfterFunc(ctx, func() { t.conn.Close() })()
	var replies []string
	for some := range slices.Chunk(commands, pipeline) {
		_ = t.conn.SetDeadline(time.Now().Add(t.target.Timeout)) // A closed connection fails the write.
		if _, err := io.WriteString(t.conn, strings.Join(some, "\r\n")+"\r\n"); err != nil {
			return nil, t.target.failure(ctx, err)
		}
		for range some {
			reply, err := readReply(t.in, maxReply)
			if err != nil {
				return nil, t.target.failure(ctx, err)
			}
			replies = append(replies, reply)
		}
	}
	return replies, nil
}

func readReply(in io.ByteReader, limit int) (string, error) {
	var reply []byte
	for len(reply) < limit {
		b, err := in.ReadByte()
		if err != nil {
			if why := refusal(strings.TrimSpace(string(reply))); why != nil {
				return "", errors.New(why.Error()) // The server's last words.
			}
			return "", err
		}
		reply = append(reply, b)
		if string(reply) == "HTTP/1." {
			return "", errors.New("this port speaks HTTP, not telnet")
		}
		if text, ok := bytes.CutSuffix(reply, []byte(prompt)); ok &&
			(len(text) == 0 || bytes.HasSuffix(text, []byte("\r\n"))) {
			return strings.TrimSuffix(string(text), "\r\n"), nil
		}
	}
	return "", fmt.Errorf("a reply is over the limit of %d bytes", limit)
}

func refusal(reply string) error {
	if text, ok := strings.CutPrefix(reply, `-ERR "`); ok {
		return Refusal(strings.TrimSuffix(text, `"`))
	}
	return nil
}

func (t *telnet) Get(ctx context.Context, path string, depth int) (Node, error) {
	path, err := props.Resolve("/", path)
	if err != nil {
		return Node{}, err
	}
	top := Node{Path: path}
	for level := []*Node{&top}; len(level) > 0 && depth >= 0; depth-- {
		// A listing leaves out the value of a node with children, so ask for both.
		var commands []string
		for _, n := range level {
			commands = append(commands, "get "+n.Path, "ls "+n.Path)
		}
		replies, err := t.ask(ctx, commands...)
		if err != nil {
			return Node{}, err
		}
		var next []*Node
		for i, n := range level {
			// A node further down may have gone since its parent was listed.
			if err := n.fill(replies[2*i], replies[2*i+1]); err != nil &&
				(n == &top || !errors.Is(err, props.ErrNotFound)) {
				return Node{}, err
			}
			if depth == 0 {
				n.Children = nil
			}
			for j := range n.Children {
				if n.Children[j].Branch {
					next = append(next, &n.Children[j])
				}
			}
		}
		level = next
	}
	return top, t.unescape(ctx, &top)
}

// unescape reads again each listed value that has a backslash. FlightGear 2024's ls writes \' and \n for an
// apostrophe and a line end, but leaves a real backslash as it is, so only get can tell them apart.
func (t *telnet) unescape(ctx context.Context, parent *Node) error {
	for i := range parent.Children {
		n := &parent.Children[i]
		if err := t.unescape(ctx, n); err != nil {
			return err
		}
		if n.Branch || !strings.Contains(n.Value.String(), `\`) {
			continue
		}
		replies, err := t.ask(ctx, "get "+n.Path)
		if err != nil {
			return err
		}
		if err := n.fill(replies[0], ""); err != nil {
			return err
		}
	}
	return nil
}

var (
	getReply = regexp.MustCompile(`(?s)^\S+ = '(.*)' \((\w+)\)$`)
	// FlightGear 2020 sends the line ends within a value as they are.
	listEntry = regexp.MustCompile(`(?s)^([A-Za-z_][\w.-]*(?:\[\d+\])?)(?:/| =\t'(.*?)'\t\((\w+)\))(?:\r\n|$)`)
)

// fill reads the replies to get and ls.
func (n *Node) fill(got, listed string) error {
	m := getReply.FindStringSubmatch(got)
	switch {
	case refusal(got) != nil:
		return refusal(got)
	case m == nil:
		return fmt.Errorf("%s: the reply %.60q is not a property's value", n.Path, got)
	case refusal(listed) != nil:
		return notFound(n.Path)
	}
	n.Value, n.Branch = typed(m[1], m[2]), listed != ""
	for listed != "" {
		if m = listEntry.FindStringSubmatch(listed); m == nil {
			return fmt.Errorf("%s: the reply %.60q is not a listing", n.Path, listed)
		}
		child := Node{Path: strings.TrimSuffix(n.Path, "/") + "/" + m[1], Branch: m[3] == ""}
		if !child.Branch {
			child.Value = typed(m[2], m[3])
		}
		n.Children, listed = append(n.Children, child), listed[len(m[0]):]
	}
	return nil
}

func (t *telnet) Set(ctx context.Context, writes ...props.Write) error {
	var commands []string
	for _, w := range writes {
		path, err := props.Resolve("/", w.Path)
		if err != nil {
			return err
		}
		text, verb := w.Value.String(), "set"
		switch w.Value.Type() {
		case props.Bool:
			verb = "setb"
		case props.Int:
			verb = "seti"
		case props.Float, props.Double:
			verb = "setd"
		}
		if strings.ContainsAny(text, "\t\n\v\f\r\x00") || strings.Contains(text, "  ") ||
			text != strings.Trim(text, " ") {
			return Refusal(path + ": telnet carries only words with one space between them; use HTTP for this value")
		}
		commands = append(commands, verb+" "+path+" "+text)
	}
	for _, command := range commands {
		replies, err := t.ask(ctx, command)
		if err != nil {
			return err
		}
		if err := refusal(replies[0]); err != nil {
			return err
		}
	}
	return nil
}
