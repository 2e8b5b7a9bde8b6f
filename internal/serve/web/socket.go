package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/coder/websocket"

	"github.com/fgtime/fgtime/props"
)

func wantsSocket(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Upgrade"), "websocket")
}

// accept returns nil if it has answered a bad handshake.
func accept(w http.ResponseWriter, r *http.Request) *websocket.Conn {
	// The guard has checked the origin.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil
	}
	conn.SetReadLimit(maxBody)
	return conn
}

func closeGoingAway(conn *websocket.Conn) {
	_ = conn.Close(websocket.StatusGoingAway, "the session has ended") // The client may have gone already.
}

func missedNotice(n int) []byte { return fmt.Appendf(nil, `{"missed":%d}`, n) }

// A command is one message to /PropertyListener.
type command struct {
	Command   string            `json:"command"`
	Node      *string           `json:"node"`
	Nodes     []string          `json:"nodes"`
	Value     json.RawMessage   `json:"value"`
	Values    []json.RawMessage `json:"values"`
	FGCommand string            `json:"fgcommand"`
	Children  []posted          `json:"children"`
}

// A peer is one client of /PropertyListener, apart from its socket. One goroutine
// runs its commands and sends its changes, so they keep their order.
type peer struct {
	*server
	send func([]byte)
	// refusal is why it may not write, or nil.
	refusal   error
	listeners *listeners
	encoder   encoder
}

func (s *server) newPeer(refusal error, send func([]byte)) *peer {
	return &peer{server: s, refusal: refusal, send: send, listeners: newListeners(s.env.Tree)}
}

func (s *server) propertyListener(w http.ResponseWriter, r *http.Request) error {
	if !wantsSocket(r) {
		w.Header().Set("Upgrade", "websocket")
		return fail(http.StatusUpgradeRequired, "/PropertyListener is a WebSocket")
	}
	conn := accept(w, r)
	if conn == nil {
		return nil
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	p := s.newPeer(s.guard.mayWrite(r), func(message []byte) {
		// No deadline: a client that wakes after an hour is still told how much it missed.
		s.env.Turn.Aside(func() {
			if ctx.Err() != nil || conn.Write(context.Background(), websocket.MessageText, message) != nil {
				hangUp()
				return
			}
			s.health.Sent.Add(1)
		})
	})
	defer p.listeners.close()

	messages := make(chan []byte)
	go func() {
		defer hangUp()
		for {
			_, message, err := conn.Read(ctx)
			if err != nil {
				return
			}
			select {
			case messages <- message:
			case <-ctx.Done():
			}
		}
	}()
	for {
		select {
		case message := <-messages:
			s.env.Turn.Do(func() { p.handle(message) })
		case <-p.listeners.ready():
			s.env.Turn.Do(p.deliver)
		case <-s.ending:
			s.env.Turn.Do(p.deliver)
			closeGoingAway(conn)
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *peer) handle(message []byte) {
	p.health.Received.Add(1)
	var c command
	err := p.decode(message, &c)
	if err == nil {
		// Send earlier changes before the command's answer.
		p.deliver()
		err = p.execute(&c)
	}
	if err != nil {
		p.sendError(err)
	}
	p.deliver()
}

func (p *peer) execute(c *command) error {
	if c.Node != nil {
		c.Nodes = append([]string{*c.Node}, c.Nodes...)
	}
	if (c.Command == "set" || c.Command == "exec") && p.refusal != nil {
		p.refused.Add(1)
		return p.refusal
	}
	var each func(path string) error
	switch c.Command {
	case "exec":
		return p.run(c.FGCommand, c.Children)
	case "set":
		return p.set(c)
	case "get":
		each = p.get
	case "addListener":
		each = p.listeners.add
	case "removeListener":
		each = p.listeners.remove
	default:
		return badRequest("the command %.40q is not get, set, addListener, removeListener or exec", c.Command)
	}
	if len(c.Nodes) == 0 {
		return badRequest(`%s needs "node" or "nodes"`, c.Command)
	}
	for _, path := range c.Nodes {
		if err := each(path); err != nil {
			p.sendError(err)
		}
	}
	return nil
}

func (p *peer) get(path string) error {
	n, err := p.env.Tree.Find(path)
	if err == nil {
		p.sendChange(props.Change{Node: n, Value: n.Value()})
	}
	return err
}

func (p *peer) set(c *command) error {
	if c.Value != nil {
		c.Values = append([]json.RawMessage{c.Value}, c.Values...)
	}
	if len(c.Nodes) == 0 || len(c.Values) != len(c.Nodes) {
		return badRequest("set needs a value for each node, but has %d for %d", len(c.Values), len(c.Nodes))
	}
	writes := make([]props.Write, len(c.Nodes))
	for i, path := range c.Nodes {
		// In FlightGear set makes no node, but addListener does.
		_, err := p.env.Tree.Find(path)
		if err != nil && (!errors.Is(err, props.ErrNotFound) || !p.listeners.has(path)) {
			return err
		}
		writes[i], err = writeOf(p.env.Tree, path, c.Values[i])
		if err != nil {
			return err
		}
	}
	return p.writer.Apply(writes...)
}

func (p *peer) deliver() {
	p.listeners.drain(p.sendChange, func(missed int) {
		p.health.Dropped.Add(int64(missed))
		p.send(missedNotice(missed))
	})
}

func (p *peer) sendChange(c props.Change) {
	snapshot := props.Snapshot{Node: c.Node, Value: c.Value, NumChildren: len(c.Node.Children())}
	p.encoder.buf, p.encoder.ts = p.encoder.buf[:0], p.elapsed.Value()
	p.encoder.node(&snapshot, 0)
	p.send(p.encoder.buf)
}

func (p *peer) sendError(err error) {
	message, _ := json.Marshal(failureOf(err)) // It is a string and a number.
	p.send(message)
}
