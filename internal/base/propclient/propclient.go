// Package propclient reads, writes and watches the properties of a running fgtime or
// FlightGear, over telnet or HTTP.
package propclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/coder/websocket"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/oserr"
	"github.com/fgtime/fgtime/props"
)

const (
	// DefaultTimeout is how long a server may take over one reply.
	DefaultTimeout = 10 * time.Second
	// All is the depth of a whole subtree.
	All = props.MaxDepth
	// maxReply is in bytes.
	maxReply = 64 << 20
)

// A Target says where a server is. Exactly one of Telnet and HTTP is set.
type Target struct {
	// Telnet is HOST:PORT, and HTTP a URL without a slash at its end.
	Telnet, HTTP string
	// Socket, if set, is the Unix socket that takes the HTTP requests.
	Socket string
	// Token goes to an HTTP server as a bearer token.
	Token   string
	Timeout time.Duration
}

// String names the server, without the token.
func (t Target) String() string {
	if t.Socket != "" {
		return "the local session"
	}
	if t.Telnet != "" {
		return "telnet://" + t.Telnet
	}
	return t.HTTP
}

// A Client is a connection to one server, for one goroutine. Paths start at the root.
type Client interface {
	// Get returns a node and depth levels below it, or [props.ErrNotFound]. Over
	// telnet a double has 10 digits, and each level comes from its own moment.
	Get(ctx context.Context, path string, depth int) (Node, error)
	// Set writes the Path and Value of each write, and makes missing nodes. Over
	// HTTP they land together; over telnet in order, up to the first refusal.
	Set(ctx context.Context, writes ...props.Write) error
	// Watch reports the values at and below paths, and then their changes, until
	// ctx ends or report fails. The Client is spent afterwards.
	Watch(ctx context.Context, paths []string, report func(Change) error) error
	Close() error
}

// A Refusal is a server's "no" to a request that reached it.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrNoAnswer is in the chain of the error for a server that is there, but has not answered in time.
var ErrNoAnswer = errors.New("no answer")

// Dial returns a Client of target.
func Dial(ctx context.Context, target Target) (Client, error) {
	if target.Timeout <= 0 {
		target.Timeout = DefaultTimeout
	}
	if target.Telnet != "" {
		return dialTelnet(ctx, target)
	}
	return newWeb(target), nil
}

// failure names the server and the plain cause of a broken exchange.
func (t Target) failure(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s: %w in %v", t, ErrNoAnswer, t.Timeout)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), oserr.Reset(err),
		websocket.CloseStatus(err) == websocket.StatusGoingAway:
		return fmt.Errorf("%s: the server closed the connection", t)
	}
	return fmt.Errorf("%s: %w", t, netio.Cause(err))
}

func notFound(path string) error { return &props.Error{Path: path, Err: props.ErrNotFound} }

// A Node is a copy of a property.
type Node struct {
	// Path is absolute and leaves out every [0].
	Path  string
	Value props.Value
	// Branch says that the node has children, even where the depth leaves them out.
	Branch   bool
	Children []Node
}

// All yields n and then every node below it, in the server's order.
func (n Node) All() iter.Seq[Node] {
	return func(yield func(Node) bool) { n.walk(yield) }
}

func (n Node) walk(yield func(Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// Find returns the node at an absolute path, or one relative to n. A missing
// one is the zero Node.
func (n Node) Find(path string) Node {
	path, _ = props.Resolve(n.Path, path) // A bad path matches nothing.
	for below := range n.All() {
		if below.Path == path {
			return below
		}
	}
	return Node{}
}

// typed gives a server's text the type that the server named.
func typed(text, typeName string) props.Value {
	switch typ, known := props.ParseType(typeName); {
	case typeName == "-" || known && typ == props.None:
		return props.Value{}
	case known:
		return props.Untyped(text).As(typ)
	}
	return props.Untyped(text) // FlightGear has vectors too.
}
